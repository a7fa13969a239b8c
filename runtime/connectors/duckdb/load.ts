import { DuckDBDataChunk, type DuckDBAppender } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import type { CellWriter } from "../../connect/values/cells.js";
import { wellFormed } from "../../core/bytes.js";
import { epochDays, epochMicros, type IsoDate, type IsoDateTime } from "../../core/calendar.js";
import type { Decoder, Field, FieldType, TableShape } from "../../core/table.js";
import type { Session } from "./session.js";
import { DUCK_TYPES, INLINE_TEXT } from "./types.js";

const CHUNK_ROWS = duckdb.vector_size();

/** The bytes that one value takes in a DuckDB vector. */
const WIDTHS: Readonly<Record<FieldType, number>> = {
  bool: 1,
  date: 4,
  num: 8,
  int: 8,
  datetime: 8,
  char: 16,
  array: 16,
};

/** Loads a queue's rows into a DuckDB table that has the `kept` fields, in their order. */
export class TableLoader {
  private readonly cells: ChunkCells;

  private constructor(
    private readonly session: Session,
    private readonly appender: DuckDBAppender,
    private readonly table: Decoder,
    kept: readonly Field[],
  ) {
    this.cells = new ChunkCells(table, kept);
  }

  /** Starts loading the table of the queue's own name, unless another is given. */
  static async open(
    session: Session,
    table: Decoder,
    kept: readonly Field[],
    [name, schema, catalog]: readonly (string | undefined)[] = [],
  ): Promise<TableLoader> {
    return new TableLoader(
      session,
      await session.use((connection) => connection.createAppender(name ?? table.name, schema, catalog)),
      table,
      kept,
    );
  }

  write(rows: readonly object[]): Promise<void> {
    const { cells, table, appender } = this;
    return this.session.use(() => {
      for (const row of rows) {
        table.write(row, cells);
        if (cells.endRow()) cells.appendTo(appender);
      }
    });
  }

  close(): Promise<void> {
    return this.session.use(() => {
      this.cells.appendTo(this.appender);
      this.appender.closeSync();
    });
  }
}

/** One field's values, laid out as DuckDB lays out a vector, so that they go over in one copy. */
class Column {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly view: DataView;
  readonly validity = new Uint8Array(CHUNK_ROWS / 8).fill(0xff);
  /** Text that does not fit in its slot, by row. */
  readonly longTexts: Array<[number, string]> = [];
  /** The elements of all the arrays, end to end. */
  readonly elements: number[] = [];
  hasMissing = false;

  constructor(private readonly width: number) {
    this.bytes = new Uint8Array(CHUNK_ROWS * width);
    this.view = new DataView(this.bytes.buffer);
  }

  moveTo(vector: duckdb.Vector, rows: number): void {
    duckdb.copy_data_to_vector(vector, 0, this.bytes.buffer, 0, rows * this.width);
    if (this.hasMissing) {
      duckdb.vector_ensure_validity_writable(vector);
      duckdb.copy_data_to_vector_validity(vector, 0, this.validity.buffer, 0, this.validity.length);
    }
    for (const [row, text] of this.longTexts) duckdb.vector_assign_string_element(vector, row, text);
    if (this.elements.length > 0) {
      const { buffer, length } = Float64Array.from(this.elements);
      duckdb.list_vector_reserve(vector, length);
      duckdb.list_vector_set_size(vector, length);
      duckdb.copy_data_to_vector(duckdb.list_vector_get_child(vector), 0, buffer, 0, buffer.byteLength);
    }
    this.bytes.fill(0);
    this.validity.fill(0xff);
    this.longTexts.length = this.elements.length = 0;
    this.hasMissing = false;
  }
}

/** Gathers rows into the columns of one DuckDB chunk. */
class ChunkCells implements CellWriter {
  /** For each field, its column, unless it is left out. */
  private readonly columns: Array<Column | undefined>;
  private readonly chunk: DuckDBDataChunk;
  private row = 0;
  private field = 0;

  constructor({ fields }: TableShape, kept: readonly Field[]) {
    const isKept = new Set(kept);
    this.columns = fields.map((field) => (isKept.has(field) ? new Column(WIDTHS[field.type]) : undefined));
    this.chunk = DuckDBDataChunk.create(kept.map(({ type }) => DUCK_TYPES[type]));
  }

  num(value: number | null): void {
    this.next(value)?.view.setFloat64(this.row * 8, value as number, true);
  }

  int(value: bigint | null): void {
    this.next(value)?.view.setBigInt64(this.row * 8, value as bigint, true);
  }

  bool(value: boolean | null): void {
    this.next(value)?.view.setUint8(this.row, value ? 1 : 0);
  }

  date(value: IsoDate | null): void {
    this.next(value)?.view.setInt32(this.row * 4, epochDays(value as IsoDate), true);
  }

  datetime(value: IsoDateTime | null): void {
    this.next(value)?.view.setBigInt64(this.row * 8, epochMicros(value as IsoDateTime), true);
  }

  char(value: string | null): void {
    const column = this.next(value);
    if (column === undefined || value === null) return;
    const { bytes, longTexts } = column;
    const { length } = value;
    const slot = this.row * 16;
    let seen = length > INLINE_TEXT ? 0xff : 0;
    for (let at = 0; at < length && seen < 0x80; at++) {
      const code = value.charCodeAt(at);
      seen |= code;
      bytes[slot + 4 + at] = code;
    }
    if (seen < 0x80) bytes[slot] = length;
    else longTexts.push([this.row, wellFormed(value)]);
  }

  array(value: readonly number[] | null): void {
    const column = this.next(value);
    if (column === undefined || value === null) return;
    const { view, elements } = column;
    view.setUint32(this.row * 16, elements.length, true);
    view.setUint32(this.row * 16 + 8, value.length, true);
    for (const element of value) elements.push(element);
  }

  /** Ends a row, and says whether the chunk is full. */
  endRow(): boolean {
    this.field = 0;
    return ++this.row === CHUNK_ROWS;
  }

  appendTo(appender: DuckDBAppender): void {
    const { chunk, row } = this;
    if (row === 0) return;
    chunk.reset();
    duckdb.data_chunk_set_size(chunk.chunk, row);
    for (const [at, column] of this.columns.filter((each) => each !== undefined).entries())
      column.moveTo(duckdb.data_chunk_get_vector(chunk.chunk, at), row);
    appender.appendDataChunk(chunk);
    this.row = 0;
  }

  /** Moves to the next field. Gives its column, unless that is left out or the value is missing. */
  private next(value: unknown): Column | undefined {
    const column = this.columns[this.field++];
    if (value !== null || column === undefined) return column;
    column.validity[this.row >> 3] = (column.validity[this.row >> 3] as number) & ~(1 << (this.row & 7));
    column.hasMissing = true;
    return undefined;
  }
}
