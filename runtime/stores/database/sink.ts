import { rm } from "node:fs/promises";
import { didYouMean, grouped, PlaypenError, quote } from "../../errors.js";
import { ColumnMatcher } from "../../formats/columns.js";
import type { RowWriter } from "../../formats/format.js";
import { parseOptions } from "../../steps/options.js";
import { headerOf, type Field } from "../../table.js";
import { atPlace } from "../../values/check.js";
import { tableWriteOptions } from "../dialects.js";
import { LocalTarget } from "../local-bytes.js";
import type { Endpoint, Sink } from "../store.js";
import type { Connection, Database, DbColumn, DbTable, Load, TableName } from "./database.js";
import { fitOf } from "./fit.js";
import { tableSql } from "./names.js";
import { Transaction, withConnection } from "./transaction.js";

/** A database output. Its rows are staged on disk, and loaded only when the run is published. */
export class TableSink implements Sink {
  readonly name: string;
  readonly identity: string;
  readonly commitsWith: string;

  private readonly options: ReturnType<typeof tableWriteOptions.parse>;
  private readonly transaction: Transaction;
  private readonly bytes: LocalTarget;
  private readonly replaces: Load["replaces"];
  private columns: readonly DbColumn[] = [];

  constructor(
    private readonly database: Database,
    private readonly tableName: TableName,
    private readonly endpoint: Endpoint,
    existing: DbTable | undefined,
  ) {
    const { path, options, run } = endpoint;
    this.name = path.shown;
    this.identity = `${database.identity} ${existing?.sql ?? tableSql(database, tableName).toLowerCase()}`;
    this.commitsWith = database.identity;
    this.options = parseOptions(tableWriteOptions, options);
    this.transaction = Transaction.of(run, database);
    this.transaction.appends ||= this.options.mode === "append";
    this.bytes = new LocalTarget(run.newPath("table"), this.name);
    this.replaces = this.whatToReplace();
    this.columns = this.columnsIn(existing);
    for (const [at, field] of endpoint.table.fields.entries())
      fitOf(field, this.columns[at] as DbColumn, false);
  }

  /** Checks that the table can take the queue's rows. Nothing in the database changes. */
  static async open(database: Database, tableName: TableName, endpoint: Endpoint): Promise<TableSink> {
    const existing = database.isAbsent
      ? undefined
      : await withConnection(endpoint.run, database, (probe) => probe.findTable(tableName));
    return new TableSink(database, tableName, endpoint, existing);
  }

  get appends(): boolean {
    return this.transaction.appends;
  }

  async stage(): Promise<RowWriter<object>> {
    const { table } = this.endpoint;
    const writer = this.database.stage(this.bytes, table, this.columns, this.endpoint.options);
    const checks = table.fields.flatMap((field, at) => {
      const column = this.columns[at] as DbColumn;
      const fit = fitOf(field, column, this.options.truncate);
      return fit === undefined ? [] : [{ name: field.name, column: column.name, fit }];
    });
    let number = 0;
    const fitted = (row: object): object => {
      let result = row;
      number++;
      for (const { name, column, fit } of checks) {
        const value: unknown = Reflect.get(row, name);
        try {
          const kept = value === null ? null : fit(value as never);
          if (!Object.is(kept, value)) result = { ...result, [name]: kept };
        } catch (error) {
          throw atPlace(`row ${grouped(number)}, column ${quote(column)}`, error);
        }
      }
      return result;
    };
    return checks.length === 0
      ? writer
      : { write: (rows) => writer.write(rows.map(fitted)), close: () => writer.close() };
  }

  async prepare(): Promise<void> {
    const { tableName, endpoint, replaces } = this;
    const connection = await this.transaction.join();
    await connection.lock(tableName);
    const target = await this.completed(connection);
    const columns = this.columnsIn(target);
    // The staged values were checked against the columns as they were at the start of the run.
    const changed = columns.find(
      ({ kind, size, scale }, at) =>
        [kind, size, scale].join() !==
        [this.columns[at]?.kind, this.columns[at]?.size, this.columns[at]?.scale].join(),
    );
    if (changed !== undefined)
      throw new PlaypenError(
        `the column ${quote(changed.name)} of ${this.name} has changed during the run; run it again`,
      );
    await connection.load({
      path: this.bytes.path,
      table: endpoint.table,
      target,
      columns,
      replaces,
      options: endpoint.options,
    });
    await rm(this.bytes.path);
  }

  verify(): Promise<void> {
    return this.transaction.verify();
  }

  commit(): Promise<void> {
    return this.transaction.commit();
  }

  abort(): Promise<void> {
    this.bytes.release();
    return this.transaction.abort();
  }

  /** The table, made or given its missing columns if `create` allows. */
  private async completed(connection: Connection): Promise<DbTable> {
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
    return table;
  }

  /** The column of each field: the table's own, or the one that `create` would add. */
  private columnsIn(existing: DbTable | undefined): DbColumn[] {
    const { table } = this.endpoint;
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
    const { name: tableName, fields } = this.endpoint.table;
    const names = fields.map(({ name }) => name.toLowerCase());
    return key.map((name) => {
      if (names.includes(name.toLowerCase())) return names.indexOf(name.toLowerCase());
      throw new PlaypenError(
        `key= names ${quote(name)}, which is not a field of ${tableName}${didYouMean(name, names)}`,
      );
    });
  }
}
