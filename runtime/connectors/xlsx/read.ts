import { ColumnMatcher, type Placement } from "../../connect/columns.js";
import { localCopy } from "../../connect/files/spool.js";
import {
  wrongLength,
  type ByteSource,
  type Piece,
  type ReadContext,
  type Workspace,
} from "../../connect/format.js";
import { checkFooter, TAIL_ROWS, type FooterHint } from "../../connect/frame/footer.js";
import { checkTitles, HeaderSearch, RepeatedHeader } from "../../connect/frame/header.js";
import type { GridRow } from "../../connect/frame/looks.js";
import { keepsEmptyRows, reportFrame } from "../../connect/frame/options.js";
import type { Cells } from "../../connect/values/cells.js";
import { readRecords } from "../../connect/values/records.js";
import type { Value } from "../../connect/values/source-value.js";
import { list, PlaypenError } from "../../core/errors.js";
import { fieldAt, type Field, type TableShape } from "../../core/table.js";
import { Archive } from "./archive.js";
import { readBook, type Book, type Sheet } from "./book.js";
import { rangeOf, timeOfSerial } from "./notation.js";
import { gridRow, openingRows, placeIn, sheetsInQuestion } from "./opening.js";
import type { XlsxReadOptions } from "./options.js";
import { ErrorValue, SheetReader, type SheetRow } from "./sheet.js";

/** A number in a date field is a serial number that has lost its format if it is in this range: 1927 to 2173. */
const [FIRST_SERIAL, LAST_SERIAL] = [10_000, 99_999];

/** Where a table is in a workbook. */
interface Found {
  readonly sheet: Sheet;
  /** The number of the last row above the data. */
  readonly headerRow: number;
  readonly preamble: number;
  readonly headers: readonly string[];
  readonly placements: readonly Placement[];
}

/** Streams the rows of the sheet that holds a table's fields. */
export async function* readXlsx(
  source: ByteSource,
  table: TableShape,
  options: XlsxReadOptions,
  context: ReadContext,
  workspace: Workspace,
): AsyncGenerator<Piece> {
  const archive = await Archive.open(await localCopy(source, workspace), source.name);
  try {
    const book = await readBook(archive);
    const found = await findTable(book, table, options);
    reportFrame(found, options, context);
    const describe = placeIn(book, found.sheet);
    yield* readRecords(
      { ...found, blocks: blocksOf(source, book, found, table, options), describe },
      table,
      options,
    );
  } finally {
    archive.close();
  }
}

async function findTable(book: Book, table: TableShape, options: XlsxReadOptions): Promise<Found> {
  const search = new HeaderSearch(new ColumnMatcher(table, options.columns));
  const found: Found[] = [];
  for (const sheet of sheetsInQuestion(book, options.sheet)) {
    const header = await findHeader(book, sheet, table, options, search);
    if (header !== undefined) found.push(header);
  }
  if (found[0] === undefined) throw search.failure(book.archive.name);
  if (found.length === 1) return found[0];
  throw new PlaypenError(
    `${book.archive.name}: the sheets ${list(found.map(({ sheet }) => sheet.name))} could each be ${table.name}; choose one with sheet=`,
  );
}

async function findHeader(
  book: Book,
  sheet: Sheet,
  table: TableShape,
  options: XlsxReadOptions,
  search: HeaderSearch,
): Promise<Found | undefined> {
  const { rows, skipped } = await openingRows(book, sheet, options.skip);
  if (options.header === false) {
    const [headers, placements] = [
      table.fields.map(({ name }) => name),
      table.fields.map((_, column) => ({ column })),
    ];
    return { sheet, headerRow: options.skip ?? 0, preamble: skipped, headers, placements };
  }
  const placeOf = placeIn(book, sheet);
  for (const [at, header] of rows.entries()) {
    const placements = search.offer(header.cells, placeOf(header.line));
    if (placements === undefined) continue;
    const units = rows.slice(at + 1, at + 1 + (options.units ?? 0));
    checkTitles(
      { above: rows.slice(0, at), header, units, below: rows.slice(at + 1 + units.length), placements },
      table,
      placeOf,
    );
    return {
      sheet,
      headerRow: (units.at(-1) ?? header).line,
      preamble: skipped + at + units.length,
      headers: header.cells,
      placements,
    };
  }
  return undefined;
}

/** The rows between the header and the footer. The last ones wait until they have been looked at together. */
async function* dataRows(
  book: Book,
  reader: SheetReader,
  { sheet, headerRow, headers }: Found,
  { footer }: XlsxReadOptions,
  onUsed: ByteSource["onUsed"],
): AsyncGenerator<{ rows: SheetRow[]; hint?: FooterHint | undefined }> {
  const below = (rows: SheetRow[]): SheetRow[] => rows.filter(({ number }) => number > headerRow);
  const asTexts = (rows: SheetRow[]): GridRow[] => rows.map((row) => gridRow(row, headers.length));
  async function* again(): AsyncGenerator<GridRow[]> {
    for await (const batch of new SheetReader(book, sheet).batches()) yield asTexts(below(batch));
  }
  let held: SheetRow[] = [];
  for await (const batch of reader.batches(onUsed)) {
    held = held.concat(below(batch));
    yield { rows: held.splice(0, held.length - TAIL_ROWS - (footer ?? 0)) };
  }
  const left = asTexts(held.splice(Math.max(0, held.length - (footer ?? 0))));
  const tail = {
    rows: asTexts(held),
    footer: left,
    width: headers.length,
    placeOf: placeIn(book, sheet),
    again,
  };
  yield { rows: held, hint: await checkFooter(tail, footer) };
}

async function* blocksOf(
  source: ByteSource,
  book: Book,
  found: Found,
  table: TableShape,
  options: XlsxReadOptions,
): AsyncGenerator<Cells> {
  const reader = new SheetReader(book, found.sheet);
  const columnsOf = (picks: (field: Field) => boolean): Set<number> =>
    new Set(found.placements.filter((_, at) => picks(fieldAt(table, at))).map(({ column }) => column));
  const dateColumns = columnsOf(
    ({ type, format }) => type.startsWith("date") && (options.dateformat ?? format) === undefined,
  );
  // A plain 12.5 in a sheet is as doubtful as one in CSV, so it goes the way of text.
  const doubtful = columnsOf(({ format }) => format === "percent" && options.percent === undefined);
  const width = options.header === false ? table.fields.length : Infinity;
  const repeated = new RepeatedHeader(options.header === false ? [] : found.headers);
  const keepsEmpty = keepsEmptyRows(options, found.headers.length);
  let last = found.headerRow;
  for await (const { rows: filled, hint } of dataRows(book, reader, found, options, source.onUsed)) {
    const rows: SheetRow[] = [];
    let skipped = 0;
    for (const row of filled) {
      if (!(row.number > last && row.number <= 2 ** 20))
        throw new PlaypenError(`${book.archive.name}: the workbook is damaged: its rows are out of order`);
      while (++last < row.number) {
        if (keepsEmpty) rows.push({ number: last, cells: [], isSetApart: false });
        else skipped++;
      }
      rows.push(row);
    }
    yield {
      size: rows.length,
      skipped,
      hint,
      place: (row) => rows[row]?.number ?? 0,
      value(row, column): Value {
        const value = rows[row]?.cells[column] ?? null;
        if (typeof value !== "number")
          return value instanceof ErrorValue && options.na?.includes(value.code) ? null : value;
        if (doubtful.has(column)) return String(value);
        const isSerial = value >= FIRST_SERIAL && value <= LAST_SERIAL && dateColumns.has(column);
        return isSerial ? timeOfSerial(value, book.dateSystem) : value;
      },
      fault(at): PlaypenError | undefined {
        const row = rows[at] as SheetRow;
        if (row.cells.length > width) return wrongLength(row.number, row.cells.length, width);
        const first = row.cells.find((cell) => cell !== undefined);
        if (typeof first !== "string" || !repeated.isName(first)) return undefined;
        return repeated.problem(gridRow(row, 0).cells, placeIn(book, found.sheet)(row.number));
      },
    };
  }
  refuseMerged(book, found, reader.merged, last);
}

/** A merged cell shows its value in all its rows, but holds it only in the first. */
function refuseMerged(
  { archive }: Book,
  { sheet, headerRow, placements }: Found,
  ranges: readonly string[],
  lastRow: number,
): void {
  const used = placements.flatMap(({ column, spread }) => spread ?? [column]);
  for (const range of ranges) {
    const { top, bottom, left, right } = rangeOf(range);
    const isInData = top > headerRow && top < lastRow && bottom > top;
    if (isInData && used.some((column) => column >= left && column <= right)) {
      throw new PlaypenError(
        `${archive.name}, sheet ${sheet.name}: the cells ${range} are merged, so only the first has the value; unmerge and fill them`,
      );
    }
  }
}
