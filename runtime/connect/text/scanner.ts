import { readText, viewOf } from "../../core/bytes.js";
import { MAX_COLUMNS } from "../limits.js";
import { firstMarked, marksBelow, marksOf, spread } from "./words.js";

const TAB = 0x09;
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
/** A scanner has room for a row of this many cells until it meets a wider one. */
const FEW_CELLS = 256;

// How a cell was written, as a sum of these.
export const QUOTED = 1;
/** It has a doubled quote. */
export const ESCAPED = 2;
/** It lies right between its delimiters, and its text would be written in just the same way. */
export const EXACT = 4;

/** What is wrong with the row just scanned. */
export type RowFault = "stray-quote" | "open-quote" | "too-wide";

/** Splits CSV bytes into rows, and each row into the byte ranges of its cells. */
export class CsvScanner {
  bytes: Buffer = Buffer.alloc(0);
  /** The cells: their ranges without quotes or padding, and how they were written. */
  starts = new Int32Array(0);
  ends = new Int32Array(0);
  kinds = new Int8Array(0);
  /** Where in those the current row's cells start. A reader moves it on to keep several rows. */
  first = 0;
  cellCount = 0;
  fault: RowFault | undefined;
  /** The line and byte at which the current row starts. */
  line = 1;
  rowStart = 0;
  /** The line and byte at which the next row starts. */
  nextLine = 1;
  next = 0;

  view = viewOf(this.bytes);

  private isLast = false;

  constructor(
    readonly delimiter: number,
    private readonly trim: boolean,
    /** The highest that `first` may be. */
    private readonly room = 0,
  ) {
    this.allocate(room + FEW_CELLS);
  }

  /** Starts on bytes that begin a row. Unless they are the last, their final row may be partial. */
  load(bytes: Buffer, line: number, isLast: boolean): void {
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.next = 0;
    this.nextLine = line;
    this.isLast = isLast;
  }

  /** Moves to the next whole row, if there is one. */
  scan(): boolean {
    const { bytes, view, delimiter, starts, ends, kinds, trim } = this;
    // As plain integers these stay out of floating point in the loops below.
    const length = bytes.length | 0;
    let at = this.next | 0;
    if (at >= length) return false;
    let cell = this.first | 0;
    const lastCell = Math.min(cell + MAX_COLUMNS, starts.length - 1) | 0;
    const delimiters = spread(delimiter);
    let lines = 1;
    let fault: RowFault | undefined;
    for (;;) {
      let start = at;
      let byte = 0;
      let afterSpace = -1;
      // Most cells have no quote and no padding, and end at a delimiter or an LF.
      for (; at + 4 <= length; at += 4) {
        const word = view.getInt32(at, true);
        const marks = marksOf(word, delimiters) | marksBelow(word, 0x23232323);
        if (marks === 0) continue;
        const plain = firstMarked(marks);
        at += plain;
        byte = (word >>> (plain << 3)) & 0xff;
        if (byte !== SPACE || byte === delimiter || at === start) break;
        afterSpace = at + 1;
        at -= 3;
        byte = 0;
      }
      if ((byte === delimiter || byte === LF) && at !== afterSpace && cell < lastCell) {
        starts[cell] = start;
        ends[cell] = at++;
        kinds[cell++] = EXACT;
        if (byte === LF) break;
        continue;
      }
      at = start;
      byte = at < length ? (bytes[at] as number) : LF;
      while ((byte === SPACE || byte === TAB) && byte !== delimiter) {
        byte = ++at < length ? (bytes[at] as number) : LF;
      }
      let end: number;
      let kind = 0;
      if (byte === QUOTE && (trim || at === start)) {
        const isPadded = at > start;
        kind = QUOTED;
        start = ++at;
        for (; at < length; at++) {
          for (; at + 4 < length; at += 4) {
            const word = view.getInt32(at, true);
            const marks =
              marksOf(word, 0x22222222) | marksOf(word, delimiters) | marksBelow(word, 0x0e0e0e0e);
            if (marks === 0) continue;
            at += firstMarked(marks);
            break;
          }
          byte = bytes[at] as number;
          if (byte === QUOTE) {
            if (at + 1 >= length || bytes[at + 1] !== QUOTE) break;
            kind |= ESCAPED | EXACT;
            at++;
          } else if (byte === delimiter) {
            kind |= EXACT;
          } else if (byte === CR || (byte === LF && bytes[at - 1] !== CR)) {
            lines++;
          }
        }
        end = at;
        if (at < length) at++;
        else fault = "open-quote";
        for (; at < length; at++) {
          byte = bytes[at] as number;
          if (byte === delimiter || byte === LF || byte === CR) break;
          if (byte !== SPACE && byte !== TAB) fault ??= "stray-quote";
        }
        if (isPadded || at > end + 1) kind &= ~EXACT;
      } else {
        if (trim) start = at;
        at--;
        do {
          for (at++; at + 4 <= length; at += 4) {
            const word = view.getInt32(at, true);
            const marks = marksOf(word, delimiters) | marksBelow(word, 0x0e0e0e0e);
            if (marks === 0) continue;
            at += firstMarked(marks);
            break;
          }
          byte = at < length ? (bytes[at] as number) : LF;
        } while (byte !== delimiter && byte !== CR && byte !== LF);
        end = at;
        if (trim) while (end > start && (bytes[end - 1] === SPACE || bytes[end - 1] === TAB)) end--;
      }
      starts[cell] = start;
      ends[cell] = end;
      kinds[cell] = kind;
      if (cell < lastCell) cell++;
      else fault = "too-wide";
      if (at >= length) {
        if (!this.isLast) return false;
        break;
      }
      at++;
      if (byte === delimiter) continue;
      if (byte === CR) {
        if (at >= length && !this.isLast) return false;
        if (at < length && bytes[at] === LF) at++;
      }
      break;
    }
    if (fault === "too-wide" && lastCell < this.first + MAX_COLUMNS) {
      this.allocate(this.room + MAX_COLUMNS + 1);
      return this.scan();
    }
    this.cellCount = cell - this.first;
    this.fault = fault;
    this.rowStart = this.next;
    this.line = this.nextLine;
    this.next = at;
    this.nextLine += lines;
    return true;
  }

  /** The text of one cell of the current row. */
  text(cell: number): string {
    return this.textAt(this.first + cell);
  }

  /** The text of a cell of any row that has been kept. */
  textAt(at: number): string {
    const text = readText(this.bytes, this.starts[at] as number, this.ends[at] as number);
    return (this.kinds[at] as number) & ESCAPED ? text.replaceAll('""', '"') : text;
  }

  /** The text of every cell of the current row. */
  texts(): string[] {
    return Array.from({ length: this.cellCount }, (_, cell) => this.text(cell));
  }

  /** Whether a cell is unquoted and empty. */
  isBlank(cell: number): boolean {
    return this.isBlankAt(this.first + cell);
  }

  /** The same, of a cell of any row that has been kept. */
  isBlankAt(at: number): boolean {
    return this.starts[at] === this.ends[at] && ((this.kinds[at] as number) & QUOTED) === 0;
  }

  /** Whether the current row has no value from cell `first` on. */
  isBlankFrom(first: number): boolean {
    for (let cell = first; cell < this.cellCount; cell++) if (!this.isBlank(cell)) return false;
    return true;
  }

  /** The current row, or another, as it was written. */
  raw(start = this.rowStart, end = this.next): string {
    return this.bytes.toString("utf8", start, end).replace(/\r?\n$|\r$/, "");
  }

  private allocate(cells: number): void {
    const { starts, ends, kinds } = this;
    [this.starts, this.ends, this.kinds] = [
      new Int32Array(cells),
      new Int32Array(cells),
      new Int8Array(cells),
    ];
    this.starts.set(starts);
    this.ends.set(ends);
    this.kinds.set(kinds);
  }
}
