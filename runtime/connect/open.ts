import type { Context, Endpoint, Sink, Source, Store } from "./connector.js";
import { parseTableName } from "./database/names.js";
import { openDatabase } from "./database/open.js";
import type { TransactionPlan } from "./database/transaction.js";
import { dialectsOf, type Direction } from "./dialects.js";
import { AbsentError } from "./errors.js";
import { isPattern } from "./files/pattern.js";
import { databaseNamed, storeOf } from "./lookup.js";
import { joinFiles, tableOfFiles } from "./many-files.js";
import { inputOptions, parseOptions, refuseUnknown } from "./options.js";
import type { Plan, Recovery } from "./staging/change.js";

/** Finds what an `in` statement reads. */
export async function openSource(endpoint: Endpoint): Promise<Source> {
  try {
    return await findSource(endpoint);
  } catch (error) {
    if (!(error instanceof AbsentError && parseOptions(inputOptions, endpoint.options).optional)) throw error;
    return joinFiles(endpoint.path.shown, [], undefined);
  }
}

async function findSource(endpoint: Endpoint): Promise<Source> {
  const store = checkedStore("in", endpoint);
  if (store !== undefined) return openFiles(store, endpoint);
  const name = parseTableName(endpoint.path);
  return (await import("./database/source.js")).openTableSource(
    await openDatabase(endpoint, name),
    name,
    endpoint,
  );
}

async function openFiles(store: Store, whole: Endpoint): Promise<Source> {
  const {
    path,
    options: { filename },
  } = whole;
  const endpoint = { ...whole, table: tableOfFiles(whole.table, filename) };
  const found = isPattern(path.text) ? await store.findSources(endpoint) : undefined;
  if (found?.length === 0) throw new AbsentError(`no file matches ${path.shown}`);
  if (found !== undefined) return joinFiles(path.shown, found, filename);
  const source = await store.openSource(endpoint);
  const only = {
    name: source.name.replace(/.*\//, ""),
    shown: source.name,
    size: source.progress?.size || 0,
    version: source.version,
    open: () => source,
  };
  return filename === undefined ? source : joinFiles(source.name, [only], filename);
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
  // A pattern with an open ending may match files of any format.
  const dialects = dialectsOf(connectors, direction, path.text.replaceAll(/\*(?!$)/g, "_"), options.db);
  refuseUnknown(
    options,
    dialects.flatMap(({ schemas }) => schemas),
    dialects.length === 1 ? (dialects[0]?.title ?? "") : `an ${direction}put`,
  );
  return databaseNamed(connectors, options.db) ? undefined : storeOf(connectors, path.text);
}
