// Most rows are flat objects with the keys of an earlier row. Those are checked and cut up as bytes, with no parsing.
import { attempt } from "../../connect/errors.js";
import { MAX_COLUMNS } from "../../connect/limits.js";
import { firstMarked, marksBelow, marksOf } from "../../connect/text/words.js";
import { viewOf } from "../../core/bytes.js";
import { BACKSLASH, CLOSE_ARRAY, COMMA, CR, OPEN_ARRAY, QUOTE } from "./marks.js";
import { DIGITS_KEY } from "./row.js";

/** What a value is. A string's range is without its quotes. */
export const [NULL, TOKEN, STRING, ESCAPED_STRING] = [0, 1, 2, 3];

const [MINUS, PLUS, POINT, ZERO, SPACE] = [0x2d, 0x2b, 0x2e, 0x30, 0x20];
const [NULL_WORD, TRUE_WORD, FALS_WORD] = [0x6c6c756e, 0x65757274, 0x736c6166];
const MOST_STEPS = 50_000;
const MOST_BRANCHES = 16;
const LONGEST_GAP = 400;
const FIRST_GAP = /^\{[ \t\r\n]*(?:("(?:[^"\\]|\\.)*")[ \t\r\n]*:|\})/;
const NEXT_GAP = /^[ \t\r\n]*(?:,[ \t\r\n]*("(?:[^"\\]|\\.)*")[ \t\r\n]*:|\})/;

/** The bytes between two values, or at either end of a row, as they have followed those of its parent. */
export class Step {
  readonly next: Step[] = [];
  readonly length: number;
  private readonly view: DataView;

  constructor(
    readonly parent: Step | undefined,
    /** The key that it ends with, unless it ends the row. */
    readonly key: string | undefined,
    bytes: Uint8Array,
  ) {
    [this.view, this.length] = [viewOf(bytes), bytes.length];
  }

  /** The keys up to here. */
  get keys(): string[] {
    const keys: string[] = [];
    for (let step = this.parent; step?.key !== undefined; step = step.parent) keys.push(step.key);
    return keys.toReversed();
  }

  isAt(text: DataView, at: number, end: number): boolean {
    const { view, length } = this;
    if (at + length > end) return false;
    let index = 0;
    for (; index + 4 <= length; index += 4)
      if (text.getInt32(at + index, true) !== view.getInt32(index, true)) return false;
    for (; index < length; index++) if (text.getInt8(at + index) !== view.getInt8(index)) return false;
    return true;
  }
}

/** Finds the values of a flat row, which may have lists of numbers. It declines any other, and any that is not JSON. */
export class FlatScanner {
  /** The last row's values, in its own order. */
  readonly starts = new Int32Array(MAX_COLUMNS);
  readonly ends = new Int32Array(MAX_COLUMNS);
  readonly kinds = new Uint8Array(MAX_COLUMNS);

  private readonly root = new Step(undefined, undefined, new Uint8Array(0));
  private steps = 0;

  /** Gives the row's last step, which stands for its keys. */
  scan(bytes: Buffer, view: DataView, start: number, end: number): Step | undefined {
    let step = this.root;
    let at = start;
    for (let position = 0; position < MAX_COLUMNS; position++) {
      let branch = 0;
      while (branch < step.next.length && !(step.next[branch] as Step).isAt(view, at, end)) branch++;
      const found =
        step.next[branch] ?? this.learn(step, bytes.toString("latin1", at, Math.min(end, at + LONGEST_GAP)));
      if (found === undefined) break;
      step = found;
      at += step.length;
      while (at < end && (bytes[at] === SPACE || bytes[at] === CR)) at++;
      if (step.key === undefined) return at === end ? step : undefined;
      at =
        bytes[at] === QUOTE
          ? this.string(bytes, view, at + 1, end, position)
          : this.token(bytes, view, at, end, position);
      if (at < 0) break;
    }
    return undefined;
  }

  private learn(parent: Step, text: string): Step | undefined {
    const [gap, spelt] = (parent === this.root ? FIRST_GAP : NEXT_GAP).exec(text) ?? [];
    if (gap === undefined || this.steps >= MOST_STEPS || parent.next.length >= MOST_BRANCHES)
      return undefined;
    const key = spelt && attempt(() => JSON.parse(Buffer.from(spelt, "latin1").toString()) as string);
    if (spelt !== undefined && (key === undefined || key === DIGITS_KEY)) return undefined;
    this.steps++;
    parent.next.push(new Step(parent, key, Buffer.from(gap, "latin1")));
    return parent.next.at(-1);
  }

  // These two give the end of the value, or -1.

  private string(bytes: Buffer, view: DataView, start: number, end: number, position: number): number {
    let kind = STRING;
    for (let at = start; at < end; at++) {
      for (; at + 4 < end; at += 4) {
        const word = view.getInt32(at, true);
        const marks = marksOf(word, 0x22222222) | marksOf(word, 0x5c5c5c5c) | marksBelow(word, 0x20202020);
        if (marks === 0) continue;
        at += firstMarked(marks);
        break;
      }
      const byte = bytes[at] as number;
      if (byte === QUOTE) return this.found(position, start, at, kind) + 1;
      if (byte < SPACE || (byte === BACKSLASH && !isEscape(bytes, ++at))) break;
      if (byte === BACKSLASH) kind = ESCAPED_STRING;
    }
    return -1;
  }

  private token(bytes: Buffer, view: DataView, start: number, end: number, position: number): number {
    if (bytes[start] === OPEN_ARRAY)
      return this.found(position, start, listEnd(bytes, start + 1, end), TOKEN);
    if ((bytes[start] as number) > ZERO + 9) {
      const word = start + 4 < end ? view.getInt32(start, true) : 0;
      if (word === FALS_WORD && bytes[start + 4] === 0x65)
        return this.found(position, start, start + 5, TOKEN);
      return word === NULL_WORD || word === TRUE_WORD
        ? this.found(position, start, start + 4, word === NULL_WORD ? NULL : TOKEN)
        : -1;
    }
    return this.found(position, start, numberEnd(bytes, start, end), TOKEN);
  }

  private found(position: number, start: number, end: number, kind: number): number {
    this.starts[position] = start;
    this.kinds[position] = kind;
    return (this.ends[position] = end);
  }
}

// Each of these gives the end of what it looks for, or -1.

function listEnd(bytes: Buffer, start: number, end: number): number {
  let at = bytes[start] === CLOSE_ARRAY ? start : numberEnd(bytes, start, end);
  while (at > 0 && bytes[at] === COMMA) at = numberEnd(bytes, bytes[at + 1] === SPACE ? at + 2 : at + 1, end);
  return at > 0 && bytes[at] === CLOSE_ARRAY ? at + 1 : -1;
}

function numberEnd(bytes: Buffer, start: number, end: number): number {
  let at = bytes[start] === MINUS ? start + 1 : start;
  at = bytes[at] === ZERO ? at + 1 : digitsEnd(bytes, at, end);
  if (at > 0 && bytes[at] === POINT) at = digitsEnd(bytes, at + 1, end);
  if (at > 0 && ((bytes[at] as number) | 0x20) === 0x65)
    at = digitsEnd(bytes, bytes[at + 1] === MINUS || bytes[at + 1] === PLUS ? at + 2 : at + 1, end);
  return at;
}

function digitsEnd(bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (at < end && ((bytes[at] as number) - ZERO) >>> 0 < 10) at++;
  return at > start ? at : -1;
}

function isEscape(bytes: Buffer, at: number): boolean {
  const letter = String.fromCharCode(bytes[at] ?? 0);
  return letter === "u"
    ? /^[\da-f]{4}$/i.test(bytes.toString("latin1", at + 1, at + 5))
    : '"\\/bfnrt'.includes(letter);
}
