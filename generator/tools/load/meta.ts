import * as z from "zod";
import { PlaypenError, type Field, type FieldType } from "../../../runtime/entries/basics.js";
import { tableSql, type Connection, type DbTable } from "../../../runtime/entries/data.js";
import type { Destination } from "./destination.js";
import type { Tie } from "./ties.js";

/** The column that numbers each file's rows. */
export const INDEX: Field = { name: "__index__", type: "int" };

/** The column that tells a table's loads apart. It is added with the second, so the rows of the first have none. */
export const LOAD: Field = { name: "__load__", type: "int" };

/** Whether `gen load` made a table. One that it has only added to has a tie that says so, or else no `__index__` yet. */
export function isOwnTable(table: DbTable, ties: readonly Tie[]): boolean {
  return table.columns.some(({ name }) => name === INDEX.name) && !ties.some(({ isForeign }) => isForeign);
}

/** The table that records each load. */
const META_TABLE = "_load_meta";

/** Version 1 of the table ends at `loaded_at`, and gains the rest when it is next used. */
const COLUMNS: Readonly<Record<string, FieldType>> = {
  table_name: "char",
  file: "char",
  hash: "char",
  rows: "int",
  loaded_at: "datetime",
  load_number: "int",
  headers: "char",
};

const storedTies = z.array(
  z.object({
    name: z.string(),
    header: z.string(),
    column: z.string(),
    isPercent: z.boolean().optional(),
    isUntyped: z.boolean().optional(),
    isForeign: z.boolean().optional(),
  }),
);

/** One file that a table holds. */
export interface PastLoad {
  readonly file: string;
  readonly hash: string;
  /** Its rows' `__load__`, or 0 if they have none. Version 1 did not record it. */
  readonly number: number | undefined;
}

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
    const existing = await connection.findTable(name);
    const columns = Object.entries(COLUMNS)
      .filter(([column]) => !existing?.columns.some((each) => each.name === column))
      .map(
        ([column, type]) =>
          `${database.quote(column)} ${database.columnFor({ name: column, type }, column).type}`,
      );
    if (existing !== undefined) {
      for (const column of columns) await connection.execute(`alter table ${this.sql} add ${column}`);
      return;
    }
    const known = `select schema_name from information_schema.schemata where schema_name = ${database.placeholder(0)}`;
    if (schema !== undefined && (await connection.execute(known, [schema])).length === 0)
      await connection.execute(`create schema ${database.quote(schema)}`);
    await connection.execute(`create table ${this.sql} (${columns.join(", ")})`);
  }

  /** A table's loads, the latest last, and the ties of its columns. */
  async of(connection: Connection, table: string): Promise<{ loads: PastLoad[]; ties: Tie[] }> {
    const { database } = this.destination;
    const rows = await connection.execute(
      `select ${database.quote("file")}, hash, load_number, headers from ${this.sql} where table_name = ${database.placeholder(0)} order by loaded_at`,
      [table],
    );
    const loads = rows
      .map(([file, hash, number, headers]) => ({
        file: file ?? "",
        hash: hash ?? "",
        number: number ? Number(number) : undefined,
        headers,
      }))
      .toSorted((a, b) => (a.number ?? -1) - (b.number ?? -1));
    const text = loads.findLast(({ headers }) => headers)?.headers ?? "[]";
    try {
      return { loads, ties: storedTies.parse(JSON.parse(text)) };
    } catch {
      throw new PlaypenError(`the headers that ${META_TABLE} has for ${table} are damaged`);
    }
  }

  /** Forgets the files of a table whose rows are gone: one of them, or all. */
  async forget(connection: Connection, table: string, load?: PastLoad): Promise<void> {
    const [first, second] = this.placeholders(2);
    await connection.execute(
      `delete from ${this.sql} where table_name = ${first}${load ? ` and hash = ${second}` : ""}`,
      load ? [table, load.hash] : [table],
    );
  }

  /** Records a load. Only the latest has the table's ties, which would otherwise fill the record. */
  async add(
    connection: Connection,
    table: string,
    { file, hash, number }: PastLoad,
    rows: number,
    ties: readonly Tie[],
  ): Promise<void> {
    const now = new Date().toISOString().slice(0, -1);
    const values = [table, file, hash, String(rows), now, String(number), JSON.stringify(ties)];
    if (number !== 0)
      await connection.execute(
        `update ${this.sql} set headers = null where table_name = ${this.placeholders(1).join()}`,
        [table],
      );
    await connection.execute(
      `insert into ${this.sql} values (${this.placeholders(values.length).join(", ")})`,
      values,
    );
  }

  private placeholders(length: number): string[] {
    return Array.from({ length }, (_, at) => this.destination.database.placeholder(at));
  }
}
