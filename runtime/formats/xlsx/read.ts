import { didYouMean, list, PlaypenError, quote, type ValueError } from "../../errors.js";
import { fieldAt, type Field, type Table, type TableShape } from "../../table.js";
import { ColumnMatcher, HEADER_ROWS, HeaderSearch, type Placement } from "../columns.js";
import { wrongLength, type ByteSource, type ReadReport, type SourceRows, type Workspace } from "../format.js";
import { readRecords, type Block } from "../records.js";
import { localCopy } from "../spool.js";
import type { Value } from "../source-value.js";
import { plainValue } from "../value-cells.js";
import { Archive } from "./archive.js";
import { readBook, type Book, type Sheet } from "./book.js";
import type { XlsxReadOptions } from "./format.js";
import { columnLetters, columnOf, timeOfSerial } from "./notation.js";
import { SheetReader, type SheetRow } from "./sheet.js";

/** A number in a date field is a serial number that has lost its format if it is in this range: 1927 to 2173. */
const [FIRST_SERIAL, LAST_SERIAL] = [10_000, 99_999];

/** Where a table is in a workbook. */
interface Found {
  readonly sheet: Sheet;
  /** The number of the header's row, or 0 with no header. */
  readonly headerRow: number;
  readonly preamble: number;
  readonly headers: readonly string[];
  readonly placements: readonly Placement[];
}

/** Streams the rows of the sheet that holds a table's fields. */
export async function* readXlsx<Row extends object>(
  source: ByteSource,
  table: Table<Row>,
  options: XlsxReadOptions,
  report: ReadReport,
  workspace: Workspace,
): AsyncGenerator<SourceRows<Row>> {
  const archive = await Archive.open(await localCopy(source, workspace), source.name);
  try {
    const book = await readBook(archive);
    const found = await findTable(book, table, options);
    report.preamble(found.preamble);
    const describe = (row: number, column?: number): string =>
      `${source.name}, sheet ${found.sheet.name}, ${column === undefined ? "row " : `cell ${columnLetters(column)}`}${row}`;
    yield* readRecords(
      { ...found, blocks: blocksOf(source, book, found, table, options, report), describe },
      table,
      options,
      report,
    );
  } finally {
    archive.close();
  }
}

/** The sheets that `sheet=` leaves in question: the one of that name or number, or else the visible ones. */
export function sheetsInQuestion({ sheets, archive }: Book, wanted: string | undefined): readonly Sheet[] {
  if (wanted === undefined) return sheets.filter(({ isHidden }) => !isHidden);
  const sheet =
    sheets.find(({ name }) => name.trim().toLowerCase() === wanted.trim().toLowerCase()) ??
    sheets[Number(wanted) - 1];
  if (sheet !== undefined) return [sheet];
  const names = sheets.map(({ name }) => name);
  throw new PlaypenError(
    `${archive.name}: there is no sheet ${quote(wanted)}${didYouMean(wanted, names) || `; the sheets are ${list(names)}`}`,
  );
}

/** A row's cells as the headers that they would be. */
export function headersOf({ cells }: SheetRow): string[] {
  return Array.from(cells, (cell) => (cell === undefined ? "" : `${plainValue(cell) as string}`.trim()));
}

async function findTable(book: Book, table: TableShape, options: XlsxReadOptions): Promise<Found> {
  const search = new HeaderSearch(new ColumnMatcher(table, options.columns));
  const found: Found[] = [];
  for (const sheet of sheetsInQuestion(book, options.sheet)) {
    const byPosition = {
      headers: table.fields.map(({ name }) => name),
      placements: table.fields.map((_, column) => ({ column })),
    };
    const header = options.header
      ? await findHeader(book, sheet, search)
      : { sheet, headerRow: 0, preamble: 0, ...byPosition };
    if (header !== undefined) found.push(header);
  }
  if (found[0] === undefined) throw search.failure(book.archive.name);
  if (found.length === 1) return found[0];
  throw new PlaypenError(
    `${book.archive.name}: the sheets ${list(found.map(({ sheet }) => sheet.name))} could each be ${table.name}; choose one with sheet=`,
  );
}

async function findHeader(book: Book, sheet: Sheet, search: HeaderSearch): Promise<Found | undefined> {
  let preamble = 0;
  for await (const rows of new SheetReader(book, sheet).batches()) {
    for (const row of rows) {
      // A column with no header may lie beyond the last that has one.
      const named = headersOf(row);
      const headers = Array.from(
        { length: Math.max(named.length, ...rows.slice(0, HEADER_ROWS).map(({ cells }) => cells.length)) },
        (_, at) => named[at] ?? "",
      );
      const placements = search.offer(
        headers,
        `${book.archive.name}, sheet ${sheet.name}, row ${row.number}`,
      );
      if (placements !== undefined) return { sheet, headerRow: row.number, preamble, headers, placements };
      if (++preamble >= HEADER_ROWS) return undefined;
    }
  }
  return undefined;
}

async function* blocksOf(
  source: ByteSource,
  book: Book,
  found: Found,
  table: TableShape,
  options: XlsxReadOptions,
  report: ReadReport,
): AsyncGenerator<Block> {
  const reader = new SheetReader(book, found.sheet);
  const columnsOf = (picks: (field: Field) => boolean): Set<number> =>
    new Set(found.placements.filter((_, at) => picks(fieldAt(table, at))).map(({ column }) => column));
  const dateColumns = columnsOf(
    ({ type, format }) => type.startsWith("date") && (options.dateformat ?? format) === undefined,
  );
  // A plain 12.5 in a sheet is as doubtful as one in CSV, so it goes the way of text.
  const doubtful = columnsOf(({ format }) => format === "percent" && options.percent === undefined);
  const width = options.header ? Infinity : table.fields.length;
  let last = found.headerRow;
  for await (const batch of reader.batches(source.onUsed)) {
    const rows: SheetRow[] = [];
    for (const row of batch.filter(({ number }) => number > found.headerRow)) {
      if (!(row.number > last && row.number <= 2 ** 20))
        throw new PlaypenError(`${book.archive.name}: the workbook is damaged: its rows are out of order`);
      while (++last < row.number) {
        if (options.keep_empty) rows.push({ number: last, cells: [] });
        else report.skip();
      }
      rows.push(row);
    }
    yield {
      size: rows.length,
      place: (row) => rows[row]?.number ?? 0,
      value(row, column): Value {
        const value = rows[row]?.cells[column] ?? null;
        if (typeof value === "number" && doubtful.has(column)) return String(value);
        const isSerial =
          typeof value === "number" &&
          value >= FIRST_SERIAL &&
          value <= LAST_SERIAL &&
          dateColumns.has(column);
        return isSerial ? timeOfSerial(value, book.dateSystem) : value;
      },
      fault(at): ValueError | undefined {
        const row = rows[at] as SheetRow;
        return row.cells.length > width ? wrongLength(row.number, row.cells.length, width) : undefined;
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
    const [first = "", last = first] = range.split(":");
    const [top = 0, bottom = 0] = [first, last].map((reference) => Number(reference.replace(/^\D+/, "")));
    const isInData = top > headerRow && top < lastRow && bottom > top;
    if (isInData && used.some((column) => column >= columnOf(first) && column <= columnOf(last))) {
      throw new PlaypenError(
        `${archive.name}, sheet ${sheet.name}: the cells ${range} are merged, so only the first has the value; unmerge and fill them`,
      );
    }
  }
}
