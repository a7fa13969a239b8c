import type { SqlDialect } from "../../connect/database/database.js";
import { sqlText } from "../../connect/sql/quote.js";
import { bracket, columnFor } from "./columns.js";

/** SQL Server's SQL. */
export const DIALECT: SqlDialect = {
  quote: bracket,
  literal: (text) => `N${sqlText(text)}`,
  columnFor,
  // A key takes at most 900 bytes, and the usual collations ignore case.
  comparedText: ({ key }) => `nvarchar(${key ? 450 : "max"}) collate Latin1_General_100_BIN2`,
  holdsNaN: [],
};
