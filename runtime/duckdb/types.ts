import { BIGINT, BOOLEAN, DATE, DOUBLE, LIST, TIMESTAMP, VARCHAR, type DuckDBType } from "@duckdb/node-api";
import type { Field, FieldType, TableShape } from "../table.js";
import { sqlName } from "../sql/quote.js";

/** The DuckDB type of each field type. */
export const DUCK_TYPES: Readonly<Record<FieldType, DuckDBType>> = {
  num: DOUBLE,
  int: BIGINT,
  char: VARCHAR,
  bool: BOOLEAN,
  date: DATE,
  datetime: TIMESTAMP,
  array: LIST(DOUBLE),
};

/** The statement that makes an empty table for a queue's rows. */
export function createTable(
  { name, fields }: TableShape,
  columnOf = (field: Field): string => field.name,
): string {
  const columns = fields.map((field) => `${sqlName(columnOf(field))} ${DUCK_TYPES[field.type].toString()}`);
  return `create table ${sqlName(name)} (${columns.join(", ")})`;
}
