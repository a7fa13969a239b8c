import type { Connection } from "../../runtime/stores/database/database.js";
import { tableSql } from "../../runtime/stores/database/names.js";
import type { FieldType } from "../../runtime/table.js";
import type { Destination } from "./loader.js";

/** The table that records each load. */
const META_TABLE = "_load_meta";

const COLUMNS: Readonly<Record<string, FieldType>> = {
  table_name: "char",
  file: "char",
  hash: "char",
  rows: "int",
  loaded_at: "datetime",
};

/** The record of which files each table holds. It changes in the same transaction as the tables. */
export class LoadRecord {
  private readonly sql: string;

  constructor(private readonly destination: Destination) {
    this.sql = tableSql(destination.database, { schema: destination.schema, table: META_TABLE });
  }

  /** Makes its table, and the schema, if they are not there. */
  async create(connection: Connection): Promise<void> {
    const { database, schema } = this.destination;
    const name = { schema, table: META_TABLE };
    await connection.lock(name);
    if ((await connection.findTable(name)) !== undefined) return;
    const known = `select schema_name from information_schema.schemata where schema_name = ${database.placeholder(0)}`;
    if (schema !== undefined && (await connection.execute(known, [schema])).length === 0)
      await connection.execute(`create schema ${database.quote(schema)}`);
    const columns = Object.entries(COLUMNS).map(
      ([column, type]) =>
        `${database.quote(column)} ${database.columnFor({ name: column, type }, column).type}`,
    );
    await connection.execute(`create table ${this.sql} (${columns.join(", ")})`);
  }

  async holds(connection: Connection, table: string, hash: string): Promise<boolean> {
    const [first, second] = this.placeholders(2);
    return (
      (
        await connection.execute(
          `select hash from ${this.sql} where table_name = ${first} and hash = ${second}`,
          [table, hash],
        )
      ).length > 0
    );
  }

  /** Forgets the files of a table whose rows are gone. */
  async forget(connection: Connection, table: string): Promise<void> {
    await connection.execute(`delete from ${this.sql} where table_name = ${this.placeholders(1).join()}`, [
      table,
    ]);
  }

  async add(connection: Connection, table: string, file: string, hash: string, rows: number): Promise<void> {
    const now = new Date().toISOString().slice(0, -1);
    await connection.execute(`insert into ${this.sql} values (${this.placeholders(5).join(", ")})`, [
      table,
      file,
      hash,
      String(rows),
      now,
    ]);
  }

  private placeholders(length: number): string[] {
    return Array.from({ length }, (_, at) => this.destination.database.placeholder(at));
  }
}
