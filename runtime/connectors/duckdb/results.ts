import type { DuckDBResult, DuckDBType } from "@duckdb/node-api";
import type { Cells } from "../../connect/values/cells.js";
import type { Value } from "../../connect/values/source-value.js";
import type { Session } from "./session.js";
import { columnReader, fillColumn } from "./values.js";

/** Streams a query's result. An error late in it is thrown like any other. */
export async function* resultBlocks(session: Session, result: DuckDBResult): AsyncGenerator<Cells> {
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
      fill: (column, builder, other) =>
        fillColumn(chunk, column, types[column] as DuckDBType, builder, other),
      value: (row, column) =>
        (readers[column] ??= columnReader(chunk, column, types[column] as DuckDBType))(row),
    };
  }
}
