// Just enough SQL for the statements that the connector and its tests send. Any other is an error.
import {
  DEFAULT_COLLATION,
  describe,
  hex,
  isText,
  Reader,
  whole,
  wide,
  type Cell,
  type Column,
} from "./wire.js";

type Stored = Column & ReturnType<typeof describe> & { collation: string; fallback: Cell; flags: string };
type Table = { schema: string; name: string; columns: Stored[]; rows: Cell[][] };
export type Result = { columns?: Column[]; rows?: Cell[][]; count?: number; change?: "begin" | "commit" };

const NAME = String.raw`(?:\[(?:[^\]]|\]\])+\]|[#\w]+)`;
const TABLE = String.raw`(${NAME}(?:\.${NAME})?)`;
const DEFINITION = new RegExp(String.raw`(${NAME}) (\w+(?:\([\w,]+\))?)([^,]*)(?:, |$)`, "gy");
const committed = new Map<string, Table>();
const synonyms = new Map<string, string>();

const namesIn = (sql: string) =>
  sql
    .match(new RegExp(NAME, "g"))
    .map((name) => (name[0] === "[" ? name.slice(1, -1).replaceAll("]]", "]") : name));
const keyOf = (sql: string) => JSON.stringify(["dbo", ...namesIn(sql)].slice(-2)).toLowerCase();
const same = (a: Cell, b: Cell) => (a === null || b === null ? a === b : a.equals(b));

function fail(message: string): never {
  throw new Error(message);
}

function columnsOf(definitions: string): Stored[] {
  return [...definitions.matchAll(DEFINITION)].map(([, name, type, flags]) => {
    const collation = /collate (\w+)/.exec(flags)?.[1] ?? DEFAULT_COLLATION;
    const shape = describe(type, collation);
    const given = /default (\d+)/.exec(flags)?.[1];
    const fallback = given === undefined ? null : whole(Number(given), shape.info[1]);
    return {
      ...shape,
      name: namesIn(name)[0],
      isNullable: !flags.includes("not null"),
      collation,
      fallback,
      flags,
    };
  });
}

function indexOf({ columns }: Table, name: string) {
  const at = columns.findIndex((column) => column.name.toLowerCase() === name.toLowerCase());
  return at < 0 ? fail(`Invalid column name '${name}'.`) : at;
}

function resultOf(types: string[], rows: unknown[][]): Result {
  const columns = types.map((type) => ({ name: "", isNullable: true, info: describe(type).info }));
  const cell = (value: unknown, at: number) =>
    value === null
      ? null
      : typeof value === "string"
        ? wide(value)
        : whole(Number(value), columns[at].info[1]);
  return { columns, rows: rows.map((row) => row.map(cell)) };
}

/** One connection's view of the tables. What it changes in a transaction is its own until the commit. */
export class Session {
  private changed: Map<string, Table> | undefined;
  private bulk: { target: string; columns: Stored[]; hints: string } | undefined;

  constructor(private readonly lockResult = 0) {}

  run(sql: string, params: Cell[]): Result {
    const text = params[0]?.toString("utf16le") ?? "";
    const TEXT = "nvarchar(128)";
    let found: string[];
    const is = (pattern: string) => (found = new RegExp(`^${pattern}$`, "s").exec(sql.trim())?.slice(1));
    if (is("set .*")) return {};
    if (is("begin transaction")) {
      this.changed = new Map();
      return { change: "begin" };
    }
    if (is("commit transaction")) {
      for (const [key, table] of this.changed ?? fail("The COMMIT has no corresponding BEGIN TRANSACTION."))
        if (table !== undefined) committed.set(key, table);
      this.changed = undefined;
      return { change: "commit" };
    }
    if (is("select xact_state\\(\\)")) return resultOf(["smallint"], [[this.changed ? 1 : 0]]);
    if (is("declare .* sp_getapplock .*")) return resultOf(["int"], [[this.lockResult]]);
    if (is("select .* from INFORMATION_SCHEMA.TABLES .*")) {
      const tables = [...new Map([...committed, ...(this.changed ?? [])]).values()];
      const named = tables.filter((table) => table?.name.toLowerCase() === text.toLowerCase());
      return resultOf(
        [TEXT, TEXT, TEXT, TEXT],
        synonyms.has(text)
          ? [["dbo", text, "dbo", synonyms.get(text)]]
          : named.map(({ schema, name }) => [schema, name, "dbo", null]),
      );
    }
    if (is(`create synonym (\\w+) for (.*)`)) return (synonyms.set(found[0], found[1]), {});
    if (is("select .* from sys.foreign_keys .*")) {
      const parent = this.table(text);
      const keys = [...committed.values()].flatMap(({ schema, name, columns }) =>
        columns.flatMap((column) => {
          const [, table, other, action = "no action"] =
            /references (\w+)\((\w+)\)(?: on delete (.*))?/.exec(column.flags) ?? [];
          return table === parent.name
            ? [
                [
                  `fk_${name}`,
                  schema,
                  name,
                  parent.schema,
                  table,
                  column.name,
                  other,
                  action.toUpperCase().replace(" ", "_"),
                ],
              ]
            : [];
        }),
      );
      return resultOf(
        Array.from({ length: 8 }, () => TEXT),
        keys,
      );
    }
    if (is("select top 1 1 from .* with \\(tablockx, holdlock\\)")) return {};
    if (
      is(
        `select 1 where exists \\(select 1 from ${TABLE} as c join ${TABLE} as p on c\\.(${NAME}) = p\\.(${NAME})\\)`,
      )
    ) {
      const [children, parents] = [0, 1].map((at) =>
        this.table(found[at]).rows.map(
          (row) => row[indexOf(this.table(found[at]), namesIn(found[at + 2])[0])],
        ),
      );
      return resultOf(
        ["int"],
        children.some((cell) => cell && parents.some((other) => same(cell, other))) ? [[1]] : [],
      );
    }
    if (is("select .* from sys.columns .*")) {
      const rows = this.table(text).columns.map((c) =>
        [c.name, c.base, c.bytes, c.precision, c.scale, c.isNullable, c.fallback !== null, false].concat(
          isText(c.info) ? c.collation : null,
        ),
      );
      return resultOf([TEXT, TEXT, "smallint", "tinyint", "tinyint", "bit", "int", "bit", TEXT], rows);
    }
    if (is(`create table ${TABLE} \\((.*)\\)`)) {
      const [schema, name] = ["dbo", ...namesIn(found[0])].slice(-2);
      return this.put(found[0], { schema, name, columns: columnsOf(found[1]), rows: [] });
    }
    if (is(`alter table ${TABLE} add (.*)`)) {
      const { columns, rows, ...table } = this.table(found[0]);
      const wider = {
        columns: [...columns, ...columnsOf(found[1])],
        rows: rows.map((row) => [...row, null]),
      };
      return this.put(found[0], { ...table, ...wider });
    }
    if (is(`select 1 where exists \\(select 1 from ${TABLE}\\)`))
      return resultOf(["int"], this.table(found[0]).rows.length > 0 ? [[1]] : []);
    if (is(`drop table ${TABLE}`)) return this.put(found[0], undefined);
    if (is(`delete from ${TABLE}`)) return this.keep(found[0], []);
    if (is(`delete t from ${TABLE} as t where exists \\(select 1 from ${TABLE} as k where (.*)\\)`)) {
      const [table, keys] = [this.table(found[0]), this.table(found[1])];
      const tests = [...found[2].matchAll(new RegExp(`\\(t\\.(${NAME}) = k\\.\\1( or )?`, "g"))].map(
        ([, name, nulls]) => {
          const [old, arriving] = [table, keys].map((each) => indexOf(each, namesIn(name)[0]));
          return (row: Cell[], key: Cell[]) => same(row[old], key[arriving]) && (row[old] !== null || nulls);
        },
      );
      const rows = table.rows.filter(
        (row) => !keys.rows.some((key) => tests.every((test) => test(row, key))),
      );
      return this.keep(found[0], rows);
    }
    if (is(`insert bulk ${TABLE} \\((.*?)\\)(?: with \\((.*)\\))?`)) {
      this.bulk = { target: found[0], columns: columnsOf(found[1]), hints: found[2] ?? "" };
      return {};
    }
    // Unlike SQL Server's, these literals are the cells' bytes on the wire.
    if (is(`insert into ${TABLE} values \\((.*)\\)`)) {
      const row = found[1].split(", ").map((cell) => (cell === "null" ? null : hex(cell.slice(2))));
      return this.put(found[0], { ...this.table(found[0]), rows: [...this.table(found[0]).rows, row] });
    }
    if (is(`select (top 0 )?(.*?) +from ${TABLE}(?: +where (${NAME}) = @p0)?`)) {
      const [top, list, name, where] = found;
      const table = this.table(name);
      const picks =
        list === "*" ? [...table.columns.keys()] : namesIn(list).map((each) => indexOf(table, each));
      const rows = top
        ? []
        : table.rows.filter((row) => !where || same(row[indexOf(table, namesIn(where)[0])], params[0]));
      return {
        columns: picks.map((at) => table.columns[at]),
        rows: rows.map((row) => picks.map((at) => row[at])),
      };
    }
    return fail(`Incorrect syntax: ${sql.slice(0, 200)}`);
  }

  /** Takes the rows that follow `insert bulk`. Types, collations and nullability must be the table's own. */
  load(message: Buffer): Result {
    const { target, columns: declared, hints } = this.bulk;
    const table = this.table(target);
    const reader = new Reader(message, 1);
    const places = Array.from({ length: reader.number(2) }, (_, at) => {
      const [flags, info, name] = [reader.take(6)[4], reader.info(), reader.name()];
      const own = table.columns[indexOf(table, name)];
      if (!info.equals(own.info) || !info.equals(declared[at].info) || (flags & 1) !== +own.isNullable)
        fail(`Invalid column type from bcp client for colid ${at + 1}.`);
      return indexOf(table, name);
    });
    let rows = [...table.rows];
    while (reader.number(1) === 0xd1) {
      const row = table.columns.map(({ fallback }) => fallback);
      for (const at of places)
        row[at] = reader.cell(table.columns[at].info) ?? (hints.includes("KEEP_NULLS") ? null : row[at]);
      rows.push(row);
    }
    for (const [at, { name, isNullable, flags }] of table.columns.entries()) {
      if (!isNullable && rows.some((row) => row[at] === null))
        fail(`Cannot insert the value NULL into column '${name}'.`);
      if (!flags.includes("primary key")) continue;
      const distinct = [...new Map(rows.map((row) => [row[at].toString("hex"), row])).values()];
      if (distinct.length < rows.length && !flags.includes("ignore_dup_key"))
        fail(`Violation of PRIMARY KEY constraint. Cannot insert duplicate key in object '${table.name}'.`);
      rows = distinct;
    }
    this.put(target, { ...table, rows });
    return { count: rows.length - table.rows.length };
  }

  private keep(name: string, rows: Cell[][]): Result {
    const table = this.table(name);
    this.put(name, { ...table, rows });
    return { count: table.rows.length - rows.length };
  }

  private table(name: string) {
    return (
      this.changed?.get(keyOf(name)) ?? committed.get(keyOf(name)) ?? fail(`Invalid object name '${name}'.`)
    );
  }

  private put(name: string, table: Table | undefined): Result {
    (this.changed ?? committed).set(keyOf(name), table);
    return {};
  }
}
