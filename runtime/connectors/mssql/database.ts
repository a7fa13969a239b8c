import type { Database, Login } from "../../connect/database/database.js";
import { bracket, columnFor } from "./columns.js";
import { MsConnection } from "./connection.js";
import { DEFAULT_PORT } from "./driver.js";
import { stageRows } from "./rows.js";

/** A SQL Server database. */
export function sqlServer(login: Login): Database {
  return {
    identity: `mssql ${login.user}@${login.host}:${login.port ?? DEFAULT_PORT}/${login.database ?? ""}`,
    location: `mssql ${login.host}:${login.port ?? DEFAULT_PORT}/${login.database ?? ""}`,
    connect: () => MsConnection.open(login),
    quote: bracket,
    placeholder: (index) => `@p${index}`,
    columnFor,
    stage: stageRows,
  };
}
