import type { SqlDialect } from "../../connect/database/database.js";
import { sqlName, sqlText } from "../../connect/sql/quote.js";
import { columnOf, duckTypeOf } from "./types.js";

/** DuckDB's SQL. */
export const DIALECT: SqlDialect = {
  quote: sqlName,
  literal: sqlText,
  columnFor: (field, name) => columnOf(name, duckTypeOf(field).toString(), true),
  holdsNaN: ["double"],
};
