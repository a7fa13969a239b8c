import type { Database, Login } from "../../connect/database/database.js";
import { PlaypenError, quote } from "../../core/errors.js";
import { MsConnection } from "./connection.js";
import { DIALECT } from "./dialect.js";
import { DEFAULT_PORT } from "./driver.js";
import { stageRows } from "./rows.js";

/** A SQL Server database. */
export function sqlServer(login: Login): Database {
  return {
    identity: `mssql ${login.user}@${login.host}:${login.port ?? DEFAULT_PORT}/${login.database ?? ""}`,
    location: `mssql ${login.host}:${login.port ?? DEFAULT_PORT}/${login.database ?? ""}`,
    connect: () => MsConnection.open(login),
    ...DIALECT,
    placeholder: (index) => `@p${index}`,
    lacksArrays: true,
    retype({ name, kind }, to): string {
      // SQL Server turns a float into text with only six digits.
      if (to.kind !== "text" || !["double", "real", "decimal"].includes(kind)) return to.type;
      throw new PlaypenError(
        `the column ${quote(name)} holds numbers, and the file has other values; make it a text column first`,
      );
    },
    stage: stageRows,
  };
}
