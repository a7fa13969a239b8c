import { PlaypenError, ValueError } from "../../errors.js";
import { MAX_ROW_BYTES } from "../../limits.js";
import type { Table } from "../../table.js";
import {
  badRow,
  rowTooLong,
  rowTooWide,
  wrongLength,
  type ByteSource,
  type FormatReader,
  type ReadReport,
  type SourceRows,
} from "../format.js";
import { TextValues } from "../text-values.js";
import { TextWindow } from "../text-window.js";
import { CsvCells } from "./cells.js";
import { hasWidth, settleLayout, type CsvLayout } from "./layout.js";
import { csvReadOptions, type CsvReadOptions } from "./options.js";
import { BARE, CsvScanner } from "./scanner.js";

const BATCH_ROWS = 1024;

/** Reads CSV and its relatives. */
export const csvReader: FormatReader<typeof csvReadOptions> = {
  options: csvReadOptions,
  place: (name, line) => `${name}:${line}`,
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
    report.preamble(layout.preamble);
    const parser = new CsvRows(source.name, table, layout, options, report);
    const { scanner } = parser;
    for (;;) {
      scanner.load(window.bytes, window.line, window.isLast);
      for (let batch = parser.next(); batch.rows.length > 0; batch = parser.next()) yield batch;
      if (window.isLast) return;
      window.drop(scanner.next, scanner.nextLine);
      if (window.bytes.length > MAX_ROW_BYTES) throw rowTooLong(`${source.name}:${window.line}`);
      await window.grow();
    }
  } finally {
    await window.close();
  }
}

/** Turns the rows that its scanner finds into a table's rows. */
class CsvRows<Row extends object> {
  readonly scanner: CsvScanner;
  private readonly cells: CsvCells;

  constructor(
    private readonly name: string,
    private readonly table: Table<Row>,
    private readonly layout: CsvLayout,
    private readonly options: CsvReadOptions,
    private readonly report: ReadReport,
  ) {
    this.scanner = new CsvScanner(layout.delimiter.charCodeAt(0), options.trim);
    this.cells = new CsvCells(
      table,
      this.scanner,
      layout.placements,
      new TextValues(table, options, layout.forms),
    );
  }

  /** The next few rows, or none when the scanner needs more bytes. */
  next(): SourceRows<Row> {
    const { scanner, table, cells, layout } = this;
    const rows: Row[] = [];
    const places: number[] = [];
    while (rows.length < BATCH_ROWS && scanner.scan()) {
      if (scanner.next - scanner.rowStart > MAX_ROW_BYTES) throw rowTooLong(`${this.name}:${scanner.line}`);
      try {
        if (scanner.fault !== undefined) this.refuseFault();
        if (scanner.isBlankFrom(0)) {
          if (!this.keepsBlankRow()) continue;
        } else if (!hasWidth(scanner, layout)) {
          const expected = scanner.cellCount === layout.width ? layout.namedWidth : layout.width;
          throw wrongLength(scanner.line, scanner.cellCount, expected);
        }
        rows.push(table.read(cells));
        places.push(scanner.line);
      } catch (error) {
        const problem = badRow(error, table, (index) => this.place(index));
        this.report.reject(problem, scanner.line, () => scanner.raw());
      }
    }
    return { rows, places };
  }

  private keepsBlankRow(): boolean {
    if (!this.options.keep_empty) {
      this.report.skip();
      return false;
    }
    this.scanner.starts.fill(0, 0, this.layout.width);
    this.scanner.ends.fill(0, 0, this.layout.width);
    this.scanner.kinds.fill(BARE, 0, this.layout.width);
    return true;
  }

  private refuseFault(): never {
    const { fault, line, nextLine } = this.scanner;
    if (fault === "too-wide") throw rowTooWide(`${this.name}:${line}`);
    const message =
      fault === "open-quote"
        ? "a quote opens in this row and never closes"
        : 'a quoted cell goes on after its closing quote; write a quote inside one as ""';
    // A quote that spans lines may have swallowed good rows, so this is more than one bad row.
    if (fault === "open-quote" || nextLine > line + 1) throw new PlaypenError(`${this.place()}: ${message}`);
    throw new ValueError(message);
  }

  private place(index?: number): string {
    const column = index === undefined ? undefined : this.layout.placements[index]?.column;
    return `${this.name}:${this.scanner.line}${column === undefined ? "" : `:${column + 1}`}`;
  }
}
