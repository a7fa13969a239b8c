import { basename } from "node:path";
import { count, digestOf, fileVersion, PlaypenError } from "../../../runtime/entries/basics.js";
import { columnReferences } from "../../../runtime/entries/connectors.js";
import {
  localBytes,
  refuseActions,
  type Connection,
  type Database,
  type DbTable,
} from "../../../runtime/entries/data.js";
import { tableOf, type OpenSource } from "../infer/probe.js";
import { INDEX, LOAD, type PastLoad } from "./meta.js";
import { columnNames, type Tie } from "./ties.js";

/** How many of the files that a table was loaded from are looked for. */
const FILES_TO_TRY = 5;

/** The ties of a table whose record has none, from the first of its files that are still as they were loaded. */
export async function recoverTies(
  loads: readonly PastLoad[],
  openAt: (path: string) => OpenSource,
): Promise<Tie[]> {
  const ties = new Map<string, Tie>();
  for (const { file, hash } of loads
    .filter((load) => fileVersion(load.file) !== undefined)
    .slice(0, FILES_TO_TRY)) {
    try {
      if ((await digestOf(localBytes(file, file))).sha256 !== hash) continue;
      const headers = (await (await openAt(file)(tableOf([]))).columns()).map(({ header }) => header);
      const columns = columnReferences(headers).map((column, at) => ({ column, header: headers[at] ?? "" }));
      for (const [at, name] of columnNames(columns).entries())
        if (!ties.has(name)) ties.set(name, { ...(columns[at] as Tie), name });
    } catch (error) {
      // It was loaded with other options, so its columns go by their names.
      if (!(error instanceof PlaypenError)) throw error;
    }
  }
  return [...ties.values()];
}

/** The rows that one load put in a table. */
export class LoadedRows {
  constructor(
    private readonly connection: Connection,
    private readonly database: Database,
    private readonly table: DbTable,
    readonly load: PastLoad,
  ) {}

  async remove(): Promise<void> {
    if (this.load.number === undefined) {
      throw new PlaypenError(
        `the rows of the last ${basename(this.load.file)} were stored by an older release, which did not mark them; delete them yourself and add --on-change append, or load every file again with --mode replace`,
      );
    }
    const { connection, table } = this;
    const keys = await connection.foreignKeysTo(table);
    await refuseActions(connection, table.sql, { sql: table.sql, keys }, (alias) =>
      this.condition(`${alias}.`),
    );
    await connection.execute(`delete from ${table.sql} where ${this.condition()}`);
  }

  /** Throws if the load of `number`, which has just been made, repeats any of them. `names` are its columns. */
  async refuseRepeats(number: number, names: readonly string[]): Promise<void> {
    const { connection, database, table } = this;
    const shared = table.columns
      .filter(({ name, kind }) => kind !== "other" && names.includes(name))
      .map(({ name }) => database.quote(name));
    if (shared.length === 0) return;
    const old = `from ${table.sql} where ${this.condition()}`;
    // A corrected file may have a column that the last one lacked.
    const [counts = []] = await connection.execute(
      `select ${shared.map((name) => `count(${name})`).join(", ")} ${old}`,
    );
    const columns = shared.filter((_, at) => counts[at] !== "0").join(", ");
    if (columns === "") return;
    const [[repeats] = []] = await connection.execute(
      `select count(*) from (select ${columns} ${old} intersect select ${columns} from ${table.sql} where ${database.quote(LOAD.name)} = ${number}) as repeats`,
    );
    if (repeats === "0") return;
    throw new PlaypenError(
      `it has changed since the last ${basename(this.load.file)} was loaded, and repeats ${count(Number(repeats), "row")} of that; add --on-change replace to swap that load's rows for these, or --on-change append to keep both`,
    );
  }

  private condition(prefix = ""): string {
    const { database, table, load } = this;
    const [number, index] = [LOAD, INDEX].map(({ name }) => prefix + database.quote(name));
    if (load.number) return `${number} = ${load.number}`;
    return `${index} is not null${table.columns.some(({ name }) => name === LOAD.name) ? ` and ${number} is null` : ""}`;
  }
}
