import { DuckDBInstance } from "@duckdb/node-api";

const [sql, file = ":memory:"] = process.argv.slice(2);
const instance = await DuckDBInstance.create(file, { threads: "2" });
const connection = await instance.connect();
await connection.run(sql);
connection.closeSync();
instance.closeSync();
