import { count, PlaypenError } from "../../errors.js";
import { MAX_ROW_BYTES } from "../../limits.js";
import type { TableShape } from "../../table.js";
import { ColumnMatcher, HEADER_ROWS, HeaderSearch, type Placement } from "../columns.js";
import { rowTooLong, rowTooWide } from "../format.js";
import { FormEvidence, SAMPLE_ROWS, type FieldForm } from "../forms.js";
import type { TextWindow } from "../text-window.js";
import type { CsvReadOptions } from "./options.js";
import { CsvScanner } from "./scanner.js";

const DELIMITERS = [",", ";", "\t", "|"];
const LARGEST_SAMPLE_BYTES = MAX_ROW_BYTES;

/** What is settled once, from a file's opening rows. */
export interface CsvLayout {
  readonly delimiter: string;
  /** How many cells a row has. */
  readonly width: number;
  /** How many of them are left when a spreadsheet's empty padding columns are not counted. */
  readonly namedWidth: number;
  readonly placements: readonly Placement[];
  /** How many rows with values stood above the header. */
  readonly preamble: number;
  readonly forms: readonly FieldForm[];
}

/** The layout but for its forms. */
export type Header = Omit<CsvLayout, "forms">;

/** Finds the delimiter, header and forms, and leaves the window at the first row of data. */
export async function settleLayout(
  name: string,
  window: TextWindow,
  table: TableShape,
  options: CsvReadOptions,
): Promise<CsvLayout> {
  const opening = await openRows(name, window, options);
  const header = options.header
    ? await findHeader(opening, table, options)
    : await byPosition(opening, table);
  return { ...header, forms: await sampleForms(window, table, header) };
}

/** Starts on a file, and passes over a `sep=` line. */
export async function openRows(
  name: string,
  window: TextWindow,
  options: CsvReadOptions,
): Promise<OpeningRows> {
  await window.grow();
  while (!window.isLast && window.bytes.length < 16) await window.grow();
  const declared = /^"?sep=([^\r\n"])"?[,;\t]*(?:\r\n|\n|\r|$)/i.exec(window.bytes.toString("latin1", 0, 64));
  if (declared) window.drop(declared[0].length, 2);
  const given = options.delim ?? declared?.[1];
  return new OpeningRows(name, window, given === undefined ? DELIMITERS : [given]);
}

/** Reads the opening rows once for each delimiter that the file might use. */
class OpeningRows {
  constructor(
    readonly name: string,
    readonly window: TextWindow,
    private readonly delimiters: readonly string[],
  ) {}

  /** Yields the first row as each delimiter reads it, then the second, and so on. */
  async *rows(): AsyncGenerator<CsvScanner> {
    const { window } = this;
    const readings = new Set(
      this.delimiters.map((text) => ({
        scanner: new CsvScanner(text.charCodeAt(0), true),
        at: 0,
        line: window.line,
      })),
    );
    for (let row = 0; row < HEADER_ROWS; row++) {
      for (const reading of readings) {
        const { scanner } = reading;
        const scan = (): boolean => {
          scanner.load(window.bytes.subarray(reading.at), reading.line, window.isLast);
          return scanner.scan();
        };
        let found = scan();
        while (!found && !window.isLast && window.bytes.length <= MAX_ROW_BYTES) {
          await window.grow();
          found = scan();
        }
        if (found && scanner.fault === "too-wide") throw rowTooWide(`${this.name}:${reading.line}`);
        if (!found) readings.delete(reading);
        if (!found && !window.isLast && readings.size === 0) throw rowTooLong(`${this.name}:${reading.line}`);
        if (!found) continue;
        [reading.at, reading.line] = [reading.at + scanner.next, scanner.nextLine];
        if (!scanner.isBlankFrom(0)) yield scanner;
      }
    }
  }

  /** Drops everything up to the end of the row that `scanner` is on. */
  dropThrough(scanner: CsvScanner): void {
    const { bytes } = this.window;
    this.window.drop(bytes.length - scanner.bytes.length + scanner.next, scanner.nextLine);
  }
}

async function findHeader(opening: OpeningRows, table: TableShape, options: CsvReadOptions): Promise<Header> {
  const search = new HeaderSearch(new ColumnMatcher(table, options.columns));
  const seen = new Map<CsvScanner, number>();
  for await (const scanner of opening.rows()) {
    const preamble = seen.get(scanner) ?? 0;
    seen.set(scanner, preamble + 1);
    const headers = scanner.texts();
    const placements = search.offer(headers, `${opening.name}:${scanner.line}`);
    if (placements === undefined) continue;
    opening.dropThrough(scanner);
    const namedWidth =
      Math.max(
        headers.findLastIndex((header) => header !== ""),
        ...placements.map(({ column }) => column),
      ) + 1;
    return {
      delimiter: String.fromCharCode(scanner.delimiter),
      width: headers.length,
      namedWidth,
      placements,
      preamble,
    };
  }
  if (opening.window.bytes.subarray(0, 1024).includes(0)) {
    throw new PlaypenError(
      `${opening.name}: this is not UTF-8 text; if it is UTF-16, add encoding="utf-16le"`,
    );
  }
  throw search.failure(opening.name);
}

async function byPosition(opening: OpeningRows, table: TableShape): Promise<Header> {
  const width = table.fields.length;
  const placements = table.fields.map((_, column) => ({ column }));
  let first: { line: number; cells: number } | undefined;
  for await (const scanner of opening.rows()) {
    if (scanner.cellCount === width) {
      return {
        delimiter: String.fromCharCode(scanner.delimiter),
        width,
        namedWidth: width,
        placements,
        preamble: 0,
      };
    }
    if (first === undefined || (scanner.line === first.line && scanner.cellCount > first.cells)) {
      first = { line: scanner.line, cells: scanner.cellCount };
    }
  }
  if (first === undefined) return { delimiter: ",", width, namedWidth: width, placements, preamble: 0 };
  throw new PlaypenError(
    `${opening.name}:${first.line}: line ${first.line} has ${count(first.cells, "cell")}, expected ${width}: ` +
      `with header=false there must be one for each field of ${table.name}`,
  );
}

/** Settles the forms of numbers and dates from the rows at the start of the window. */
export async function sampleForms(
  window: TextWindow,
  table: TableShape,
  header: Header,
): Promise<FieldForm[]> {
  const evidence = new FormEvidence(table, header.delimiter === ",");
  const scanner = new CsvScanner(header.delimiter.charCodeAt(0), true);
  for (let rows = 0, at = 0; ; at += scanner.next, await window.grow()) {
    scanner.load(window.bytes.subarray(at), 0, window.isLast);
    // The cut-off is a place in the file, so that the result does not depend on how it arrives.
    while (rows < SAMPLE_ROWS && scanner.scan() && at + scanner.next <= LARGEST_SAMPLE_BYTES) {
      if (scanner.isBlankFrom(0)) continue;
      rows++;
      if (scanner.fault !== undefined || !hasWidth(scanner, header)) continue;
      for (const [index, { column, spread }] of header.placements.entries()) {
        if (!evidence.wants(index)) continue;
        for (const cell of spread ?? [column]) evidence.add(index, scanner.text(cell));
      }
    }
    if (rows === SAMPLE_ROWS || window.isLast || window.bytes.length > LARGEST_SAMPLE_BYTES) {
      return evidence.settle();
    }
  }
}

/** Whether the scanner's row has a cell for each column, and no value under an empty header. */
export function hasWidth(scanner: CsvScanner, { width, namedWidth }: Header): boolean {
  const { cellCount } = scanner;
  if (width === namedWidth) return cellCount === width;
  return cellCount >= namedWidth && cellCount <= width && scanner.isBlankFrom(namedWidth);
}
