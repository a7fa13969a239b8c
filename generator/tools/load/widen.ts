import { PlaypenError, quote, reasonOf, type FieldType } from "../../../runtime/entries/basics.js";
import type { Connection, DbColumn, DbTable } from "../../../runtime/entries/data.js";
import type { InferredColumn } from "../infer/infer.js";
import type { Destination } from "./destination.js";

/** The field type that each kind of column is read as, when the file gives no reason for another. */
const OWN_TYPES: Readonly<Record<DbColumn["kind"], FieldType>> = {
  double: "num",
  real: "num",
  decimal: "num",
  integer: "int",
  text: "char",
  bool: "bool",
  date: "date",
  timestamp: "datetime",
  time: "datetime",
  array: "array",
  other: "char",
};

/** The type that a stored column takes a file's column as, if that is plain without reading the file again. */
export function fittingType(
  { type, format, hasValues, isLong }: InferredColumn,
  stored: DbColumn,
): FieldType | undefined {
  const own = ownType(stored);
  if (!hasValues || own === type || own === "char") return own;
  // Text goes to a decimal digit for digit, and the sink refuses what is no number.
  if (stored.kind === "decimal") return type === "int" || format === "percent" ? type : "char";
  if (own === "num" && type === "int" && !isLong) return type;
  return own === "datetime" && type === "date" ? own : undefined;
}

/** The field type that matches a stored column. */
export function ownType({ kind }: DbColumn): FieldType {
  return OWN_TYPES[kind];
}

/** The type that holds values of `type` as well as a stored column's own. */
export async function widerType(
  type: FieldType,
  stored: DbColumn,
  table: DbTable,
  connection: Connection,
  { database }: Destination,
): Promise<FieldType> {
  const own = ownType(stored);
  const name = database.quote(stored.name);
  const holdsLong = async (): Promise<boolean> => {
    const [[found] = []] = await connection.execute(
      `select count(*) from ${table.sql} where ${name} > ${2 ** 53} or ${name} < ${-(2 ** 53)}`,
    );
    return found !== "0";
  };
  const isWider =
    (own === "date" && type === "datetime") || (own === "int" && type === "num" && !(await holdsLong()));
  return isWider ? type : "char";
}

/** Gives a stored column a wider type. */
export async function widen(
  wider: FieldType,
  stored: DbColumn,
  table: DbTable,
  connection: Connection,
  { database }: Destination,
): Promise<void> {
  const [name, to] = [
    database.quote(stored.name),
    database.columnFor({ name: stored.name, type: wider }, stored.name),
  ];
  const change = database.retype?.(stored, to) ?? `type ${to.type} using cast(${name} as ${to.type})`;
  await connection
    .execute(`alter table ${table.sql} alter column ${name} ${change}`)
    .catch((error: unknown) =>
      Promise.reject(
        new PlaypenError(
          `the column ${quote(stored.name)} has to become ${to.type}, so change it yourself, or drop what depends on it: ${reasonOf(error)}`,
        ),
      ),
    );
}
