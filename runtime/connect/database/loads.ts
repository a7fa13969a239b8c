import { inStep } from "../errors.js";
import type { Connection, DbTable } from "./database.js";
import { parentsFirst, refuseActions } from "./foreign-keys.js";
import type { ReadyLoad, TableTarget } from "./target.js";

/** One output's rows, waiting for their transaction's other outputs. */
export interface PendingLoad {
  /** The step that its errors are blamed on. */
  readonly node: string | undefined;
  readonly table: TableTarget;
  readonly load: ReadyLoad;
  /** How many rows it has deleted. */
  removed?: number;
}

/** Deletes what each load replaces, children first, and then inserts, parents first. */
export async function loadTogether(connection: Connection, loads: readonly PendingLoad[]): Promise<void> {
  const emptied = loads.filter(({ load }) => load.replaces === "all").map(({ load }) => load.target.sql);
  const tables = [];
  for (const pending of loads) {
    const { target, replaces } = pending.load;
    const keys = replaces === "none" && loads.length === 1 ? [] : await connection.foreignKeysTo(target);
    tables.push({ pending, sql: target.sql, keys, loading: connection.load(pending.load) });
  }
  const ordered = parentsFirst(tables);
  for (const { pending, sql, keys, loading } of ordered.toReversed()) {
    if (pending.load.replaces === "none") continue;
    const risky = keys.filter(({ child, action }) => action !== undefined && !emptied.includes(child));
    const removing = loading.remove(async (doomed) => {
      if (risky.length > 0) await connection.holdReferences(sql);
      await refuseActions(connection, pending.table.name, { sql, keys: risky }, doomed);
    });
    pending.removed = await blaming(pending, removing);
  }
  for (const { pending, loading } of ordered) await blaming(pending, loading.insert());
}

/** Before a run starts: throws if emptying a table would change one that is not among the `replaced`. */
export async function checkEmptying(
  connection: Connection,
  name: string,
  table: DbTable,
  replaced: readonly string[],
): Promise<void> {
  const keys = (await connection.foreignKeysTo(table)).filter(
    ({ child, action }) => action !== undefined && !replaced.includes(child),
  );
  // Only a transaction's wait for a lock has an end.
  if (keys.length > 0) await connection.begin();
  await refuseActions(connection, name, { sql: table.sql, keys }, undefined);
}

function blaming<Result>({ node }: PendingLoad, work: Promise<Result>): Promise<Result> {
  return work.catch((error: unknown) => Promise.reject(node === undefined ? error : inStep(node, error)));
}
