import type { DbColumn } from "../../connect/database/database.js";
import type { NativeNumber } from "../../connect/values/forms.js";

/** A column, and the type that it has or that its domain stands for. */
export interface PgColumn extends DbColumn {
  readonly base?: string;
}

/** A table's columns: name, type, nullability, and the type that a domain stands for. */
export const COLUMNS_SQL = `
  with recursive c(number, name, shown, nullable, type, modifier) as (
    select attnum, attname, format_type(atttypid, atttypmod), not attnotnull, atttypid, atttypmod
    from pg_attribute where attrelid = $1::regclass and attnum > 0 and not attisdropped
    union all
    select number, name, shown, nullable, typbasetype, typtypmod from c join pg_type t on t.oid = type and typtype = 'd'
  )
  select name, shown, nullable, format_type(type, modifier) from c join pg_type t on t.oid = type and typtype <> 'd' order by number`;

/** What a type, as `format_type` writes it, holds. The server's currency decides how many decimals `money` has. */
export function describeType(
  type: string,
  moneyScale: number,
): Pick<DbColumn, "kind" | "size" | "scale" | "element"> {
  if (type === "double precision[]" || type === "numeric[]") return { kind: "array" };
  const element = type.endsWith("[]") ? describeType(type.slice(0, -2), moneyScale) : undefined;
  if (element !== undefined)
    return { kind: "other", ...(/^(?:real|decimal|integer)$/.test(element.kind) && { element }) };
  const [first, second] = /\((.*)\)/.exec(type)?.[1]?.split(",").map(Number) ?? [];
  const name = type.replace(/\(.*\)/, "");
  const bits = { smallint: 16, integer: 32, bigint: 64 }[name];
  if (bits !== undefined) return { kind: "integer", size: bits };
  if (/^(?:text|character|character varying|bpchar)$/.test(name)) return { kind: "text", size: first };
  if (name === "numeric") return { kind: "decimal", size: first, scale: second };
  if (name === "money") return { kind: "decimal", size: 19, scale: moneyScale };
  if (/^time(?:stamp)? with(?:out)? time zone$/.test(name))
    return { kind: name.startsWith("timestamp") ? "timestamp" : "time", scale: first ?? 6 };
  const kinds: Partial<Record<string, DbColumn["kind"]>> = {
    "double precision": "double",
    real: "real",
    boolean: "bool",
    date: "date",
  };
  return { kind: kinds[name] ?? "other" };
}

/**
 * A column as an expression whose text the CSV reader takes exactly, by the id of its type. The server's own style
 * of date stays in force, since views may depend on it, but JSON spells dates as ISO under any.
 */
export function readable(column: string, typeId: number, isForDay: boolean, isIsoStyle: boolean): string {
  const [MONEY, MONEY_ARRAY, DATE, TIME, TIMESTAMP, TIMESTAMPTZ, TIMETZ] = [
    790, 791, 1082, 1083, 1114, 1184, 1266,
  ];
  if (typeId === MONEY || typeId === MONEY_ARRAY) return `${column}::numeric${typeId === MONEY ? "" : "[]"}`;
  const moments: Partial<Record<number, string>> = {
    [DATE]: column,
    [TIMESTAMP]: column,
    [TIME]: `date '1970-01-01' + ${column}`,
    [TIMETZ]: `(date '1970-01-01' + ${column}) at time zone 'UTC'`,
    // We write a day as midnight in UTC. Any other instant has the day that it has in the server's zone.
    [TIMESTAMPTZ]: isForDay
      ? `case when (${column} at time zone 'UTC')::time = '00:00' then ${column} at time zone 'UTC' else ${column}::timestamp end`
      : `${column} at time zone 'UTC'`,
  };
  const moment = moments[typeId];
  return moment === undefined || isIsoStyle
    ? (moment ?? column)
    : `replace(to_json(${moment}) #>> '{}', 'T', ' ')`;
}

/** How the type of an id holds numbers, if it is an integer, a float, `money` or `numeric`. */
export function nativeNumber(typeId: number): NativeNumber | undefined {
  return typeId === 701 ? "double" : [20, 21, 23, 700, 790, 1700].includes(typeId) ? "exact" : undefined;
}
