import type { Database, DbColumn, Login } from "../../connect/database/database.js";
import { sqlName } from "../../connect/sql/quote.js";
import type { FieldType } from "../../core/types/types.js";
import { PgConnection } from "./connection.js";
import { stageCopy } from "./copy-text.js";

const COLUMNS: Readonly<
  Record<Exclude<FieldType, "decimal">, Pick<DbColumn, "type" | "kind" | "size" | "scale">>
> = {
  num: { type: "double precision", kind: "double" },
  int: { type: "bigint", kind: "integer", size: 64 },
  char: { type: "text", kind: "text" },
  bool: { type: "boolean", kind: "bool" },
  date: { type: "date", kind: "date" },
  datetime: { type: "timestamp", kind: "timestamp", scale: 6 },
  array: { type: "double precision[]", kind: "array" },
};

/** A PostgreSQL database. */
export function postgres(login: Login): Database {
  return {
    identity: `pg ${login.user}@${login.host}:${login.port ?? 5432}/${login.database ?? login.user}`,
    location: `pg ${login.host}:${login.port ?? 5432}/${login.database ?? login.user}`,
    connect: () => PgConnection.open(login),
    quote: sqlName,
    placeholder: (index) => `$${index + 1}`,
    columnFor: ({ type, precision: size, scale }, name) => ({
      name,
      isNullable: true,
      ...(type === "decimal"
        ? { type: `numeric(${size},${scale})`, kind: "decimal", size, scale }
        : COLUMNS[type]),
    }),
    // PostgreSQL would spell a date in its own style, but JSON has ISO.
    retype: ({ name, kind }, to) =>
      to.kind === "text" && ["date", "timestamp", "time"].includes(kind)
        ? `type text using replace(to_json(${sqlName(name)}) #>> '{}', 'T', ' ')`
        : undefined,
    stage: stageCopy,
  };
}
