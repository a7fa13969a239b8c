import type { Database, Login } from "../../connect/database/database.js";
import { sqlName } from "../../connect/sql/quote.js";
import { PgConnection } from "./connection.js";
import { stageCopy } from "./copy-text.js";
import { DIALECT } from "./dialect.js";

/** A PostgreSQL database. */
export function postgres(login: Login): Database {
  return {
    identity: `pg ${login.user}@${login.host}:${login.port ?? 5432}/${login.database ?? login.user}`,
    location: `pg ${login.host}:${login.port ?? 5432}/${login.database ?? login.user}`,
    connect: () => PgConnection.open(login),
    ...DIALECT,
    placeholder: (index) => `$${index + 1}`,
    // PostgreSQL would spell a date in its own style, but JSON has ISO.
    retype: ({ name, kind }, to) =>
      to.kind === "text" && ["date", "timestamp", "time"].includes(kind)
        ? `type text using replace(to_json(${sqlName(name)}) #>> '{}', 'T', ' ')`
        : undefined,
    stage: stageCopy,
  };
}
