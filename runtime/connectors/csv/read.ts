import type { Placement } from "../../connect/columns.js";
import { CsvCells } from "../../connect/delimited/cells.js";
import { HeaderSieve } from "../../connect/delimited/header-sieve.js";
import { BARE, CsvScanner } from "../../connect/delimited/scanner.js";
import { PlaypenError, ValueError } from "../../connect/errors.js";
import { TextWindow, type Window } from "../../connect/files/text-window.js";
import {
  badRow,
  rowTooLong,
  rowTooWide,
  wrongLength,
  type ByteSource,
  type FormatReader,
  type ReadReport,
  type SourceRows,
} from "../../connect/format.js";
import { withHint, type FooterHint } from "../../connect/frame/footer.js";
import { RepeatedHeader } from "../../connect/frame/header.js";
import { keepsEmptyRows, reportFrame } from "../../connect/frame/options.js";
import { BATCH_ROWS, MAX_ROW_BYTES } from "../../connect/limits.js";
import type { TextOptions } from "../../connect/options.js";
import { TextValues } from "../../connect/values/text-values.js";
import type { Table } from "../../core/table.js";
import type { CsvBlock } from "./blocks.js";
import { CsvBody } from "./body.js";
import { csvColumns } from "./columns.js";
import { hasWidth, sampleForms, settleLayout, type CsvLayout } from "./layout.js";
import { csvReadOptions, type CsvReadOptions } from "./options.js";

/** Reads CSV and its relatives. */
export const csvReader: FormatReader<typeof csvReadOptions> = {
  options: csvReadOptions,
  place: (name, line) => `${name}:${line}`,
  columns: csvColumns,
  read: readCsv,
};

async function* readCsv<Row extends object>(
  source: ByteSource,
  table: Table<Row>,
  options: CsvReadOptions,
  report: ReadReport,
): AsyncGenerator<SourceRows<Row>> {
  const window = new TextWindow(source, options.encoding);
  try {
    const layout = await settleLayout(source.name, window, table, options);
    reportFrame(layout, options, report);
    yield* CsvRows.ofFile(source.name, table, layout, options, report).read(
      await CsvBody.open(source, window, layout, options),
    );
  } finally {
    await window.close();
  }
}

/** CSV that a database writes: no header, nothing to trim, and every line a row. */
export interface Dump {
  readonly placements: readonly Placement[];
  readonly width: number;
  /** For each column, whether it has a number type. */
  readonly isNumber: readonly boolean[];
  place(row: number): string;
}

/** Reads a database's own CSV. */
export async function* readDump<Row extends object>(
  source: ByteSource,
  table: Table<Row>,
  dump: Dump,
  options: TextOptions,
  report: ReadReport,
): AsyncGenerator<SourceRows<Row>> {
  const window = new TextWindow(source, "utf-8", false);
  try {
    const header = {
      delimiter: ",",
      headers: [],
      width: dump.width,
      namedWidth: dump.width,
      placements: dump.placements,
      preamble: 0,
    };
    const forms = (await sampleForms(window, table, header)).map((form, at) => ({
      ...form,
      isNative: dump.isNumber[dump.placements[at]?.column ?? -1] ?? false,
    }));
    const layout = { ...header, forms };
    const exact = { ...options, header: false, trim: false, keep_empty: true };
    yield* new CsvRows(table, layout, exact, report, {
      countsRows: true,
      place: (row) => dump.place(row),
    }).read(window);
  } finally {
    await window.close();
  }
}

/** How a source's rows are numbered, by line or by row, and named in messages. */
interface Numbering {
  readonly countsRows: boolean;
  place(number: number, column?: number): string;
}

/** Turns the rows that its scanner finds into a table's rows. */
export class CsvRows<Row extends object> {
  private readonly scanner: CsvScanner;
  private readonly cells: CsvCells;
  private readonly repeated: RepeatedHeader;
  private readonly sieve: HeaderSieve;
  private number = 0;
  private hint: FooterHint | undefined;

  constructor(
    private readonly table: Table<Row>,
    private readonly layout: CsvLayout,
    private readonly options: CsvReadOptions,
    private readonly report: ReadReport,
    private readonly numbering: Numbering,
  ) {
    this.scanner = new CsvScanner(layout.delimiter.charCodeAt(0), options.trim);
    this.cells = new CsvCells(
      table,
      this.scanner,
      layout.placements,
      new TextValues(table, options, layout.forms),
    );
    this.repeated = new RepeatedHeader(layout.headers);
    this.sieve = new HeaderSieve(layout.headers);
  }

  /** Rows of a file, which are named by their line and cell. */
  static ofFile<Row extends object>(
    name: string,
    table: Table<Row>,
    layout: CsvLayout,
    options: CsvReadOptions,
    report: ReadReport,
  ): CsvRows<Row> {
    const place = (line: number, column?: number): string =>
      `${name}:${line}${column === undefined ? "" : `:${column + 1}`}`;
    return new CsvRows(table, layout, options, report, { countsRows: false, place });
  }

  /** Reads a block. Unless it is `whole` rows, the last may be left for later. */
  *readBlock({ bytes, line, hint }: CsvBlock, whole = true): Generator<SourceRows<Row>> {
    this.hint = hint;
    this.scanner.load(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), line, whole);
    for (let batch = this.next(); batch.rows.length > 0; batch = this.next()) yield batch;
  }

  async *read(window: Window): AsyncGenerator<SourceRows<Row>> {
    const { scanner, numbering } = this;
    for (;;) {
      for (const batch of this.readBlock(window, window.isLast)) {
        window.noteUsed(scanner.next);
        yield batch;
      }
      if (window.isLast) return;
      window.drop(scanner.next, scanner.nextLine);
      if (window.isOverfull)
        throw rowTooLong(numbering.place(numbering.countsRows ? this.number + 1 : window.line));
      await window.grow();
    }
  }

  /** The next few rows, or none when the scanner needs more bytes. */
  private next(): SourceRows<Row> {
    const { scanner, table, cells, layout, sieve } = this;
    const rows: Row[] = [];
    const places: number[] = [];
    while (rows.length < BATCH_ROWS && scanner.scan()) {
      this.number = this.numbering.countsRows ? this.number + 1 : scanner.line;
      if (scanner.next - scanner.rowStart > MAX_ROW_BYTES) throw rowTooLong(this.place());
      try {
        if (scanner.fault !== undefined) this.refuseFault();
        if (scanner.isBlankFrom(0)) {
          if (!this.keepsBlankRow()) continue;
        } else if (!hasWidth(scanner, layout)) {
          const expected = scanner.cellCount === layout.width ? layout.namedWidth : layout.width;
          throw wrongLength(scanner.line, scanner.cellCount, expected);
        } else if (sieve.mayBeHeader(scanner)) {
          this.refuseHeader();
        }
        rows.push(table.read(cells));
        places.push(this.number);
      } catch (error) {
        const problem = withHint(
          badRow(error, table, (index) => this.place(index)),
          this.number,
          this.hint,
        );
        this.report.reject(problem, this.number, () => scanner.raw());
      }
    }
    return { rows, places };
  }

  private keepsBlankRow(): boolean {
    if (!keepsEmptyRows(this.options, this.layout.width)) {
      this.report.skip();
      return false;
    }
    this.scanner.starts.fill(0, 0, this.layout.width);
    this.scanner.ends.fill(0, 0, this.layout.width);
    this.scanner.kinds.fill(BARE, 0, this.layout.width);
    return true;
  }

  private refuseHeader(): void {
    const { scanner, repeated } = this;
    if (!repeated.isName(scanner.text(this.layout.headers.findLastIndex(Boolean)))) return;
    const problem = repeated.problem(scanner.texts(), this.place());
    if (problem !== undefined) throw problem;
  }

  private refuseFault(): never {
    const { fault, line, nextLine } = this.scanner;
    if (fault === "too-wide") throw rowTooWide(this.place());
    const message =
      fault === "open-quote"
        ? "a quote opens in this row and never closes"
        : 'a quoted cell goes on after its closing quote; write a quote inside one as ""';
    // A quote that spans lines may have swallowed good rows, so this is more than one bad row.
    if (fault === "open-quote" || nextLine > line + 1) throw new PlaypenError(`${this.place()}: ${message}`);
    throw new ValueError(message);
  }

  private place(index?: number): string {
    return this.numbering.place(this.number, this.layout.placements[index ?? -1]?.column);
  }
}
