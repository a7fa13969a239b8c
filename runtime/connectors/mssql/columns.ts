import type { DbColumn } from "../../connect/database/database.js";
import { PlaypenError } from "../../core/errors.js";
import type { Field } from "../../core/table.js";
import type { Collation } from "./driver.js";

/** A column, with what a bulk load must know of it. */
export interface MsColumn extends DbColumn {
  /** The type's name alone, such as `decimal`. */
  readonly base: string;
  readonly hasDefault?: boolean;
  readonly isComputed?: boolean;
  readonly collationName?: string | undefined;
  readonly collation?: Collation | undefined;
}

/** The tables, views and synonyms of a name in any case, each with the login's default schema and what it stands for. */
export const TABLES_SQL = `select TABLE_SCHEMA, TABLE_NAME, schema_name(), null from INFORMATION_SCHEMA.TABLES where lower(TABLE_NAME) = lower(@p0)
  union all select schema_name(schema_id), name, schema_name(), base_object_name from sys.synonyms where lower(name) = lower(@p0)`;

/** A table's columns, as `columnOf` takes them. An alias gives the type that it stands for. */
export function columnsSql(database: string | undefined): string {
  return `select name, coalesce(type_name(system_type_id), type_name(user_type_id)), max_length,
  [precision], scale, is_nullable, default_object_id, is_computed, collation_name
  from ${catalogueOf(database)}.columns where object_id = object_id(@p0) order by column_id`;
}

/** Each pair of columns of the foreign keys that refer to a table, or to one under a view. */
export function foreignKeysSql(database: string | undefined): string {
  const [sys, id] = [catalogueOf(database), database === undefined ? "db_id()" : "db_id(@p1)"];
  const names = (object: string): string =>
    `object_schema_name(${object}, ${id}), object_name(${object}, ${id})`;
  return `select k.name, ${names("k.parent_object_id")}, ${names("k.referenced_object_id")}, c.name, p.name, k.delete_referential_action_desc
  from ${sys}.foreign_keys k join ${sys}.foreign_key_columns f on f.constraint_object_id = k.object_id
  join ${sys}.columns c on c.object_id = f.parent_object_id and c.column_id = f.parent_column_id
  join ${sys}.columns p on p.object_id = f.referenced_object_id and p.column_id = f.referenced_column_id
  where k.is_disabled = 0 and (k.referenced_object_id = object_id(@p0) or k.referenced_object_id in (
    select referenced_major_id from ${sys}.sql_dependencies where object_id = object_id(@p0, 'V')))`;
}

function catalogueOf(database: string | undefined): string {
  return database === undefined ? "sys" : `${bracket(database)}.sys`;
}

type Shape = Pick<DbColumn, "kind" | "size" | "scale">;

const FIXED: Readonly<Partial<Record<string, Shape>>> = {
  tinyint: { kind: "integer", size: -8 },
  smallint: { kind: "integer", size: 16 },
  int: { kind: "integer", size: 32 },
  bigint: { kind: "integer", size: 64 },
  float: { kind: "double" },
  real: { kind: "real" },
  money: { kind: "decimal", size: 19, scale: 4 },
  smallmoney: { kind: "decimal", size: 10, scale: 4 },
  bit: { kind: "bool" },
  date: { kind: "date" },
  datetime: { kind: "timestamp", scale: 3 },
  smalldatetime: { kind: "timestamp", scale: 0 },
};

const CREATED = {
  num: "float",
  int: "bigint",
  decimal: "decimal",
  char: "nvarchar",
  bool: "bit",
  date: "date",
  datetime: "datetime2",
};

/** A name in brackets. */
export function bracket(name: string): string {
  return `[${name.replaceAll("]", "]]")}]`;
}

/** A column from a row of `columnsSql`. */
export function columnOf(row: ReadonlyArray<string | null>): MsColumn {
  const [name, base, bytes, precision, scale, nullable, defaultId, computed, collationName] = row;
  return {
    name: name ?? "",
    ...typed(base ?? "", Number(bytes), Number(precision), Number(scale)),
    isNullable: nullable === "true",
    hasDefault: defaultId !== "0",
    isComputed: computed === "true",
    collationName: collationName ?? undefined,
  };
}

/** The column that `create` makes for a field. */
export function columnFor(field: Field, name: string): MsColumn {
  if (field.type === "array")
    throw new PlaypenError(`SQL Server has no arrays, so the field ${field.name} cannot be written to it`);
  return {
    name,
    isNullable: true,
    ...typed(CREATED[field.type], -1, field.precision ?? 0, field.scale ?? 6),
  };
}

function typed(
  base: string,
  bytes: number,
  precision: number,
  scale: number,
): Shape & Pick<MsColumn, "base" | "type"> {
  if (/^n?(?:var)?char$/.test(base)) {
    const size = bytes < 0 ? undefined : base.startsWith("n") ? bytes / 2 : bytes;
    return { base, type: `${base}(${size ?? "max"})`, kind: "text", size };
  }
  if (base === "decimal" || base === "numeric")
    return { base, type: `${base}(${precision},${scale})`, kind: "decimal", size: precision, scale };
  if (base === "datetime2" || base === "datetimeoffset" || base === "time")
    return { base, type: `${base}(${scale})`, kind: base === "time" ? "time" : "timestamp", scale };
  return { base, type: base, ...(FIXED[base] ?? { kind: "other" }) };
}
