import { DuckDBDataChunk, type DuckDBAppender } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import type { CellWriter } from "../formats/cells.js";
import type { FieldType, Table } from "../table.js";
import { epochDays, epochMicros, type IsoDate, type IsoDateTime } from "../values/calendar.js";
import { wellFormed } from "../wire/byte-writer.js";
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

/** Loads a queue's rows into a DuckDB table that has its fields, in its order. */
export class TableLoader {
  private readonly cells: ChunkCells;

  private constructor(
    private readonly session: Session,
    private readonly appender: DuckDBAppender,
    private readonly table: Table,
  ) {
    this.cells = new ChunkCells(table);
  }

  /** Starts loading the table of the queue's own name, unless another is given. */
  static async open(
    session: Session,
    table: Table,
    [name, schema, catalog]: readonly (string | undefined)[] = [],
  ): Promise<TableLoader> {
    return new TableLoader(
      session,
      await session.use((connection) => connection.createAppender(name ?? table.name, schema, catalog)),
      table,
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
  private readonly columns: Column[];
  private readonly chunk: DuckDBDataChunk;
  private row = 0;
  private field = 0;

  constructor({ fields }: Table) {
    this.columns = fields.map(({ type }) => new Column(WIDTHS[type]));
    this.chunk = DuckDBDataChunk.create(fields.map(({ type }) => DUCK_TYPES[type]));
  }

  num(value: number | null): void {
    if (value === null) this.missing();
    else this.next().view.setFloat64(this.row * 8, value, true);
  }

  int(value: bigint | null): void {
    if (value === null) this.missing();
    else this.next().view.setBigInt64(this.row * 8, value, true);
  }

  bool(value: boolean | null): void {
    if (value === null) this.missing();
    else this.next().bytes[this.row] = value ? 1 : 0;
  }

  date(value: IsoDate | null): void {
    if (value === null) this.missing();
    else this.next().view.setInt32(this.row * 4, epochDays(value), true);
  }

  datetime(value: IsoDateTime | null): void {
    this.int(value === null ? null : epochMicros(value));
  }

  char(value: string | null): void {
    if (value === null) return this.missing();
    const { bytes, longTexts } = this.next();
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
    if (value === null) return this.missing();
    const { view, elements } = this.next();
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
    for (const [at, column] of this.columns.entries())
      column.moveTo(duckdb.data_chunk_get_vector(chunk.chunk, at), row);
    appender.appendDataChunk(chunk);
    this.row = 0;
  }

  private next(): Column {
    return this.columns[this.field++] as Column;
  }

  private missing(): void {
    const column = this.next();
    column.validity[this.row >> 3] = (column.validity[this.row >> 3] as number) & ~(1 << (this.row & 7));
    column.hasMissing = true;
  }
}
