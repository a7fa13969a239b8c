import { dirname } from "node:path";
import { relationRows } from "../../duckdb/query-rows.js";
import { DuckError, Session } from "../../duckdb/session.js";
import { sqlText } from "../../sql/quote.js";
import { columnOf } from "../../duckdb/types.js";
import { sourceColumn } from "../../stores/database/names.js";
import { PlaypenError } from "../../errors.js";
import type { Table } from "../../table.js";
import type { ByteSource, ReadReport, SourceColumn, SourceRows, Workspace } from "../format.js";
import type { TextOptions } from "../options.js";
import { localCopy } from "../spool.js";
import { parquetReader } from "./format.js";

/** Streams the rows of a Parquet file. */
export function readParquet<Row extends object>(
  source: ByteSource,
  table: Table<Row>,
  options: TextOptions,
  report: ReadReport,
  workspace: Workspace,
): AsyncGenerator<SourceRows<Row>> {
  const place = (row: number): string => parquetReader.place(source.name, row);
  return withParquet(source, workspace, async function* (session, sql, headers) {
    const counted = await session.use((connection) =>
      connection.runAndReadAll(`select count(*) from ${sql}`),
    );
    const total = Number(counted.getRows()[0]?.[0]);
    for await (const batch of relationRows(
      session,
      { sql, headers, name: source.name, place },
      table,
      options,
      report,
    )) {
      source.onUsed?.((batch.places.at(-1) ?? 0) / total);
      yield batch;
    }
  });
}

/** Lists the columns of a Parquet file. */
export async function parquetColumns(source: ByteSource, workspace: Workspace): Promise<SourceColumn[]> {
  const columns: SourceColumn[] = [];
  const described = withParquet(source, workspace, async function* (session, sql, headers) {
    const reader = await session.use((connection) => connection.runAndReadAll(`describe from ${sql}`));
    yield* reader.getRows().map(([, type], at) => columnOf(headers[at] ?? "", String(type), true));
  });
  for await (const column of described) columns.push(sourceColumn(column));
  return columns;
}

async function* withParquet<Item>(
  source: ByteSource,
  workspace: Workspace,
  use: (session: Session, sql: string, headers: readonly string[]) => AsyncIterable<Item>,
): AsyncGenerator<Item> {
  const path = await localCopy(source, workspace);
  // DuckDB takes any path for a pattern, and folders such as year=2025 for columns.
  const pattern = path.replaceAll(/[*?[]/g, "[$&]");
  const session = await Session.openIn(workspace, { allowedFolders: [dirname(path), dirname(pattern)] });
  try {
    yield* use(
      session,
      `read_parquet(${sqlText(pattern)}, hive_partitioning = false)`,
      await storedNames(session, pattern),
    );
  } catch (error) {
    if (!(error instanceof DuckError)) throw error;
    throw new PlaypenError(
      `${source.name}: cannot read it as Parquet: ${error.message.replaceAll(path, source.name)}`,
    );
  } finally {
    await session.close();
  }
}

/** The names of the top-level columns. The schema lists the root, and then each column before its parts. */
async function storedNames(session: Session, pattern: string): Promise<string[]> {
  const reader = await session.use((connection) =>
    connection.runAndReadAll(`select name, num_children from parquet_schema(${sqlText(pattern)})`),
  );
  const names: string[] = [];
  let partsLeft = 0;
  for (const [name, children] of reader.getRows().slice(1)) {
    if (partsLeft === 0) names.push(String(name));
    else partsLeft--;
    partsLeft += Number(children ?? 0);
  }
  return names;
}
