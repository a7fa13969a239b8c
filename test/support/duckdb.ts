import { DuckDBInstance } from "@duckdb/node-api";

/** Runs SQL in a DuckDB of the test's own, and gives the last result's rows as JSON values. */
export async function duck(sql: string, file = ":memory:") {
  const instance = await DuckDBInstance.create(file);
  const connection = await instance.connect();
  try {
    return (await connection.runAndReadAll(sql)).getRowsJson();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
