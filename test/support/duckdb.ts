import { DuckDBInstance } from "@duckdb/node-api";

// Opening a database takes far longer than attaching a file to one.
let shared: Promise<DuckDBInstance> | undefined;
let attached = 0;

/** Runs SQL in a DuckDB of the test's own, and gives the last result's rows as JSON values. */
export async function duck(sql: string, file = ":memory:") {
  const connection = await (await (shared ??= DuckDBInstance.create())).connect();
  const name = `db${++attached}`;
  await connection.run(`attach '${file.replaceAll("'", "''")}' as ${name}; use ${name}`);
  try {
    return (await connection.runAndReadAll(sql)).getRowsJson();
  } finally {
    await connection.run(`use memory; detach ${name}`);
    connection.closeSync();
  }
}
