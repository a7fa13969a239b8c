import { dirname } from "node:path";
import { DuckDBTypeId } from "@duckdb/node-api";
import { ColumnMatcher } from "../../connect/columns.js";
import { sourceColumn } from "../../connect/database/names.js";
import { localCopy } from "../../connect/files/spool.js";
import {
  rowPlace,
  type ByteSource,
  type FileQuery,
  type Piece,
  type ReadContext,
  type SourceColumn,
  type Workspace,
} from "../../connect/format.js";
import type { TextOptions } from "../../connect/options.js";
import { sqlText } from "../../connect/sql/quote.js";
import { PlaypenError, quote } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { asField, relationRows } from "../duckdb/query-rows.js";
import { DuckError, Session } from "../duckdb/session.js";
import { columnOf } from "../duckdb/types.js";
import { describeParquet, type ParquetColumn } from "./columns.js";

/** Streams the rows of a Parquet file. */
export function readParquet(
  source: ByteSource,
  table: TableShape,
  options: TextOptions,
  context: ReadContext,
  workspace: Workspace,
): AsyncGenerator<Piece> {
  const place = (row: number): string => rowPlace(source.name, row);
  return withParquet(source, workspace, async function* (session, { sql }, columns) {
    const headers = columns.map(({ header }) => header);
    const select = (at: number): string => {
      const column = checked(columns[at] as ParquetColumn, source);
      if (column.unit !== undefined) context.foundUnit?.(column.header, column.unit);
      return column.sql;
    };
    const counted = await session.use((connection) =>
      connection.runAndReadAll(`select count(*) from ${sql}`),
    );
    const total = Number(counted.getRows()[0]?.[0]);
    for await (const rows of relationRows(
      session,
      { sql, headers, select, name: source.name, place },
      table,
      options,
    )) {
      source.onUsed?.(rows.cells.place(rows.cells.size - 1) / total);
      yield rows;
    }
  });
}

/** Lists the columns of a Parquet file. */
export async function parquetColumns(source: ByteSource, workspace: Workspace): Promise<SourceColumn[]> {
  const columns: SourceColumn[] = [];
  const described = withParquet(source, workspace, (_session, _file, all) => all);
  for await (const { header, type, unit, isSingle } of described)
    if (type.typeId !== DuckDBTypeId.STRUCT)
      columns.push({ ...sourceColumn(columnOf(header, type.toString(), true)), unit, isSingle });
  return columns;
}

/** The query of a Parquet file whose columns have the types of a table's fields. */
export async function parquetQuery(
  source: ByteSource,
  table: TableShape,
  options: TextOptions,
  workspace: Workspace,
): Promise<FileQuery | undefined> {
  const queries = withParquet(source, workspace, function* (_session, { sql, folders }, columns) {
    const headers = columns.map(({ header }) => header);
    const placements = new ColumnMatcher(table, options.columns).require(headers, source.name);
    const selected = table.fields.map((field, at) => {
      const { column = 0, spread } = placements[at] ?? {};
      const own = checked(columns[column] as ParquetColumn, source);
      return spread === undefined ? asField(own.sql, own.type, field) : undefined;
    });
    if (options.na === undefined && selected.every(Boolean))
      yield { sql: `select ${selected.join(", ")} from ${sql}`, folders };
  });
  for await (const query of queries) return query;
  return undefined;
}

async function* withParquet<Item>(
  source: ByteSource,
  workspace: Workspace,
  use: (
    session: Session,
    file: FileQuery,
    columns: readonly ParquetColumn[],
  ) => AsyncIterable<Item> | Iterable<Item>,
): AsyncGenerator<Item> {
  const path = await localCopy(source, workspace);
  // DuckDB takes any path for a pattern, and folders such as year=2025 for columns.
  const pattern = path.replaceAll(/[*?[]/g, "[$&]");
  const folders = [dirname(path), dirname(pattern)];
  const session = await Session.openIn(workspace, { allowedFolders: folders });
  try {
    const sql = `read_parquet(${sqlText(pattern)}, hive_partitioning = false)`;
    yield* use(session, { sql, folders }, await describeParquet(session, sql, pattern));
  } catch (error) {
    if (!(error instanceof DuckError)) throw error;
    throw new PlaypenError(
      `${source.name}: cannot read it as Parquet: ${error.message.replaceAll(path, source.name)}`,
    );
  } finally {
    await session.close();
  }
}

function checked(column: ParquetColumn, source: ByteSource): ParquetColumn {
  if (column.problem === undefined) return column;
  throw new PlaypenError(`${source.name}: the column ${quote(column.header)} ${column.problem}`);
}
