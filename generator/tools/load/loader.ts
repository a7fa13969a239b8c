import { basename } from "node:path";
import { digestOf, PlaypenError, sha256, type Reading } from "../../../runtime/entries/basics.js";
import {
  connectIn,
  hasRows,
  localBytes,
  Outputs,
  targetOf,
  Transaction,
  type Connection,
  type DbTable,
  type Run,
  type TableName,
} from "../../../runtime/entries/data.js";
import { allWordsOf, stemOf, wordsOf } from "../../compiler/emit/names.js";
import { infer, type InferredColumn } from "../infer/infer.js";
import { opener, type OpenSource } from "../infer/probe.js";
import { adapt } from "./columns.js";
import type { Destination } from "./destination.js";
import type { LoadFile } from "./files.js";
import { fill } from "./fill.js";
import { LoadedRows, recoverTies } from "./history.js";
import { INDEX, isOwnTable, LOAD, LoadRecord, type PastLoad } from "./meta.js";
import { placeColumns, type Tie } from "./ties.js";

/** What to do with a table that exists. */
export type LoadMode = "append" | "replace";

/** What may be done to the tables that exist. */
export interface LoadPolicy {
  readonly mode?: LoadMode | undefined;
  /** What to do with the rows of the last file of the same name. */
  readonly onChange?: LoadMode | undefined;
  readonly widenToText?: boolean | undefined;
}

/** How a load went. There are no `rows` if the table already held the file. */
export interface Loaded {
  readonly table: string;
  readonly rows?: number;
  readonly notes: readonly string[];
}

type OnProgress = (doing: string, reading: Reading) => void;

/** A table as it is before a file is loaded. */
interface Before {
  readonly connection: Connection;
  readonly name: TableName;
  readonly existing: DbTable | undefined;
  /** The loads whose rows stay. */
  readonly loads: readonly PastLoad[];
  readonly ties: readonly Tie[];
}

/** Loads files into tables, each in a transaction of its own. */
export class Loader {
  private readonly record: LoadRecord;
  private readonly transaction: Transaction;
  /** The hashes of the files that this command has given each table. */
  private readonly given = new Map<string, string[]>();

  private constructor(
    private readonly run: Run,
    private readonly destination: Destination,
    private readonly policy: LoadPolicy,
  ) {
    this.record = new LoadRecord(destination);
    this.transaction = Transaction.of(run, destination.database);
  }

  static async open(run: Run, destination: Destination, policy: LoadPolicy): Promise<Loader> {
    const loader = new Loader(run, destination, policy);
    // This connection keeps a DuckDB file open from one file's transaction to the next.
    const connection = await connectIn(run, destination.database, "write");
    await connection.begin();
    await loader.record.create(connection);
    await connection.commit();
    return loader;
  }

  async load(file: LoadFile, onProgress: OnProgress): Promise<Loaded> {
    if (file.problem !== undefined) throw new PlaypenError(file.problem);
    const { run, record, transaction } = this;
    const bytes = localBytes(file.path, file.shown);
    const hash = (await digestOf(bytes)).sha256;
    try {
      const table = await this.tableOf(file);
      const [name, key] = [{ schema: this.destination.schema, table }, table.toLowerCase()];
      await new Outputs(run).settleEarlier([targetOf(this.destination.database, name)]);
      // With --table, the files after the first add to what that one has made or replaced.
      const given = this.given.get(key);
      const mode = given ? "append" : this.policy.mode;
      const connection = await transaction.join();
      await connection.lock(name);
      const existing = await connection.findTable(name);
      if (existing !== undefined && mode === undefined)
        throw new PlaypenError(`the table ${table} exists; add --mode append or --mode replace`);
      const past = existing ? await record.of(connection, key) : { loads: [], ties: [] };
      const keepsRows = existing !== undefined && mode !== "replace" && (await hasRows(connection, existing));
      let loaded: Loaded = { table, notes: [] };
      if (!keepsRows || !past.loads.some((load) => load.hash === hash)) {
        if (!keepsRows) await record.forget(connection, key);
        const ties =
          past.ties.length > 0
            ? past.ties
            : await recoverTies(past.loads, (path) => this.opener({ ...file, path }));
        const before = {
          connection,
          name,
          existing,
          loads: keepsRows ? past.loads : [],
          ties: tiesIn(existing, ties, keepsRows),
        };
        loaded = await this.add(before, file, hash, mode ?? "append", onProgress);
        bytes.confirm?.();
        await transaction.commit();
      }
      this.given.set(key, [...(given ?? []), hash]);
      return loaded;
    } finally {
      await transaction.abort();
    }
  }

  /** Two long names may start alike. The first to come gets the table with that start, and any other one with a hash. */
  private async tableOf({ table, fullName }: LoadFile): Promise<string> {
    if (fullName === undefined) return table;
    const own = `${wordsOf(`12345678${table}`).slice(8)}_${sha256(`${table} ${fullName}`).slice(0, 8)}`;
    try {
      const connection = await this.transaction.join();
      if ((await connection.findTable({ schema: this.destination.schema, table: own })) !== undefined)
        return own;
      const { loads } = await this.record.of(connection, table.toLowerCase());
      return loads.length === 0 || loads.some(({ file }) => allWordsOf(stemOf(file)) === fullName)
        ? table
        : own;
    } finally {
      await this.transaction.abort();
    }
  }

  private opener({ path, shown, options }: LoadFile): OpenSource {
    const { allow_empty: _, ...forReading } = options;
    return opener(this.run, path, forReading, shown);
  }

  private async add(
    before: Before,
    file: LoadFile,
    hash: string,
    mode: LoadMode,
    onProgress: OnProgress,
  ): Promise<Loaded> {
    const { run, destination, record, policy } = this;
    const { connection, name, existing, loads } = before;
    const key = name.table.toLowerCase();
    const open = this.opener(file);
    const { columns, names, notes } = await this.plan(before, file, onProgress);
    if (columns.length === 0 && existing === undefined)
      throw new PlaypenError(`${file.shown}: it has no rows and no columns`);

    const last = loads.findLast(
      (load) => basename(load.file) === basename(file.path) && !this.given.get(key)?.includes(load.hash),
    );
    const rowsOf = (table: DbTable | undefined): LoadedRows | undefined =>
      table && last && new LoadedRows(connection, destination.database, table, last);
    const swaps = policy.onChange === "replace" && last !== undefined;
    if (swaps) {
      await rowsOf(existing)?.remove();
      await record.forget(connection, key, last);
      notes.push(`replaced the rows of the last ${basename(file.path)}`);
    }
    const isMarked = loads.length > 0 || existing?.columns.some((column) => column.name === LOAD.name);
    const number = isMarked ? Math.max(0, ...loads.map((load) => load.number ?? 0)) + 1 : 0;
    const { truncate = "false", allow_empty = "false" } = file.options;
    const filling = {
      open,
      columns,
      names,
      name,
      number,
      options: { mode, truncate, allow_empty },
      existing: existing && (await connection.findTable(name)),
    };
    const rows = await fill(run, destination, filling, (reading) => onProgress("loading", reading));
    if (swaps && rows === 0 && !/^true$/i.test(allow_empty))
      throw new PlaypenError(
        "it has no rows, so replacing would only remove those of the last load; if that is meant, add allow_empty=true",
      );
    if (last !== undefined && policy.onChange === undefined)
      await rowsOf(await connection.findTable(name))?.refuseRepeats(number, names);
    await record.add(
      connection,
      key,
      { file: file.path, hash, number },
      rows,
      withTies(before, columns, names),
    );
    return { table: name.table, rows, notes };
  }

  /** Works out how to read each of a file's columns, and where it goes. */
  private async plan(
    { connection, existing, ties }: Before,
    file: LoadFile,
    onProgress: OnProgress,
  ): Promise<{ columns: InferredColumn[]; names: string[]; notes: string[] }> {
    const { destination } = this;
    const inference = await infer(this.opener(file), (reading) => onProgress("reading", reading));
    const found = inference.columns.map((column) =>
      column.type === "array" && destination.database.lacksArrays
        ? { ...column, type: "char" as const }
        : column,
    );
    const stored = existing?.columns
      .map(({ name }) => name)
      .filter((name) => name !== INDEX.name && name !== LOAD.name);
    const { names, notes: guesses } = placeColumns(found, ties, stored ?? []);
    // Whether a value fits a stored column is judged with nothing cut.
    const open = this.opener({ ...file, options: { ...file.options, truncate: "false" } });
    const widensToText = this.policy.widenToText ?? false;
    const { columns, notes } = existing
      ? await adapt({ connection, destination, table: existing, ties, widensToText }, open, found, names)
      : { columns: found, notes: [] };
    return {
      columns,
      names,
      notes: [...inference.notes, ...columns.flatMap(({ note }) => note ?? []), ...guesses, ...notes],
    };
  }
}

/** The ties of the columns that a table still has. The scale of their numbers goes with its rows. */
function tiesIn(table: DbTable | undefined, ties: readonly Tie[], keepsRows: boolean): Tie[] {
  const names = new Set(table?.columns.map(({ name }) => name));
  return ties
    .filter(({ name }) => names.has(name))
    .map((tie) => (keepsRows ? tie : { ...tie, isPercent: undefined }));
}

function withTies(
  { existing, ties }: Before,
  columns: readonly InferredColumn[],
  names: readonly string[],
): Tie[] {
  const isForeign = (existing !== undefined && !isOwnTable(existing, ties)) || undefined;
  const all = new Map(ties.map((tie) => [tie.name, tie]));
  for (const [at, { header, column, type, hasValues, isPercent }] of columns.entries()) {
    const name = names[at] ?? "";
    const tie = all.get(name) ?? {
      name,
      header,
      column,
      isForeign,
      isUntyped: !existing?.columns.some((each) => each.name === name),
    };
    all.set(name, {
      ...tie,
      isUntyped: (tie.isUntyped && !hasValues) || undefined,
      isPercent: tie.isPercent || (hasValues && /^(?:int|num)$/.test(type) ? isPercent : tie.isPercent),
    });
  }
  return [...all.values()];
}
