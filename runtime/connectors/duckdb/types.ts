import {
  BIGINT,
  BOOLEAN,
  DATE,
  DECIMAL,
  DOUBLE,
  LIST,
  TIMESTAMP,
  VARCHAR,
  type DuckDBType,
} from "@duckdb/node-api";
import type { DbColumn } from "../../connect/database/database.js";
import { sqlName } from "../../connect/sql/quote.js";
import type { Field, TableShape } from "../../core/table.js";
import type { FieldType, Typed } from "../../core/types.js";

const DUCK_TYPES: Readonly<Record<Exclude<FieldType, "decimal">, DuckDBType>> = {
  num: DOUBLE,
  int: BIGINT,
  char: VARCHAR,
  bool: BOOLEAN,
  date: DATE,
  datetime: TIMESTAMP,
  array: LIST(DOUBLE),
};

/** The DuckDB type of a field. */
export function duckTypeOf({ type, precision, scale }: Typed): DuckDBType {
  return type === "decimal" ? DECIMAL(precision, scale) : DUCK_TYPES[type];
}

/** The statement that makes an empty table for a queue's rows. */
export function createTable(
  { name, fields }: TableShape,
  columnOf = (field: Field): string => field.name,
): string {
  const columns = fields.map((field) => `${sqlName(columnOf(field))} ${duckTypeOf(field).toString()}`);
  return `create table ${sqlName(name)} (${columns.join(", ")})`;
}

/** What a column of a DuckDB type holds. */
export function columnOf(name: string, type: string, isNullable: boolean): DbColumn {
  const column = { name, type, isNullable };
  const element = /^(.*[^\]])\[\d*\]$/.exec(type)?.[1];
  const inner = element === undefined ? undefined : columnOf(name, element, true);
  if (inner && /^(?:real|decimal|integer)$/.test(inner.kind))
    return { ...column, kind: "other", element: inner };
  const [, unsigned, width = ""] = /^(U?)(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$/.exec(type) ?? [];
  const bits = { TINYINT: 8, SMALLINT: 16, INTEGER: 32, BIGINT: 64, HUGEINT: 128 }[width];
  if (bits !== undefined) return { ...column, kind: "integer", size: unsigned ? -bits : bits };
  const decimal = /^DECIMAL\((\d+),(\d+)\)$/.exec(type);
  if (decimal) return { ...column, kind: "decimal", size: Number(decimal[1]), scale: Number(decimal[2]) };
  if (type.startsWith("TIMESTAMP") && !type.endsWith("]"))
    return { ...column, kind: "timestamp", scale: { TIMESTAMP_S: 0, TIMESTAMP_MS: 3 }[type] ?? 6 };
  const kinds: Partial<Record<string, DbColumn["kind"]>> = {
    DOUBLE: "double",
    FLOAT: "real",
    VARCHAR: "text",
    BOOLEAN: "bool",
    DATE: "date",
    TIME: "time",
    TIME_NS: "time",
  };
  return { ...column, kind: /^DOUBLE\[\d*\]$/.test(type) ? "array" : (kinds[type] ?? "other") };
}
