import { rowTooLong, rowTooWide } from "../../connect/format.js";
import { HEADER_ROWS } from "../../connect/frame/header.js";
import type { GridRow } from "../../connect/frame/looks.js";
import { MAX_ROW_BYTES } from "../../connect/limits.js";
import { CsvScanner } from "../../connect/text/scanner.js";
import type { TextWindow } from "../../connect/text/window.js";
import type { CsvReadOptions } from "./options.js";

const DELIMITERS = [",", ";", "\t", "|"];
const [TAB, LF, CR] = [0x09, 0x0a, 0x0d];

/** The row that a scanner is on. `lastEnd` is the line after the last row that had a value. */
export function gridRow(scanner: CsvScanner, lastEnd: number): GridRow {
  const { line, fault } = scanner;
  const cells = fault === undefined ? scanner.texts().map((text) => text.trim()) : [scanner.raw()];
  return { line, cells, isSetApart: line > lastEnd };
}

/** The opening rows of a file, read once for each delimiter that it might use. */
export class OpeningRows {
  /** How many lines with text in them `skip=` has left out. */
  skipped = 0;

  private delimiters: readonly string[] = DELIMITERS;

  private constructor(
    readonly name: string,
    readonly window: TextWindow,
  ) {}

  /** Starts on a file, and passes over a `sep=` line and those that `skip=` names. */
  static async open(name: string, window: TextWindow, options: CsvReadOptions): Promise<OpeningRows> {
    const opening = new OpeningRows(name, window);
    await window.grow();
    while (!window.isLast && window.bytes.length < 16) await window.grow();
    const declared = /^"?sep=([^\r\n"])"?[,;\t]*(?:\r\n|\n|\r|$)/i.exec(
      window.bytes.toString("latin1", 0, 64),
    );
    if (declared) window.drop(declared[0].length, 2);
    opening.skipped = await skipLines(name, window, options.skip ?? 0);
    const isTabbed = /\.tsv(?:\.gz)?$/i.test(name) && window.bytes.includes(TAB);
    const given = options.delim ?? declared?.[1] ?? (isTabbed ? "\t" : undefined);
    if (given !== undefined) opening.delimiters = [given];
    return opening;
  }

  /** Yields the first row with a value as each delimiter reads it, then the second, and so on. */
  async *rows(): AsyncGenerator<{ scanner: CsvScanner; row: GridRow }> {
    const { window } = this;
    const { line } = window;
    const readings = new Set(
      this.delimiters.map((text) => ({
        scanner: new CsvScanner(text.charCodeAt(0), true),
        at: 0,
        line,
        lastEnd: line,
      })),
    );
    for (let row = 0; row < HEADER_ROWS; row++) {
      for (const reading of readings) {
        const { scanner } = reading;
        const scan = (): boolean => {
          scanner.load(window.bytes.subarray(reading.at), reading.line, window.isLast);
          return scanner.scan();
        };
        if (reading.at > MAX_ROW_BYTES) return;
        let found = scan();
        while (!found && !window.isLast && window.bytes.length - reading.at <= MAX_ROW_BYTES) {
          await window.grow();
          found = scan();
        }
        if (found && scanner.fault === "too-wide") throw rowTooWide(`${this.name}:${reading.line}`);
        if (!found) readings.delete(reading);
        if (!found && !window.isLast && readings.size === 0) throw rowTooLong(`${this.name}:${reading.line}`);
        if (!found) continue;
        [reading.at, reading.line] = [reading.at + scanner.next, scanner.nextLine];
        if (scanner.isBlankFrom(0)) continue;
        yield { scanner, row: gridRow(scanner, reading.lastEnd) };
        reading.lastEnd = reading.line;
      }
    }
  }

  /** Drops everything up to the end of the row that `scanner` is on. */
  dropThrough(scanner: CsvScanner): void {
    const { bytes } = this.window;
    this.window.drop(bytes.length - scanner.bytes.length + scanner.next, scanner.nextLine);
  }
}

/** Drops all through `line`, and gives how many lines had text. They are counted as an editor does, since they need not be CSV. */
export async function skipLines(name: string, window: TextWindow, line: number): Promise<number> {
  let withText = 0;
  while (window.line <= line && (window.bytes.length > 0 || !window.isLast)) {
    const { bytes } = window;
    const end = bytes.findIndex((byte) => byte === LF || byte === CR);
    if ((end < 0 || end === bytes.length - 1) && !window.isLast) {
      if (bytes.length > MAX_ROW_BYTES) throw rowTooLong(`${name}:${window.line}`, "");
      await window.grow();
      continue;
    }
    const size = end < 0 ? bytes.length : end + (bytes[end] === CR && bytes[end + 1] === LF ? 2 : 1);
    if (/[^\s,;|]/.test(bytes.toString("latin1", 0, size))) withText++;
    window.drop(size, window.line + 1);
  }
  return withText;
}
