import { ColumnMatcher, type Placement } from "../../connect/columns.js";
import { CsvScanner } from "../../connect/delimited/scanner.js";
import { count, PlaypenError } from "../../connect/errors.js";
import type { TextWindow } from "../../connect/files/text-window.js";
import { checkTitles, HeaderSearch } from "../../connect/frame/header.js";
import type { GridRow } from "../../connect/frame/looks.js";
import { MAX_ROW_BYTES } from "../../connect/limits.js";
import { FormEvidence, SAMPLE_ROWS, type FieldForm } from "../../connect/values/forms.js";
import type { TableShape } from "../../core/table.js";
import { gridRow, OpeningRows, skipLines } from "./opening.js";
import type { CsvReadOptions } from "./options.js";

const LARGEST_SAMPLE_BYTES = MAX_ROW_BYTES;
/** How many rows show what a row of data looks like. */
const TYPICAL_ROWS = 30;

/** What is settled once, from a file's opening rows. */
export interface CsvLayout {
  readonly delimiter: string;
  /** The header's cells, or none if it has no header. */
  readonly headers: readonly string[];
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
  const opening = await OpeningRows.open(name, window, options);
  const found =
    options.header === false ? await byPosition(opening, table) : await findHeader(opening, table, options);
  // An extra cell in only some rows may be a value that has moved its neighbours.
  let [rows, allEndEmpty] = [0, true];
  await sample(window, found.delimiter, (scanner) => {
    const isFooter = rows > 0 && scanner.cellCount < found.namedWidth;
    allEndEmpty =
      isFooter || (scanner.cellCount === found.width + 1 && scanner.isBlankFrom(found.namedWidth));
    rows++;
    return allEndEmpty;
  });
  const header = rows > 0 && allEndEmpty ? { ...found, width: found.width + 1 } : found;
  return { ...header, forms: await sampleForms(window, table, header) };
}

async function findHeader(opening: OpeningRows, table: TableShape, options: CsvReadOptions): Promise<Header> {
  const search = new HeaderSearch(new ColumnMatcher(table, options.columns));
  const placeOf = (line: number): string => `${opening.name}:${line}`;
  const seen = new Map<CsvScanner, GridRow[]>();
  for await (const { scanner, row } of opening.rows()) {
    const above = seen.get(scanner) ?? [];
    seen.set(scanner, [...above, row]);
    const headers = scanner.texts();
    const placements = search.offer(headers, placeOf(row.line));
    if (placements === undefined) continue;
    opening.dropThrough(scanner);
    const delimiter = String.fromCharCode(scanner.delimiter);
    const { units: left = 0 } = options;
    const next: GridRow[] = [];
    let lastUnitLine = 0;
    if (above.length + left > 0) {
      await sample(opening.window, delimiter, (each) => {
        if (next.length < left) lastUnitLine = each.nextLine - 1;
        return next.push(gridRow(each, 0)) < TYPICAL_ROWS + left;
      });
    }
    const units = next.slice(0, left);
    checkTitles({ above, header: row, units, below: next.slice(left), placements }, table, placeOf);
    await skipLines(opening.name, opening.window, lastUnitLine);
    const namedWidth =
      Math.max(headers.findLastIndex(Boolean), ...placements.map(({ column }) => column)) + 1;
    return {
      delimiter,
      headers,
      width: headers.length,
      namedWidth,
      placements,
      preamble: opening.skipped + above.length + units.length,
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
  const header = {
    delimiter: ",",
    headers: [],
    width,
    namedWidth: width,
    placements,
    preamble: opening.skipped,
  };
  let first: { line: number; cells: number } | undefined;
  for await (const { scanner } of opening.rows()) {
    if (scanner.cellCount === width || (scanner.cellCount === width + 1 && scanner.isBlank(width)))
      return { ...header, delimiter: String.fromCharCode(scanner.delimiter) };
    if (first === undefined || (scanner.line === first.line && scanner.cellCount > first.cells)) {
      first = { line: scanner.line, cells: scanner.cellCount };
    }
  }
  if (first === undefined) return header;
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
  const evidence = new FormEvidence(table, header.delimiter === ",", (line) => `line ${line}`);
  await sample(window, header.delimiter, (scanner) => {
    if (scanner.fault !== undefined || !hasWidth(scanner, header)) return true;
    for (const [index, { column, spread }] of header.placements.entries()) {
      if (!evidence.wants(index)) continue;
      for (const cell of spread ?? [column]) evidence.add(index, scanner.text(cell), scanner.line);
    }
    return true;
  });
  return evidence.settle();
}

/** Shows `look` the rows with values at the start of the window, for as long as it wants more. */
async function sample(
  window: TextWindow,
  delimiter: string,
  look: (scanner: CsvScanner) => boolean,
): Promise<void> {
  const scanner = new CsvScanner(delimiter.charCodeAt(0), true);
  for (
    let rows = 0, at = 0, { line } = window;
    ;
    at += scanner.next, line = scanner.nextLine, await window.grow()
  ) {
    scanner.load(window.bytes.subarray(at), line, window.isLast);
    // The cut-off is a place in the file, so that the result does not depend on how it arrives.
    while (scanner.scan() && at + scanner.next <= LARGEST_SAMPLE_BYTES)
      if (!scanner.isBlankFrom(0) && (!look(scanner) || ++rows === SAMPLE_ROWS)) return;
    if (window.isLast || window.bytes.length > LARGEST_SAMPLE_BYTES) return;
  }
}

/** Whether the scanner's row has a cell for each column, and no value under an empty header. */
export function hasWidth(scanner: CsvScanner, { width, namedWidth }: Header): boolean {
  const { cellCount } = scanner;
  if (width === namedWidth) return cellCount === width;
  return cellCount >= namedWidth && cellCount <= width && scanner.isBlankFrom(namedWidth);
}
