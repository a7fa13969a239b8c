import { PlaypenError, quote } from "../../core/errors.js";
import { headerOf, type Field, type TableShape } from "../../core/table.js";
import { ColumnMatcher } from "../columns.js";
import { didYouMean } from "../errors.js";
import { parseOptions, type RawOptions } from "../options.js";
import type { Connection, Database, DbColumn, DbTable, Load, TableName } from "./database.js";
import { tableSql } from "./names.js";
import { tableWriteOptions } from "./options.js";

/** A file of rows that are waiting for their table. */
export interface StagedRows {
  readonly path: string;
  readonly count: number;
  /** The columns that their values were checked against, as `limitsOf` gives them. */
  readonly limits: readonly string[];
}

/** A load whose table is there. */
export interface ReadyLoad extends Load {
  /** The columns that a table which existed has been given. */
  readonly added: readonly string[];
}

/** What decides which values a column holds unchanged. */
export function limitsOf({ kind, size, scale }: DbColumn): string {
  return [kind, size, scale].join();
}

/** The database table that an output writes, and how its fields go there. */
export class TableTarget {
  readonly options: ReturnType<typeof tableWriteOptions.parse>;

  readonly replaces: Load["replaces"];

  constructor(
    private readonly database: Database,
    private readonly tableName: TableName,
    /** The name to show in messages. */
    readonly name: string,
    private readonly table: TableShape,
    private readonly rawOptions: RawOptions,
  ) {
    this.options = parseOptions(tableWriteOptions, rawOptions);
    this.replaces = this.whatToReplace();
  }

  /** Readies the table for staged rows, within a connection's transaction. */
  async ready(connection: Connection, { path, count, limits }: StagedRows): Promise<ReadyLoad> {
    const { table, replaces } = this;
    await connection.lock(this.tableName);
    const { target, added } = await this.completed(connection);
    const columns = this.columnsIn(target);
    const changed = columns.find((column, at) => limitsOf(column) !== limits[at]);
    if (changed !== undefined)
      throw new PlaypenError(
        `the column ${quote(changed.name)} of ${this.name} has changed since its rows were staged; change it back, or run the whole process again`,
      );
    if (
      replaces === "all" &&
      count === 0 &&
      !this.options.allow_empty &&
      (await hasRows(connection, target))
    ) {
      throw new PlaypenError(
        `there are no rows to write, and replacing would remove all that ${this.name} has; if that is meant, add allow_empty=true`,
      );
    }
    return { path, table, target, columns, replaces, options: this.rawOptions, added };
  }

  /** The table, made or given its missing columns if `create` allows. */
  private async completed(connection: Connection): Promise<Pick<ReadyLoad, "target" | "added">> {
    const { database, tableName } = this;
    const existing = await connection.findTable(tableName);
    const added = this.columnsIn(existing).filter((column) => !existing?.columns.includes(column));
    const definitions = added.map(({ name, type }) => `${database.quote(name)} ${type}`);
    if (existing === undefined)
      await connection.execute(`create table ${tableSql(database, tableName)} (${definitions.join(", ")})`);
    else
      for (const definition of definitions)
        await connection.execute(`alter table ${existing.sql} add ${definition}`);
    const table = added.length === 0 ? existing : await connection.findTable(tableName);
    if (table === undefined)
      throw new PlaypenError(
        `the database did not keep the name ${this.name} as it was given; is it too long?`,
      );
    return { target: table, added: existing ? added.map(({ name }) => name) : [] };
  }

  /** The column of each field: the table's own, or the one that `create` would add. */
  columnsIn(existing: DbTable | undefined): DbColumn[] {
    const { table } = this;
    const { create, columns: mapped } = this.options;
    if (existing === undefined && !create)
      throw new PlaypenError(`there is no table ${this.name}; make it, or add the create flag`);
    const names = existing?.columns.map(({ name }) => name) ?? [];
    const matcher = new ColumnMatcher(table, mapped);
    const match = matcher.match(names);
    const problem = matcher.problem(names, create ? { ...match, missing: [] } : match);
    if (problem !== undefined)
      throw new PlaypenError(
        `${this.name}: ${problem}${match.missing.length > 0 && !create ? ", or add the create flag" : ""}`,
      );
    const newKey =
      typeof this.replaces === "string"
        ? undefined
        : this.replaces.map((at) => table.fields[at] as Field).find((field) => match.missing.includes(field));
    if (existing !== undefined && newKey !== undefined) {
      throw new PlaypenError(
        `${this.name} has no column for ${newKey.name}, so key= would replace none of its rows; add and fill it, or map it with columns=`,
      );
    }
    const made = (field: Field): DbColumn =>
      this.database.columnFor(field, mapped?.get(field.name.toLowerCase()) ?? headerOf(field));
    let found = 0;
    return table.fields.map((field) =>
      match.missing.includes(field)
        ? made(field)
        : (existing?.columns[match.placements[found++]?.column ?? -1] as DbColumn),
    );
  }

  private whatToReplace(): Load["replaces"] {
    const { mode, key } = this.options;
    if (key === undefined) return mode === "replace" ? "all" : "none";
    if (mode !== "replace")
      throw new PlaypenError("key= says which rows to replace, so it needs mode=replace");
    const { name: tableName, fields } = this.table;
    const names = fields.map(({ name }) => name.toLowerCase());
    return key.map((name) => {
      if (names.includes(name.toLowerCase())) return names.indexOf(name.toLowerCase());
      throw new PlaypenError(
        `key= names ${quote(name)}, which is not a field of ${tableName}${didYouMean(name, names)}`,
      );
    });
  }
}

/** Whether a table holds any row. */
export async function hasRows(connection: Connection, { sql }: DbTable): Promise<boolean> {
  return (await connection.execute(`select 1 where exists (select 1 from ${sql})`)).length > 0;
}
