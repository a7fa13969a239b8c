import { ByteText } from "../../core/wire/byte-text.js";
import { MAX_COLUMNS } from "../limits.js";

const TAB = 0x09;
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;

/** How a cell was written. */
export const BARE = 0;
export const QUOTED = 1;
const ESCAPED = 2;

/** What is wrong with the row just scanned. */
export type RowFault = "stray-quote" | "open-quote" | "too-wide";

/** Splits CSV bytes into rows, and each row into the byte ranges of its cells. */
export class CsvScanner {
  bytes: Buffer = Buffer.alloc(0);
  /** The current row's cells: their ranges without quotes or padding, and how they were written. */
  readonly starts = new Int32Array(MAX_COLUMNS + 1);
  readonly ends = new Int32Array(MAX_COLUMNS + 1);
  readonly kinds = new Uint8Array(MAX_COLUMNS + 1);
  cellCount = 0;
  fault: RowFault | undefined;
  /** The line and byte at which the current row starts. */
  line = 1;
  rowStart = 0;
  /** The line and byte at which the next row starts. */
  nextLine = 1;
  next = 0;

  private strings = new ByteText(this.bytes);
  private isLast = false;

  constructor(
    readonly delimiter: number,
    private readonly trim: boolean,
  ) {}

  /** Starts on bytes that begin a row. Unless they are the last, their final row may be partial. */
  load(bytes: Buffer, line: number, isLast: boolean): void {
    this.bytes = bytes;
    this.strings = new ByteText(bytes);
    this.next = 0;
    this.nextLine = line;
    this.isLast = isLast;
  }

  /** Moves to the next whole row, if there is one. */
  scan(): boolean {
    const { bytes, delimiter, starts, ends, kinds, trim } = this;
    // As plain integers these stay out of floating point in the loops below.
    const length = bytes.length | 0;
    let at = this.next | 0;
    if (at >= length) return false;
    let cell = 0;
    let lines = 1;
    let fault: RowFault | undefined;
    for (;;) {
      let byte = at < length ? (bytes[at] as number) : LF;
      let start = at;
      while ((byte === SPACE || byte === TAB) && byte !== delimiter) {
        byte = ++at < length ? (bytes[at] as number) : LF;
      }
      let end: number;
      let kind = BARE;
      if (byte === QUOTE && (trim || at === start)) {
        kind = QUOTED;
        start = ++at;
        for (; at < length; at++) {
          byte = bytes[at] as number;
          if (byte > QUOTE) continue;
          if (byte === QUOTE) {
            if (at + 1 >= length || bytes[at + 1] !== QUOTE) break;
            kind = ESCAPED;
            at++;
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
      } else {
        if (trim) start = at;
        for (; at < length; at++) {
          byte = bytes[at] as number;
          if (byte === delimiter || (byte <= CR && (byte === LF || byte === CR))) break;
        }
        end = at;
        if (trim) while (end > start && (bytes[end - 1] === SPACE || bytes[end - 1] === TAB)) end--;
      }
      starts[cell] = start;
      ends[cell] = end;
      kinds[cell] = kind;
      if (cell < MAX_COLUMNS) cell++;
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
    this.cellCount = cell;
    this.fault = fault;
    this.rowStart = this.next;
    this.line = this.nextLine;
    this.next = at;
    this.nextLine += lines;
    return true;
  }

  /** The text of one cell of the current row. */
  text(cell: number): string {
    const text = this.strings.slice(this.starts[cell] as number, this.ends[cell] as number);
    return this.kinds[cell] === ESCAPED ? text.replaceAll('""', '"') : text;
  }

  /** The text of every cell of the current row. */
  texts(): string[] {
    return Array.from({ length: this.cellCount }, (_, cell) => this.text(cell));
  }

  /** Whether a cell is unquoted and empty. */
  isBlank(cell: number): boolean {
    return this.starts[cell] === this.ends[cell] && this.kinds[cell] === BARE;
  }

  /** Whether the current row has no value from cell `first` on. */
  isBlankFrom(first: number): boolean {
    for (let cell = first; cell < this.cellCount; cell++) if (!this.isBlank(cell)) return false;
    return true;
  }

  /** The current row as it was written. */
  raw(): string {
    return this.bytes.toString("utf8", this.rowStart, this.next).replace(/\r?\n$|\r$/, "");
  }
}
