import type { DuckDBDataChunk, DuckDBResult, DuckDBType } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import type { Cells } from "../../connect/values/cells.js";
import type { Value } from "../../connect/values/source-value.js";
import type { Session } from "./session.js";
import { columnReader } from "./values.js";
import { fillColumn } from "./vectors.js";

/** Streams a query's result. An error late in it is thrown like any other. */
export async function* resultBlocks(session: Session, result: DuckDBResult): AsyncGenerator<Cells> {
  const types = result.columnTypes();
  const fetch = (): Promise<DuckDBDataChunk | null> => session.use(() => result.fetchChunk());
  for (let rowsBefore = 0, next = fetch(); ;) {
    const chunk = await next;
    if (chunk === null || chunk.rowCount === 0) return;
    // DuckDB works on the next chunk while this one is used.
    (next = fetch()).catch(() => {});
    const readers: Array<((row: number) => Value) | undefined> = [];
    const first = rowsBefore + 1;
    rowsBefore += chunk.rowCount;
    yield {
      size: chunk.rowCount,
      place: (row) => first + row,
      fill: (column, builder, other) =>
        fillColumn(
          duckdb.data_chunk_get_vector(chunk.chunk, column),
          types[column] as DuckDBType,
          chunk.rowCount,
          builder,
          other,
        ),
      value: (row, column) =>
        (readers[column] ??= columnReader(chunk, column, types[column] as DuckDBType))(row),
    };
  }
}
