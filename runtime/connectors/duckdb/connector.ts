import type { Embedded } from "../../connect/connector.js";

/** A DuckDB file. */
export const duckdb: Embedded = {
  kind: "embedded",
  name: "duckdb",
  title: "DuckDB",
  open: async (file, run) => (await import("./database.js")).duckdbFile(file, run),
  dialect: async () => (await import("./dialect.js")).DIALECT,
};
