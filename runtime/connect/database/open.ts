import type { Embedded, Endpoint, Server } from "../connector.js";
import { databaseNamed } from "../lookup.js";
import { parseOptions } from "../options.js";
import { readLogin } from "../secrets/login.js";
import type { Database, TableName } from "./database.js";
import { embeddedOptions } from "./options.js";

/** The database that a statement's `db=` and its options name. */
export async function openDatabase(
  { options, run }: Pick<Endpoint, "options" | "run">,
  name: TableName,
): Promise<Database> {
  const connector = databaseNamed(run.connectors, options.db) as Server | Embedded;
  if (connector.kind === "embedded") return connector.open(parseOptions(embeddedOptions, options).file, run);
  const stored = await readLogin(options.connection, run);
  return connector.open({ ...stored, database: name.database ?? stored.database });
}
