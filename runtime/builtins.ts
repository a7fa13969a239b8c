import type { Connector } from "./connect/connector.js";
import { csv } from "./connectors/csv/connector.js";
import { duckdb } from "./connectors/duckdb/connector.js";
import { file } from "./connectors/file/connector.js";
import { json, jsonLines } from "./connectors/json/connector.js";
import { mssql } from "./connectors/mssql/connector.js";
import { parquet } from "./connectors/parquet/connector.js";
import { pg } from "./connectors/postgres/connector.js";
import { s3 } from "./connectors/s3/connector.js";
import { sas } from "./connectors/sas/connector.js";
import { xlsx } from "./connectors/xlsx/connector.js";
import type { Hosts } from "./engine/hosts.js";
import { ThreadPool } from "./hosts/threads/pool.js";
import { TypeScriptRunner } from "./hosts/typescript/runner.js";

/** Every connector. The first format is the default. */
export const CONNECTORS: readonly Connector[] = [
  csv,
  json,
  jsonLines,
  parquet,
  xlsx,
  sas,
  file,
  s3,
  pg,
  mssql,
  duckdb,
];

/** Every host. */
export const HOSTS: Hosts = {
  node: async (stage) => new TypeScriptRunner(stage),
  python: async (stage) => new (await import("./hosts/python/runner.js")).PythonRunner(stage),
  sql: async (context) => (await import("./hosts/sql/step.js")).planSql(context),
  sorter: async (run, table, by) => (await import("./hosts/sql/sorter.js")).openSorter(run, table, by),
  threads: async (size, run, withCode) => new ThreadPool(size, run, withCode),
  workers: async (placement, run) =>
    (await (await import("./hosts/nats/remote.js")).RemotePool.connect(placement, run)).start(),
};
