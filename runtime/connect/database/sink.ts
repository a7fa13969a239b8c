import { rm } from "node:fs/promises";
import { dirname } from "node:path";
import type { Batch, Column } from "../../batch/batch.js";
import { ColumnBuilder } from "../../batch/column-builder.js";
import { valuesOf } from "../../batch/rows.js";
import { valueTypeOf } from "../../batch/types/value-type.js";
import { atPlace, grouped, quote } from "../../core/errors.js";
import type { Effect, Endpoint, KeptRows, Sink } from "../connector.js";
import { LocalTarget, syncFile } from "../files/local-bytes.js";
import { checkWritable } from "../files/protected.js";
import { batchWriter, counted, type Writer } from "../format.js";
import type { Change, Target } from "../staging/change.js";
import type { Database, DbColumn, DbTable, TableName } from "./database.js";
import { fitOf } from "./fit.js";
import { checkEmptying, type PendingLoad } from "./loads.js";
import { tableSql } from "./names.js";
import { limitsOf, TableTarget } from "./target.js";
import { Transaction, withConnection } from "./transaction.js";

/** A table as other runs know it, whether or not it exists yet and however its default schema is written. */
export function targetOf({ location, file }: Database, { schema = "", table }: TableName): Target {
  const name = `${schema.replace(/^(?:public|main|dbo)$/i, "")}.${table}`.toLowerCase();
  return { key: `${location} ${name}`, folder: file && dirname(file) };
}

/** A database output. Its rows are staged on disk, and loaded only when the run is published. */
export class TableSink implements Sink {
  readonly name: string;
  readonly identity: string;
  readonly target: Target;

  private readonly table: TableTarget;
  private readonly transaction: Transaction;
  private readonly bytes: LocalTarget;
  private readonly columns: readonly DbColumn[];
  /** What the staged values have been checked against. */
  private limits: readonly string[];
  private count = 0;
  private synced: Promise<void> | undefined;
  private pending: PendingLoad | undefined;

  constructor(
    private readonly database: Database,
    private readonly tableName: TableName,
    private readonly endpoint: Endpoint,
    private readonly existing: DbTable | undefined,
  ) {
    const { path, options, table, run } = endpoint;
    this.name = path.shown;
    this.identity = `${database.identity} ${existing?.sql ?? tableSql(database, tableName).toLowerCase()}`;
    this.target = targetOf(database, tableName);
    this.table = new TableTarget(database, tableName, this.name, table, options);
    this.transaction = Transaction.of(run, database);
    if (existing !== undefined && this.table.replaces !== "none")
      this.transaction.replaced.push(existing.sql);
    this.bytes = new LocalTarget(run.newPath("table"), this.name).hashFor(run);
    this.columns = this.table.columnsIn(existing);
    this.limits = this.columns.map(limitsOf);
    for (const [at, field] of table.fields.entries()) fitOf(field, this.columns[at] as DbColumn, false);
  }

  /** Checks that the table can take the queue's rows. Nothing in the database changes. */
  static async open(database: Database, tableName: TableName, endpoint: Endpoint): Promise<TableSink> {
    if (database.file !== undefined)
      checkWritable(endpoint.run.root, database.file, `the file of ${endpoint.path.shown}`);
    const existing = database.isAbsent
      ? undefined
      : await withConnection(endpoint.run, database, (probe) => probe.findTable(tableName));
    return new TableSink(database, tableName, endpoint, existing);
  }

  async checkBeside(): Promise<void> {
    const { existing, database, endpoint } = this;
    // A DuckDB foreign key has no actions.
    if (existing === undefined || this.table.replaces !== "all" || database.file !== undefined) return;
    await withConnection(endpoint.run, database, async (probe) => {
      await checkEmptying(probe, this.name, existing, this.transaction.replaced);
    });
  }

  get effect(): Effect {
    const { options, run } = this.endpoint;
    const { removed, load } = this.pending ?? {};
    const where =
      this.database.file === undefined
        ? `connection ${options.connection ?? run.config.connection}`
        : options.file;
    return {
      where,
      ...(removed !== undefined && { removed }),
      ...(load?.added.length && { addedColumns: load.added }),
    };
  }

  async stage(): Promise<Writer> {
    const { table } = this.endpoint;
    const writer = this.database.stage(this.bytes, table, this.columns, this.endpoint.options);
    const checks = table.fields.flatMap((field, at) => {
      const column = this.columns[at] as DbColumn;
      const fit = fitOf(field, column, this.table.options.truncate);
      return fit === undefined ? [] : [{ at, field, column: column.name, fit }];
    });
    const fitted = (batch: Batch): Batch => {
      const columns = [...batch.columns];
      const fits = checks.map((check) => ({
        ...check,
        valueAt: valuesOf(check.field, columns[check.at] as Column),
        kept: new ColumnBuilder(valueTypeOf(check.field), batch.length),
      }));
      for (let row = 0; row < batch.length; row++) {
        for (const { valueAt, fit, kept, column } of fits) {
          const value = valueAt(row);
          try {
            kept.push(value === null ? null : fit(value as never));
          } catch (error) {
            throw atPlace(
              `row ${grouped(this.count - batch.length + row + 1)}, column ${quote(column)}`,
              error,
            );
          }
        }
      }
      for (const { at, kept } of fits) columns[at] = kept.finish();
      return { ...batch, columns };
    };
    const inner = checks.length === 0 ? undefined : batchWriter(writer, table);
    const checking = inner && { ...inner, write: (batch: Batch) => inner.write(fitted(batch)) };
    return counted(checking ?? writer, (rows) => (this.count += rows));
  }

  keep(): KeptRows {
    return { paths: [this.bytes.path], sha256: this.bytes.digest?.sha256, limits: this.limits };
  }

  adopt({ paths, sha256, limits = [] }: KeptRows, rows: number): Promise<void> {
    [this.count, this.limits] = [rows, limits];
    return this.bytes.adopt(paths, sha256);
  }

  async prepare(node?: string): Promise<void> {
    const { options, table, run } = this.endpoint;
    const rows = { path: this.bytes.path, count: this.count, limits: this.limits };
    const connection = await this.transaction.join();
    // A later run may have to load these rows again, even after a power cut.
    if (run.isJournalled) (this.synced = syncFile(rows.path, this.name)).catch(() => {});
    const load = await this.table.ready(connection, rows);
    this.pending = { node, table: this.table, load };
    this.transaction.add(
      {
        name: this.name,
        tableName: this.tableName,
        options: {
          ...options,
          ...(this.database.file === undefined
            ? { connection: options.connection ?? run.config.connection ?? "" }
            : { file: this.database.file }),
        },
        shape: { name: table.name, fields: table.fields },
        rows,
        appends: this.table.options.mode === "append" && rows.count > 0,
      },
      this.pending,
    );
  }

  async change(): Promise<Change> {
    await this.transaction.complete();
    await this.synced;
    return this.transaction;
  }

  async abort(): Promise<void> {
    this.bytes.release();
    await this.transaction.abort();
  }

  /** Removes the staged rows. */
  async discard(): Promise<void> {
    this.bytes.release();
    await rm(this.bytes.path, { force: true });
  }
}
