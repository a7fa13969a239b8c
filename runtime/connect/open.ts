import { openFileSink } from "../connectors/file/sink.js";
import { openFileSource } from "../connectors/file/source.js";
import { parseOptions, refuseUnknown } from "../engine/step-options.js";
import type { Endpoint, Sink, Source } from "./connector.js";
import type { Database, Login, TableName } from "./database/database.js";
import { parseTableName } from "./database/names.js";
import { dialectsOf, duckdbOptions, isDatabase, isS3, type Direction } from "./dialects.js";

// Each client library is slow to load, so each is loaded by the first statement that needs it.

/** Finds what an `in` statement reads. */
export async function openSource(endpoint: Endpoint): Promise<Source> {
  check("in", endpoint);
  if (!isDatabase(endpoint.options.db)) {
    return isS3(endpoint.path.text)
      ? (await import("../connectors/s3/source.js")).openS3Source(endpoint)
      : openFileSource(endpoint);
  }
  const name = parseTableName(endpoint.path);
  return (await import("./database/source.js")).openTableSource(
    await openDatabase(endpoint, name),
    name,
    endpoint,
  );
}

/** Opens what an `out` statement writes. Nothing there changes yet. */
export async function openSink(endpoint: Endpoint): Promise<Sink> {
  check("out", endpoint);
  if (!isDatabase(endpoint.options.db)) {
    return isS3(endpoint.path.text)
      ? (await import("../connectors/s3/sink.js")).openS3Sink(endpoint)
      : openFileSink(endpoint);
  }
  const name = parseTableName(endpoint.path);
  return (await import("./database/sink.js")).TableSink.open(
    await openDatabase(endpoint, name),
    name,
    endpoint,
  );
}

/** The database that a statement's `db=` and its options name. */
export async function openDatabase(
  { options, run }: Pick<Endpoint, "options" | "run">,
  name: TableName,
): Promise<Database> {
  const kind = options.db?.toLowerCase();
  if (kind === "duckdb")
    return (await import("../connectors/duckdb/database.js")).duckdbFile(
      parseOptions(duckdbOptions, options).file,
      run,
    );
  const stored = await (await import("./secrets/login.js")).readLogin(options.connection, run);
  return openServer(kind, { ...stored, database: name.database ?? stored.database });
}

/** The PostgreSQL or SQL Server database of a login. */
export async function openServer(kind: string | undefined, login: Login): Promise<Database> {
  if (kind === "mssql") return (await import("../connectors/mssql/database.js")).sqlServer(login);
  return (await import("../connectors/postgres/database.js")).postgres(login);
}

function check(direction: Direction, { path, options }: Endpoint): void {
  for (const { title, schemas } of dialectsOf(direction, path.text.replaceAll("*", "_"), options.db))
    refuseUnknown(options, schemas, title);
}
