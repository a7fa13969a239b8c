// For the generator: DuckDB, which checks and parses SQL.
export * from "../connectors/duckdb/session.js";
export * from "../connectors/duckdb/types.js";
export * from "../hosts/sql/macros.js";
export * from "../connectors/duckdb/results.js";
export * from "../connectors/duckdb/table-loader.js";
