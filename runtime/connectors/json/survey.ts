import { MAX_NESTING } from "../../connect/limits.js";
import { PlaypenError } from "../../core/errors.js";
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  LF,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
} from "./marks.js";

const MOST_PLACES = 100;
const LONGEST_KEY = 1000;

/** An empty array under one of these names is an answer with no rows, and under any other a value of one row. */
export const ROWS_NAME =
  /(?:^|\.)(?:\d+|data|rows|records|items|results|observations|values?|entries|features)$/i;

/** An array or an object in a JSON document. */
export interface Place {
  /** The keys and indexes that lead to it, joined by dots. */
  readonly path: string;
  /** Where it opens. */
  readonly offset: number;
  readonly line: number;
  readonly isArray: boolean;
  /** How many values it holds, and how many of them are objects. */
  size: number;
  objects: number;
  /** Its first keys, and whether all are digits, and count up from 0. */
  readonly keys: string[];
  hasDigitKeys: boolean;
  isCounted: boolean;
  /** The first key of its first object, whether every object starts with that, and whether all their keys are digits. */
  innerKey: string | undefined;
  isUniform: boolean;
  hasDigitsWithin: boolean;
}

/** Whether a place is an array of objects, or an object whose values are objects of one shape. */
export function holdsRows({ isArray, size, objects, hasDigitKeys, isUniform }: Place): boolean {
  return size > 0 && objects === size && (isArray || hasDigitKeys || (isUniform && size > 1));
}

/** Walks a document's brackets and keys as its bytes come, and notes the places that may hold its rows. */
export class Survey {
  /** The outermost places that hold rows or are an answer with none, or else those at the `wanted` path. */
  readonly places: Place[] = [];
  top: Place | undefined;
  line = 1;
  /** Whether it has turned out to be an array of objects, objects one after another, or no JSON at all. */
  isPlain = false;

  private readonly open: Array<{ place: Place; firstWithin: number; key: string }> = [];
  private offset = 0;
  private skippedDepth = 0;
  private inText = false;
  private isEscaped = false;
  private wantsKey = false;
  private wantsValue = true;
  private key: number[] = [];

  constructor(
    private readonly name: string,
    private readonly wanted: string | undefined,
  ) {}

  get isWhole(): boolean {
    return this.top !== undefined && this.open.length === 0;
  }

  add(bytes: Buffer): void {
    for (let at = 0; at < bytes.length && !this.isPlain; at++) {
      if (this.skippedDepth > 0) at = this.skip(bytes, at);
      const byte = bytes[at] ?? 0;
      if (byte === LF) this.line++;
      if (at === bytes.length) break;
      if (this.inText) this.addText(byte);
      else if (byte > 0x20) this.addMark(byte, this.offset + at);
    }
    this.offset += bytes.length;
  }

  /** Passes over a value whose insides are of no interest. Gives where it ends, or where the bytes do. */
  private skip(bytes: Buffer, start: number): number {
    let { skippedDepth: depth, inText, isEscaped } = this;
    let at = start;
    for (; at < bytes.length && depth > 0; at++) {
      const byte = bytes[at] as number;
      if (byte === LF) this.line++;
      if (isEscaped) isEscaped = false;
      else if (byte === QUOTE) inText = !inText;
      else if (inText) isEscaped = byte === BACKSLASH;
      else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) depth--;
    }
    [this.skippedDepth, this.inText, this.isEscaped] = [depth, inText, isEscaped];
    return at;
  }

  private addText(byte: number): void {
    this.inText = this.isEscaped || byte !== QUOTE;
    this.isEscaped = !this.isEscaped && byte === BACKSLASH;
    if (this.wantsKey && this.inText && this.key.length < LONGEST_KEY) this.key.push(byte);
  }

  private addMark(byte: number, offset: number): void {
    const outer = this.open.at(-1);
    const opens = byte === OPEN_ARRAY || byte === OPEN_OBJECT;
    if (outer === undefined && (this.top !== undefined || !opens)) {
      this.isPlain = true;
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) {
      this.close();
    } else if (byte === COMMA) {
      [this.wantsKey, this.wantsValue] = [!outer?.place.isArray, outer?.place.isArray ?? false];
    } else if (byte === COLON && outer !== undefined) {
      outer.key = this.takeKey(outer.place);
    } else {
      this.inText = byte === QUOTE;
      if (this.wantsValue) this.beginValue(byte, offset, opens);
    }
  }

  private takeKey(place: Place): string {
    const key = Buffer.from(this.key)
      .toString()
      .replaceAll(/\\u([\da-f]{4})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
    [this.key, this.wantsKey, this.wantsValue] = [[], false, true];
    if (place.keys.length < 4) place.keys.push(key);
    place.hasDigitKeys &&= /^\d+$/.test(key);
    place.isCounted &&= key === String(place.size);
    return key;
  }

  private beginValue(byte: number, offset: number, opens: boolean): void {
    const { open, line } = this;
    const outer = open.at(-1);
    const step = outer?.place.isArray ? String(outer.place.size) : (outer?.key ?? "");
    if (outer !== undefined) outer.place.size++;
    if (outer !== undefined && byte === OPEN_OBJECT) outer.place.objects++;
    // Two objects in a row at the top settle it, so that a plain file is read only once.
    this.isPlain =
      this.wanted === undefined &&
      open.length === 1 &&
      outer?.place.isArray === true &&
      outer.place.objects === 2 &&
      outer.place.size === 2;
    [this.wantsValue, this.wantsKey] = [byte === OPEN_ARRAY, byte === OPEN_OBJECT];
    if (!opens) return;
    if (open.length >= MAX_NESTING)
      throw new PlaypenError(`${this.name}:${line}: it is nested deeper than the limit of ${MAX_NESTING}`);
    const path = open.length > 1 ? `${outer?.place.path}.${step}` : step;
    const isLaterRow =
      outer?.place.isArray === true && outer.place.objects === outer.place.size && outer.place.size > 1;
    if (
      outer !== undefined &&
      (this.wanted === undefined ? isLaterRow : !`${this.wanted}.`.startsWith(`${path}.`))
    ) {
      [this.skippedDepth, this.wantsValue, this.wantsKey] = [1, false, false];
      return;
    }
    const flags = { hasDigitKeys: true, isCounted: true, isUniform: true, hasDigitsWithin: true };
    const place = {
      path,
      offset,
      line,
      isArray: byte === OPEN_ARRAY,
      size: 0,
      objects: 0,
      keys: [],
      innerKey: undefined,
      ...flags,
    };
    this.top ??= place;
    open.push({ place, firstWithin: this.places.length, key: "" });
  }

  private close(): void {
    const { places, wanted } = this;
    const { place, firstWithin } = this.open.pop() as Survey["open"][number];
    const outer = this.open.at(-1)?.place;
    [this.wantsValue, this.wantsKey] = [false, false];
    if (outer !== undefined && !place.isArray) {
      outer.isUniform &&= place.size > 0 && (outer.innerKey ??= place.keys[0]) === place.keys[0];
      outer.hasDigitsWithin &&= place.size > place.objects && place.hasDigitKeys;
    }
    if (wanted === undefined && holdsRows(place)) places.length = firstWithin;
    const isEmptyAnswer = place.isArray && place.size === 0 && ROWS_NAME.test(place.path);
    const isOfNote = wanted === undefined ? holdsRows(place) || isEmptyAnswer : place.path === wanted;
    // Empty arrays leave room for the places that hold rows.
    if (isOfNote && places.length < (isEmptyAnswer ? MOST_PLACES / 2 : MOST_PLACES)) places.push(place);
  }
}
