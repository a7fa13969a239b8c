import { DuckDBDataChunk, type DuckDBAppender } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import { sizeOf, splitBatch, type Batch, type Column } from "../../batch/batch.js";
import type { Field, TableShape } from "../../core/table.js";
import type { Session } from "./session.js";
import { duckTypeOf } from "./types.js";
import { fillVector } from "./vectors.js";

/** An appender would otherwise hold a hundred chunks, however large they are. */
const FLUSH_BYTES = 16 * 1024 * 1024;

/** Loads batches into a DuckDB table that has the `kept` fields, in their order. Each column goes over as a whole vector. */
export class TableLoader {
  private readonly kept: ReadonlyArray<{ index: number; field: Field }>;
  private readonly chunk: DuckDBDataChunk;
  private unflushed = 0;

  private constructor(
    private readonly session: Session,
    private readonly appender: DuckDBAppender,
    { fields }: TableShape,
    kept: readonly Field[],
  ) {
    const isKept = new Set(kept);
    this.kept = fields.flatMap((field, index) => (isKept.has(field) ? { index, field } : []));
    this.chunk = DuckDBDataChunk.create(kept.map(duckTypeOf));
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
        for (const [at, { index, field }] of this.kept.entries())
          fillVector(duckdb.data_chunk_get_vector(chunk.chunk, at), field, part.columns[index] as Column);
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
