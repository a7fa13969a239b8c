import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { rowSizeOf, sliceBatch, type Batch } from "../../batch/batch.js";
import { valueTypeOf } from "../../batch/types/value-type.js";
import type { BatchWriter, ByteTarget, Workspace } from "../../connect/format.js";
import { sqlText } from "../../connect/sql/quote.js";
import { ValueError } from "../../core/errors.js";
import { headerOf, type TableShape } from "../../core/table.js";
import { DuckError, Session } from "../duckdb/session.js";
import { TableLoader } from "../duckdb/table-loader.js";
import { createTable } from "../duckdb/types.js";
import { ParquetJoiner } from "./join.js";

const GROUP_ROWS = 122_880;
const GROUP_BYTES = 16 * 1024 * 1024;

/** How many row groups DuckDB may be writing while the next is loaded. */
const GROUPS_AHEAD = 2;

/**
 * Starts a Parquet file. DuckDB can only write one from a table, so each row group goes through a table into a file of
 * its own, and those are joined as they come. Memory then holds only a few groups.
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
  // Otherwise a group with no missing value in a column would declare it required, and store it in another way.
  await session.run("set global disabled_optimizers = 'statistics_propagation'");
  const fixedBytes = table.fields.reduce((sum, field) => sum + valueTypeOf(field).width, 0);
  const joiner = new ParquetJoiner(target);
  const joining: Array<Promise<void>> = [];
  let group: { own: Session; name: string; loader: TableLoader } | undefined;
  let [rows, bytes, groups] = [0, 0, 0];

  const begin = async (): Promise<NonNullable<typeof group>> => {
    const [own, name] = [await session.another(), `group${groups++}`];
    await own.run(createTable({ ...table, name }, headerOf));
    return { own, name, loader: await TableLoader.open(own, table, table.fields, [name]) };
  };

  const endGroup = async (): Promise<void> => {
    const { own, name, loader } = group ?? (await begin());
    [group, rows, bytes] = [undefined, 0, 0];
    await loader.close();
    const path = join(folder, `${name}.parquet`);
    const copied = own.run(`copy ${name} to ${sqlText(path)} (format parquet); drop table ${name}`);
    const joined = Promise.all([copied, joining.at(-1)]).then(async () => {
      await joiner.add(await readFile(path));
      await Promise.all([own.close(), rm(path)]);
    });
    joined.catch(() => {});
    if (joining.push(joined) > GROUPS_AHEAD) await joining.shift();
  };

  // A group ends at a row that the rows alone decide, so the file does not depend on how they were batched.
  const write = async (batch: Batch): Promise<void> => {
    for (let start = 0, end = 0; start < batch.length; start = end) {
      for (; end < batch.length && rows < GROUP_ROWS && bytes < GROUP_BYTES; rows++)
        bytes += fixedBytes + rowSizeOf(batch, end++);
      await (group ??= await begin()).loader.write(sliceBatch(batch, start, end));
      if (rows < GROUP_ROWS && bytes < GROUP_BYTES) return;
      await endGroup();
    }
  };
  const close = async (): Promise<void> => {
    if (rows > 0 || groups === 0) await endGroup();
    await joining.at(-1);
    await session.close();
    await joiner.close();
    await rm(folder, { recursive: true });
  };
  const plainly = (error: unknown): never => {
    throw error instanceof DuckError ? new ValueError(error.message) : error;
  };
  return { write: (batch) => write(batch).catch(plainly), close: () => close().catch(plainly) };
}
