import type { Context, Endpoint, Sink, Source, Store } from "./connector.js";
import { parseTableName } from "./database/names.js";
import { openDatabase } from "./database/open.js";
import type { TransactionPlan } from "./database/transaction.js";
import { dialectsOf, type Direction } from "./dialects.js";
import { databaseNamed, storeOf } from "./lookup.js";
import { refuseUnknown } from "./options.js";
import type { Plan, Recovery } from "./staging/change.js";

/** Finds what an `in` statement reads. */
export async function openSource(endpoint: Endpoint): Promise<Source> {
  const store = checkedStore("in", endpoint);
  if (store !== undefined) return store.openSource(endpoint);
  const name = parseTableName(endpoint.path);
  return (await import("./database/source.js")).openTableSource(
    await openDatabase(endpoint, name),
    name,
    endpoint,
  );
}

/** Opens what an `out` statement writes. Nothing there changes yet. */
export async function openSink(endpoint: Endpoint): Promise<Sink> {
  const store = checkedStore("out", endpoint);
  if (store !== undefined) return store.openSink(endpoint);
  const name = parseTableName(endpoint.path);
  return (await import("./database/sink.js")).TableSink.open(
    await openDatabase(endpoint, name),
    name,
    endpoint,
  );
}

/** Finds a change again, from the journal of a run that has stopped. */
export async function recover(plan: Plan, run: Context): Promise<Recovery> {
  const store = run.connectors.find(({ name }) => name === plan.kind);
  if (store?.kind === "store") return store.recover(plan, run);
  return (await import("./database/recover.js")).recoverTransaction(plan as TransactionPlan, run);
}

/** Checks a statement's options, and gives its store unless it names a database. */
function checkedStore(
  direction: Direction,
  { path, options, run: { connectors } }: Endpoint,
): Store | undefined {
  for (const { title, schemas } of dialectsOf(
    connectors,
    direction,
    path.text.replaceAll("*", "_"),
    options.db,
  ))
    refuseUnknown(options, schemas, title);
  return databaseNamed(connectors, options.db) ? undefined : storeOf(connectors, path.text);
}
