import { BATCH_ROWS, DeferredColumn, type Column } from "../../batch/batch.js";
import { copyBytes } from "../../batch/buffers.js";
import type { ColumnBuilder } from "../../batch/column-builder.js";
import { CHAR } from "../../batch/types/char.js";
import type { Marks, ValueType } from "../../batch/types/type.js";
import { PlaypenError, ValueError } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import {
  rowPlace,
  rowTooLong,
  rowTooWide,
  wrongLength,
  type Block,
  type BlockDecoder,
  type ReadContext,
} from "../format.js";
import type { FooterHint } from "../frame/footer.js";
import { RepeatedHeader } from "../frame/header.js";
import { MAX_ROW_BYTES } from "../limits.js";
import type { TextOptions } from "../options.js";
import { gridRows, type Cells } from "../values/cells.js";
import { pushList } from "../values/plain.js";
import { rawRowsMaker } from "../values/raw-rows.js";
import { cutBlocks, delimitedRows } from "./blocks.js";
import { HeaderSieve } from "./header-sieve.js";
import { hasWidth, type CsvLayout } from "./layout.js";
import { CsvScanner, ESCAPED, EXACT, QUOTED } from "./scanner.js";
import { noteOrigin, type ScannedRows } from "./verbatim.js";
import { BOM, type Window } from "./window.js";

const QUOTE = 0x22;
const MOST_IDLE_GRIDS = 16;

/** A grid is larger than a small file, so files of one shape use the same one in turn. */
const idleGrids = new Map<string, Grid>();

/** All that it takes to read the blocks of some delimited text. */
export interface DelimitedPlan {
  /** What messages call the source. */
  readonly name: string;
  /** Whether they name a row by its number, rather than by its line and cell. */
  readonly countsRows: boolean;
  readonly layout: CsvLayout;
  readonly trim: boolean;
  readonly keepsEmptyRows: boolean;
  readonly options: TextOptions;
}

/** Cuts a window on delimited text into blocks, for the connector whose decoder is `delimitedDecoder`. */
export function delimitedBlocks(
  connector: string,
  window: Window,
  plan: DelimitedPlan,
  context: ReadContext,
): AsyncGenerator<Block> {
  const wholeRows = delimitedRows(plan.layout, plan.trim, plan.countsRows);
  return cutBlocks(window, { connector, plan }, wholeRows, context, (first) =>
    rowTooLong(placeIn(plan, first)),
  );
}

/** Cuts those blocks into cells. */
export function delimitedDecoder(plan: DelimitedPlan, table: TableShape): BlockDecoder {
  const describe = (place: number, column?: number): string => placeIn(plan, place, column);
  const rawRowsOf = rawRowsMaker({ ...plan.layout, describe }, table, plan.options, plan.layout.forms);
  const { delimiter, headers, width } = plan.layout;
  const shape = JSON.stringify([delimiter, headers, width, plan.trim]);
  return function* (block) {
    const grid = idleGrids.get(shape) ?? new Grid(plan);
    idleGrids.delete(shape);
    for (grid.load(plan, block); grid.next();) yield rawRowsOf(grid);
    idleGrids.set(shape, grid);
    if (idleGrids.size > MOST_IDLE_GRIDS) idleGrids.delete(idleGrids.keys().next().value ?? "");
  };
}

function placeIn({ name, countsRows }: DelimitedPlan, place: number, column?: number): string {
  return countsRows
    ? rowPlace(name, place)
    : `${name}:${place}${column === undefined ? "" : `:${column + 1}`}`;
}

/** The next few rows of a block, as the scanner has found their cells. */
class Grid implements Cells, ScannedRows {
  readonly isText = true;
  size = 0;
  skipped = 0;
  bytes = 0;
  hint: FooterHint | undefined;
  readonly scanner: CsvScanner;
  readonly width: number;
  columns = new Map<Column, number>();

  private readonly repeated: RepeatedHeader;
  private readonly sieve: HeaderSieve;
  private readonly room: number;
  private readonly places = new Float64Array(BATCH_ROWS);
  /** Where each row starts and ends. */
  private readonly bounds = new Int32Array(2 * BATCH_ROWS);
  private readonly faults = new Map<number, PlaypenError>();
  private number = 0;
  /** Whether the block has a byte order mark anywhere. */
  private hasMark = false;

  constructor(private plan: DelimitedPlan) {
    const { delimiter, headers, width } = plan.layout;
    this.room = width * (gridRows(width) - 1);
    this.scanner = new CsvScanner(delimiter.charCodeAt(0), plan.trim, this.room + width);
    this.repeated = new RepeatedHeader(headers);
    this.sieve = new HeaderSieve(headers);
    this.width = width;
  }

  load(plan: DelimitedPlan, { bytes, first, hint }: Block): void {
    this.scanner.load(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), first, true);
    [this.plan, this.number, this.hint] = [plan, first - 1, hint];
    this.hasMark = this.scanner.bytes.includes(BOM);
  }

  /** Moves on, and says whether the block had more. */
  next(): boolean {
    const { scanner, plan, width, places, bounds } = this;
    const start = scanner.next;
    let row = (this.skipped = 0);
    this.faults.clear();
    // A map that is cleared would keep its later entries alive until a full collection.
    this.columns = new Map();
    while ((scanner.first = row * width) <= this.room && scanner.scan()) {
      this.number = plan.countsRows ? this.number + 1 : scanner.line;
      const isBlank = scanner.fault === undefined && scanner.isBlankFrom(0);
      if (isBlank && !plan.keepsEmptyRows) {
        this.skipped++;
        continue;
      }
      const fault = isBlank ? undefined : this.problem();
      if (fault !== undefined) this.faults.set(row, fault);
      if (isBlank || fault !== undefined)
        for (const cells of [scanner.starts, scanner.ends, scanner.kinds])
          cells.fill(0, row * width, (row + 1) * width);
      places[row] = this.number;
      bounds[2 * row] = scanner.rowStart;
      bounds[2 * row++ + 1] = scanner.next;
    }
    this.bytes = scanner.next - start;
    return (this.size = row) + this.skipped > 0;
  }

  place(row: number): number {
    return this.places[row] as number;
  }

  value(row: number, column: number): string | null {
    const at = row * this.width + column;
    return this.scanner.isBlankAt(at) ? null : this.scanner.textAt(at);
  }

  fill(column: number, builder: ColumnBuilder, other: (row: number) => void, marks: Marks): boolean {
    const { type, valid, view } = builder;
    if (type.width === 0)
      return type.kind === "text" ? this.fillText(column, builder) : this.fillLists(column, builder, other);
    const { bytes, starts, ends, kinds } = this.scanner;
    const { size, width } = this;
    const { parse } = type;
    for (let row = 0, at = column; row < size; row++, at += width) {
      const start = starts[at] as number;
      const end = ends[at] as number;
      if (start === end) continue;
      const parsed = parse(bytes, start, end, view, row, marks);
      if (typeof parsed === "boolean") kinds[at] = (kinds[at] as number) & ~EXACT;
      if (parsed === false) other(row);
      else valid[row] = 1;
    }
    return true;
  }

  filled(place: number, column: Column, { kind }: ValueType): void {
    // Text that starts with a byte order mark has to be quoted.
    if (kind !== "list" && !(kind === "text" && this.hasMark)) noteOrigin(this, column, place);
  }

  defer(place: number, read: () => Column): Column {
    const { columns } = this;
    const column = new DeferredColumn(() => {
      if (this.columns !== columns) throw new TypeError("a column was read after its block had gone");
      return read();
    });
    this.filled(place, column, CHAR);
    return column;
  }

  fault(row: number): PlaypenError | undefined {
    return this.faults.size === 0 ? undefined : this.faults.get(row);
  }

  raw(row: number): string {
    return this.scanner.raw(this.bounds[2 * row], this.bounds[2 * row + 1]);
  }

  private fillLists(column: number, builder: ColumnBuilder, other: (row: number) => void): true {
    const { bytes, starts, ends } = this.scanner;
    for (let row = 0, at = column; row < this.size; row++, at += this.width) {
      if (starts[at] === ends[at]) builder.pushMissing();
      else if (!pushList(builder, bytes, starts[at] as number, ends[at] as number)) other(row);
    }
    return true;
  }

  private fillText(column: number, builder: ColumnBuilder): true {
    const { bytes, view, starts, ends, kinds } = this.scanner;
    const { size, width } = this;
    let total = 0;
    for (let at = column; at < size * width; at += width)
      total += (ends[at] as number) - (starts[at] as number);
    builder.reserve(total);
    const { valid, offsets, data, view: out } = builder;
    for (let row = 0, at = column, to = 0; row < size; at += width) {
      let from = starts[at] as number;
      const end = ends[at] as number;
      const kind = kinds[at] as number;
      valid[row] = from < end ? 1 : kind & QUOTED;
      if ((kind & ESCAPED) === 0) to = copyBytes(view, from, end, out, to);
      else while (from < end) from += (data[to++] = bytes[from] as number) === QUOTE ? 2 : 1;
      offsets[++row] = to;
    }
    return true;
  }

  /** What is wrong with the scanner's row as a whole, if anything is. */
  private problem(): PlaypenError | undefined {
    const { scanner, plan } = this;
    const { layout } = plan;
    const isLong = scanner.next - scanner.rowStart > MAX_ROW_BYTES;
    const fits = hasWidth(scanner, layout);
    if (scanner.fault === undefined && !isLong && fits && !this.sieve.mayBeHeader(scanner)) return undefined;
    const { fault, line, nextLine, cellCount } = scanner;
    const place = placeIn(plan, this.number);
    if (isLong) return rowTooLong(place);
    if (fault === "too-wide") return rowTooWide(place);
    if (fault === "open-quote")
      return new PlaypenError(`${place}: a quote opens in this row and never closes`);
    if (fault === "stray-quote") {
      const message = 'a quoted cell goes on after its closing quote; write a quote inside one as ""';
      // A quote that spans lines may have swallowed good rows, so this is more than one bad row.
      return nextLine > line + 1 ? new PlaypenError(`${place}: ${message}`) : new ValueError(message);
    }
    if (!fits)
      return wrongLength(line, cellCount, cellCount === layout.width ? layout.namedWidth : layout.width);
    const isName = this.repeated.isName(scanner.text(layout.headers.findLastIndex(Boolean)));
    return isName ? this.repeated.problem(scanner.texts(), place) : undefined;
  }
}
