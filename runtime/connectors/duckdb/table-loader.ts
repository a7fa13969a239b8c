import { DuckDBDataChunk, type DuckDBAppender } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import { sizeOf, splitBatch, type Batch, type Column } from "../../batch/batch.js";
import { viewOf } from "../../core/bytes.js";
import type { Field, TableShape } from "../../core/table.js";
import type { ValueType } from "../../core/types/type.js";
import { TYPES } from "../../core/types/types.js";
import type { Session } from "./session.js";
import { DUCK_TYPES, INLINE_TEXT } from "./types.js";

/** An appender would otherwise hold a hundred chunks, however large they are. */
const FLUSH_BYTES = 16 * 1024 * 1024;

/** Loads batches into a DuckDB table that has the `kept` fields, in their order. Each column goes over as a whole vector. */
export class TableLoader {
  private readonly kept: ReadonlyArray<{ index: number; type: ValueType }>;
  private readonly chunk: DuckDBDataChunk;
  private unflushed = 0;

  private constructor(
    private readonly session: Session,
    private readonly appender: DuckDBAppender,
    { fields }: TableShape,
    kept: readonly Field[],
  ) {
    const isKept = new Set(kept);
    this.kept = fields.flatMap((field, index) =>
      isKept.has(field) ? { index, type: TYPES[field.type] } : [],
    );
    this.chunk = DuckDBDataChunk.create(kept.map(({ type }) => DUCK_TYPES[type]));
  }

  /** Starts loading the table of the queue's own name, unless another is given. */
  static async open(
    session: Session,
    table: TableShape,
    kept: readonly Field[],
    [name, schema, catalog]: readonly (string | undefined)[] = [],
  ): Promise<TableLoader> {
    const appender = await session.use((connection) =>
      connection.createAppender(name ?? table.name, schema, catalog),
    );
    return new TableLoader(session, appender, table, kept);
  }

  write(batch: Batch): Promise<void> {
    const { chunk, appender } = this;
    return this.session.use(() => {
      for (const part of splitBatch(batch, duckdb.vector_size(), () => FLUSH_BYTES)) {
        chunk.reset();
        duckdb.data_chunk_set_size(chunk.chunk, part.length);
        for (const [at, { index, type }] of this.kept.entries())
          fillVector(duckdb.data_chunk_get_vector(chunk.chunk, at), type, part.columns[index] as Column);
        appender.appendDataChunk(chunk);
        if ((this.unflushed += sizeOf(part)) < FLUSH_BYTES) continue;
        appender.flushSync();
        this.unflushed = 0;
      }
    });
  }

  close(): Promise<void> {
    return this.session.use(() => this.appender.closeSync());
  }
}

function fillVector(vector: duckdb.Vector, { kind, width }: ValueType, column: Column): void {
  const { valid, data, offsets } = column;
  copyTo(vector, width === 0 ? slotsOf(column, kind === "text") : data);
  if (valid.includes(0)) {
    const bits = new Uint8Array(Math.ceil(valid.length / 64) * 8);
    for (let row = 0; row < valid.length; row++)
      bits[row >> 3] = (bits[row >> 3] as number) | ((valid[row] as number) << (row & 7));
    duckdb.vector_ensure_validity_writable(vector);
    duckdb.copy_data_to_vector_validity(vector, 0, bits.buffer, 0, bits.length);
  }
  for (let row = 0; kind === "text" && row < valid.length; row++) {
    const [start, end] = [offsets[row] as number, offsets[row + 1] as number];
    if (end - start > INLINE_TEXT)
      duckdb.vector_assign_string_element_len(vector, row, data.subarray(start, end));
  }
  if (kind !== "list" || data.length === 0) return;
  duckdb.list_vector_reserve(vector, data.length / 8);
  duckdb.list_vector_set_size(vector, data.length / 8);
  copyTo(duckdb.list_vector_get_child(vector), data);
}

/** Each row's sixteen bytes: a short text after its length, or where a list starts and how long it is. */
function slotsOf({ valid, data, offsets }: Column, isText: boolean): Uint8Array {
  const slots = new Uint8Array(valid.length * 16);
  const view = viewOf(slots);
  for (let row = 0; row < valid.length; row++) {
    const start = offsets[row] as number;
    const length = (offsets[row + 1] as number) - start;
    if (!isText) {
      view.setUint32(row * 16, start / 8, true);
      view.setUint32(row * 16 + 8, length / 8, true);
    } else if (length <= INLINE_TEXT) {
      slots[row * 16] = length;
      for (let at = 0; at < length; at++) slots[row * 16 + 4 + at] = data[start + at] as number;
    }
  }
  return slots;
}

function copyTo(vector: duckdb.Vector, { buffer, byteOffset, length }: Uint8Array): void {
  duckdb.copy_data_to_vector(vector, 0, buffer as ArrayBuffer, byteOffset, length);
}
