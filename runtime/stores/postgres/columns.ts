import type { DbColumn } from "../database/database.js";

/** A table's columns: name, type, nullability, and the type that a domain stands for. */
export const COLUMNS_SQL = `
  with recursive c(number, name, shown, nullable, type, modifier) as (
    select attnum, attname, format_type(atttypid, atttypmod), not attnotnull, atttypid, atttypmod
    from pg_attribute where attrelid = $1::regclass and attnum > 0 and not attisdropped
    union all
    select number, name, shown, nullable, typbasetype, typtypmod from c join pg_type t on t.oid = type and typtype = 'd'
  )
  select name, shown, nullable, format_type(type, modifier) from c join pg_type t on t.oid = type and typtype <> 'd' order by number`;

/** What a type, as `format_type` writes it, holds. */
export function describeType(type: string): Pick<DbColumn, "kind" | "size" | "scale"> {
  const [first, second] = /\((.*)\)/.exec(type)?.[1]?.split(",").map(Number) ?? [];
  const name = type.replace(/\(.*\)/, "");
  const bits = { smallint: 16, integer: 32, bigint: 64 }[name];
  if (bits !== undefined) return { kind: "integer", size: bits };
  if (/^(?:text|character|character varying|bpchar)$/.test(name)) return { kind: "text", size: first };
  if (name === "numeric") return { kind: "decimal", size: first, scale: second };
  if (name === "money") return { kind: "decimal", size: 19, scale: 2 };
  if (/^time(?:stamp)? with(?:out)? time zone$/.test(name))
    return { kind: name.startsWith("timestamp") ? "timestamp" : "time", scale: first ?? 6 };
  // An array of a narrower type would round its elements.
  if (type === "double precision[]" || type === "numeric[]") return { kind: "array" };
  const kinds: Partial<Record<string, DbColumn["kind"]>> = {
    "double precision": "double",
    real: "real",
    boolean: "bool",
    date: "date",
  };
  return { kind: kinds[name] ?? "other" };
}

/** A column as an expression whose text the CSV reader takes exactly, by the id of its type. */
export function readable(column: string, typeId: number): string {
  const [MONEY, TIME, TIMESTAMPTZ, TIMETZ] = [790, 1083, 1184, 1266];
  if (typeId === MONEY) return `${column}::numeric`;
  if (typeId === TIME) return `date '1970-01-01' + ${column}`;
  if (typeId === TIMETZ) return `(date '1970-01-01' + ${column}) at time zone 'UTC'`;
  return typeId === TIMESTAMPTZ ? `${column} at time zone 'UTC'` : column;
}
