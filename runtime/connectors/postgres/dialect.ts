import type { DbColumn, SqlDialect } from "../../connect/database/database.js";
import { sqlName, sqlText } from "../../connect/sql/quote.js";
import type { FieldType } from "../../core/types.js";

const COLUMNS: Readonly<
  Record<Exclude<FieldType, "decimal">, Pick<DbColumn, "type" | "kind" | "size" | "scale">>
> = {
  num: { type: "double precision", kind: "double" },
  int: { type: "bigint", kind: "integer", size: 64 },
  char: { type: "text", kind: "text" },
  bool: { type: "boolean", kind: "bool" },
  date: { type: "date", kind: "date" },
  datetime: { type: "timestamp", kind: "timestamp", scale: 6 },
  array: { type: "double precision[]", kind: "array" },
};

/** PostgreSQL's SQL. */
export const DIALECT: SqlDialect = {
  quote: sqlName,
  literal: sqlText,
  holdsNaN: ["double", "decimal"],
  columnFor: ({ type, precision: size, scale }, name) => ({
    name,
    isNullable: true,
    ...(type === "decimal"
      ? { type: `numeric(${size},${scale})`, kind: "decimal", size, scale }
      : COLUMNS[type]),
  }),
};
