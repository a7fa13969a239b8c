import { dirname } from "node:path";
import { relationRows } from "../../duckdb/query-rows.js";
import { DuckError, Session } from "../../duckdb/session.js";
import { sqlText } from "../../sql/quote.js";
import { PlaypenError } from "../../errors.js";
import type { Table } from "../../table.js";
import type { ByteSource, ReadReport, SourceRows, Workspace } from "../format.js";
import type { TextOptions } from "../options.js";
import { localCopy } from "../spool.js";
import { parquetReader } from "./format.js";

/** Streams the rows of a Parquet file. */
export async function* readParquet<Row extends object>(
  source: ByteSource,
  table: Table<Row>,
  options: TextOptions,
  report: ReadReport,
  workspace: Workspace,
): AsyncGenerator<SourceRows<Row>> {
  const path = await localCopy(source, workspace);
  // DuckDB takes any path for a pattern, and folders such as year=2025 for columns.
  const pattern = path.replaceAll(/[*?[]/g, "[$&]");
  const session = await Session.openIn(workspace, { allowedFolders: [dirname(path), dirname(pattern)] });
  const sql = `read_parquet(${sqlText(pattern)}, hive_partitioning = false)`;
  try {
    yield* relationRows(
      session,
      { sql, name: source.name, place: (row) => parquetReader.place(source.name, row) },
      table,
      options,
      report,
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
