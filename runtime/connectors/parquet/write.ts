import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { rowSizeOf, sliceBatch, type Batch } from "../../batch/batch.js";
import { pour } from "../../connect/files/spool.js";
import type { BatchWriter, ByteTarget, Workspace } from "../../connect/format.js";
import { sqlName, sqlText } from "../../connect/sql/quote.js";
import { ValueError } from "../../core/errors.js";
import { headerOf, type TableShape } from "../../core/table.js";
import { TYPES } from "../../core/types/types.js";
import { DuckError, Session } from "../duckdb/session.js";
import { TableLoader } from "../duckdb/table-loader.js";
import { createTable } from "../duckdb/types.js";

const GROUP_ROWS = 122_880;
const GROUP_BYTES = 16 * 1024 * 1024;

/**
 * Starts a Parquet file. DuckDB can only write one from a table, so each row group goes through the
 * table into a file of its own, and those are joined at the end. Memory then holds one group.
 */
export async function openParquet(
  target: ByteTarget,
  table: TableShape,
  workspace: Workspace,
): Promise<BatchWriter> {
  const folder = workspace.newPath("parquet");
  await mkdir(folder);
  const session = await Session.openIn(workspace, {
    allowedFolders: [folder],
    spillFolder: join(folder, "spill"),
  });
  const fixedBytes = table.fields.reduce((sum, { type }) => sum + TYPES[type].width, 0);
  const groups: string[] = [];
  let loader: TableLoader | undefined;
  let [rows, bytes, fewestRows] = [0, 0, GROUP_ROWS];

  const load = async (): Promise<TableLoader> => {
    if (loader === undefined) await session.run(createTable(table, headerOf));
    return (loader ??= await TableLoader.open(session, table, table.fields));
  };
  const endGroup = async (): Promise<void> => {
    await (await load()).close();
    const path = join(folder, `${groups.length}.parquet`);
    await session.run(
      `copy ${sqlName(table.name)} to ${sqlText(path)} (format parquet); drop table ${sqlName(table.name)}`,
    );
    groups.push(path);
    [loader, rows, bytes] = [undefined, 0, 0];
  };
  // A group ends at a row that the rows alone decide, so the file does not depend on how they were batched.
  const write = async (batch: Batch): Promise<void> => {
    for (let start = 0, end = 0; start < batch.length; start = end) {
      for (; end < batch.length && rows < GROUP_ROWS && bytes < GROUP_BYTES; rows++)
        bytes += fixedBytes + rowSizeOf(batch, end++);
      await (await load()).write(sliceBatch(batch, start, end));
      if (rows < GROUP_ROWS && bytes < GROUP_BYTES) return;
      fewestRows = Math.min(fewestRows, rows);
      await endGroup();
    }
  };
  const close = async (): Promise<void> => {
    if (rows > 0 || groups.length === 0) await endGroup();
    const whole = groups.length === 1 ? groups.join() : join(folder, "whole.parquet");
    if (groups.length > 1) {
      const parts = groups.map((path) => sqlText(path.replaceAll(/[*?[]/g, "[$&]"))).join(", ");
      await session.run(
        `copy (from read_parquet([${parts}], hive_partitioning = false)) to ${sqlText(whole)} (format parquet, row_group_size ${fewestRows})`,
      );
    }
    await session.close();
    await pour(whole, target);
    await rm(folder, { recursive: true });
  };
  const plainly = (error: unknown): never => {
    throw error instanceof DuckError ? new ValueError(error.message) : error;
  };
  return { write: (batch) => write(batch).catch(plainly), close: () => close().catch(plainly) };
}
