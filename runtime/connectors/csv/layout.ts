import { ColumnMatcher } from "../../connect/columns.js";
import { checkTitles, HeaderSearch } from "../../connect/frame/header.js";
import type { GridRow } from "../../connect/frame/looks.js";
import { sample, sampleForms, type CsvLayout, type Header } from "../../connect/text/layout.js";
import { CsvScanner } from "../../connect/text/scanner.js";
import type { TextWindow } from "../../connect/text/window.js";
import { count, PlaypenError } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { gridRow, OpeningRows, skipLines } from "./opening.js";
import type { CsvReadOptions } from "./options.js";

/** How many rows show what a row of data looks like. */
const TYPICAL_ROWS = 30;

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
