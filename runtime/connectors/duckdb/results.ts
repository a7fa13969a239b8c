import type { DuckDBDataChunk, DuckDBResult, DuckDBType } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import type { Batch } from "../../batch/batch.js";
import type { Cells } from "../../connect/values/cells.js";
import { readRecords } from "../../connect/values/records.js";
import type { Value } from "../../connect/values/source-value.js";
import { PlaypenError } from "../../core/errors.js";
import type { Field } from "../../core/table.js";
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

/** Streams a query of ours, whose columns have the types of some fields. */
export async function* queryBatches(
  session: Session,
  sql: string,
  fields: readonly Field[],
): AsyncGenerator<Batch> {
  const result = await session.use((connection) => connection.stream(sql));
  const records = {
    headers: [],
    placements: fields.map((_, column) => ({ column })),
    blocks: resultBlocks(session, result),
    describe: () => "DuckDB's result",
  };
  for await (const rows of readRecords(records, { name: "result", fields }, { truncate: false })) {
    const { batch, bad } = rows.decode();
    if (bad[0] !== undefined) throw new PlaypenError(bad[0].reason);
    yield { ...batch, places: undefined };
  }
}
