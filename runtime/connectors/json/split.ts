import { rowTooLong } from "../../connect/format.js";
import { MAX_NESTING, MAX_ROW_BYTES } from "../../connect/limits.js";
import type { Window } from "../../connect/text/window.js";
import { PlaypenError, quote } from "../../core/errors.js";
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

const KEY = /^("(?:[^"\\]|\\.)*")[ \t\r\n]*:/;

/** What follows the error for a row past the size limit. */
export const TOO_LONG_HINT = "; the file must hold an array of rows, or have a row on each line";

/** Where the text of one row of a JSON file is. The rows that come together have the same `bytes`. */
export interface JsonText {
  readonly bytes: Buffer;
  readonly start: number;
  readonly end: number;
  readonly line: number;
  /** The key that it stands under, in its quotes, if that says more than its position. */
  readonly key?: string | undefined;
}

/** Where in a document its rows are: in an array, under the keys of an object, or that one object. */
export interface RowsAt {
  readonly offset: number;
  readonly line: number;
  readonly shape: "array" | "keyed" | "counted" | "one";
}

/** What may come next between the rows of a file that is not JSON Lines. */
type Expecting = "start" | "first row" | "row" | "comma" | "loose row" | "end";

/**
 * Cuts a file into the texts of its rows: the lines of JSON Lines, or else the objects of one array,
 * or objects that follow each other.
 */
export class JsonSplitter {
  private expecting: Expecting = "start";
  private bytes: Buffer = Buffer.alloc(0);
  private at = 0;
  private line = 1;
  private key: string | undefined;

  constructor(
    private readonly name: string,
    private readonly window: Window,
    private readonly byLines: boolean,
    private readonly within?: RowsAt,
  ) {}

  /** The rows of some whole lines, the first of which has a number. */
  static linesIn(name: string, { buffer, byteOffset, length }: Uint8Array, line: number): JsonText[] {
    const splitter = new JsonSplitter(name, { isLast: true } as Window, true);
    splitter.line = line;
    return splitter.rows(Buffer.from(buffer, byteOffset, length));
  }

  async *batches(): AsyncGenerator<JsonText[]> {
    const { window } = this;
    for (let left = this.within?.offset ?? 0; left > 0 && !(window.isLast && window.bytes.length === 0);) {
      if (window.bytes.length <= left) await window.grow();
      // The last character may be incomplete, and is checked with its other bytes.
      const size = Math.min(
        left,
        window.bytes.findLastIndex((byte) => byte >> 6 !== 2),
      );
      window.drop(size, (this.line = this.within?.line ?? 1));
      left -= size;
      if (window.isLast) break;
    }
    for (; ; await window.grow()) {
      // The rows may be kept while the window moves on.
      const rows = this.rows(Buffer.from(window.bytes));
      window.drop(this.at, this.line);
      this.at = 0;
      yield rows;
      if (this.isDone) return;
      if (window.isOverfull) throw this.tooLong();
      if (window.isLast) break;
    }
    const isWhole =
      this.byLines ||
      (window.bytes.length === 0 && (this.expecting === "end" || this.expecting === "loose row"));
    if (!isWhole)
      throw this.fault(
        this.expecting === "start" && window.bytes.length === 0 ? "the file is empty" : "the JSON is cut off",
      );
  }

  /** What follows the rows of a larger document has been looked at already. */
  private get isDone(): boolean {
    return this.within !== undefined && (this.expecting === "end" || this.expecting === "loose row");
  }

  private rows(bytes: Buffer): JsonText[] {
    this.bytes = bytes;
    const rows: JsonText[] = [];
    for (let row = this.next(); row !== undefined; row = this.next()) rows.push(row);
    return rows;
  }

  private next(): JsonText | undefined {
    const { bytes } = this;
    for (; this.at < bytes.length && !this.isDone; this.at++) {
      const byte = bytes[this.at] as number;
      if (byte === LF) this.line++;
      if (byte === LF || byte === 0x20 || byte === 0x0d || byte === 0x09) continue;
      if (this.byLines && byte === OPEN_ARRAY && this.line === 1)
        throw this.fault("the file starts with an array, so it is not JSON Lines; read it with db=json");
      if (byte === QUOTE && this.isKeyed && this.expecting !== "comma") {
        const [spelt, key] = KEY.exec(bytes.toString("latin1", this.at, this.at + 4096)) ?? [];
        if (spelt === undefined || key === undefined) return undefined;
        this.key = Buffer.from(key, "latin1").toString();
        this.at += spelt.length - 1;
        this.line += spelt.split("\n").length - 1;
      } else if (this.byLines || this.startsRow(byte)) return this.row();
    }
    return undefined;
  }

  private get isKeyed(): boolean {
    return this.within?.shape === "keyed" || this.within?.shape === "counted";
  }

  /** Says whether a byte starts a row, and otherwise takes it as the punctuation between rows. */
  private startsRow(byte: number): boolean {
    const { expecting } = this;
    const [opening, closing] = this.isKeyed ? [OPEN_OBJECT, CLOSE_OBJECT] : [OPEN_ARRAY, CLOSE_ARRAY];
    if (byte === opening && expecting === "start") this.expecting = "first row";
    else if (byte === OPEN_OBJECT && expecting !== "comma" && expecting !== "end") return true;
    else if (byte === COMMA && expecting === "comma") this.expecting = "row";
    else if (byte === closing && (expecting === "comma" || expecting === "first row")) this.expecting = "end";
    else {
      const wanted =
        expecting === "comma"
          ? '"," or "]"'
          : expecting === "end"
            ? "the end of the file"
            : "an object for each row";
      throw this.fault(
        `expected ${wanted}, got ${quote(this.bytes.toString("utf8", this.at, this.at + 20))}`,
      );
    }
    return false;
  }

  private row(): JsonText | undefined {
    const { byLines, bytes, at: start, line } = this;
    const { end = -1, lines = 0 }: ReturnType<typeof walk> = byLines
      ? { end: bytes.indexOf(LF, start) }
      : walk(bytes, start, bytes.length, `${this.name}:${line}`);
    if (end < 0 && !(byLines && this.window.isLast)) return undefined;
    this.at = end < 0 ? bytes.length : end;
    if (this.at - start > MAX_ROW_BYTES) throw this.tooLong();
    this.line += lines;
    const row = {
      bytes,
      start,
      end: this.at,
      line,
      key: this.within?.shape === "keyed" ? this.key : undefined,
    };
    this.expecting = this.expecting === "start" || this.expecting === "loose row" ? "loose row" : "comma";
    return row;
  }

  private tooLong(): PlaypenError {
    return rowTooLong(`${this.name}:${this.line}`, TOO_LONG_HINT);
  }

  private fault(message: string): PlaypenError {
    return new PlaypenError(`${this.name}:${this.line}: ${message}`);
  }
}

/** Walks the brackets of a value. Gives where they close, if they do before `limit`, and the lines and keys up to there. */
export function walk(
  bytes: Buffer,
  start: number,
  limit: number,
  place: string,
): { end?: number; lines?: number; keys?: number } {
  let [depth, keys, lines, inText] = [0, 0, 0, false];
  for (let at = start; at < limit; at++) {
    const byte = bytes[at] as number;
    if (byte === LF) {
      lines++;
    } else if (inText) {
      if (byte === QUOTE) inText = false;
      else if (byte === BACKSLASH && bytes[at + 1] !== LF) at++;
    } else if (byte === QUOTE) {
      inText = true;
    } else if (byte === COLON) {
      keys++;
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (++depth > MAX_NESTING)
        throw new PlaypenError(`${place}: the row is nested deeper than the limit of ${MAX_NESTING}`);
    } else if ((byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) && --depth === 0) {
      return { end: at + 1, lines, keys };
    }
  }
  return {};
}
