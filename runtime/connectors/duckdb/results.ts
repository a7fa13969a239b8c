import type { DuckDBResult } from "@duckdb/node-api";
import type { Block } from "../../connect/values/records.js";
import type { Value } from "../../connect/values/source-value.js";
import type { Session } from "./session.js";
import { columnReader } from "./values.js";

/** Streams a query's result. An error late in it is thrown like any other. */
export async function* resultBlocks(session: Session, result: DuckDBResult): AsyncGenerator<Block> {
  const types = result.columnTypes();
  for (let rowsBefore = 0; ;) {
    const chunk = await session.use(() => result.fetchChunk());
    if (chunk === null || chunk.rowCount === 0) return;
    const readers: Array<((row: number) => Value) | undefined> = [];
    const first = rowsBefore + 1;
    rowsBefore += chunk.rowCount;
    yield {
      size: chunk.rowCount,
      place: (row) => first + row,
      value: (row, column) =>
        (readers[column] ??= columnReader(chunk, column, types[column] as (typeof types)[number]))(row),
    };
  }
}
