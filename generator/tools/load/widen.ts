import {
  MOST_DIGITS,
  PlaypenError,
  quote,
  reasonOf,
  type FieldType,
  type Typed,
} from "../../../runtime/entries/basics.js";
import { decimalOf, type Connection, type DbColumn, type DbTable } from "../../../runtime/entries/data.js";
import { typeAlone, type InferredColumn } from "../infer/infer.js";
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
export function fittingType(column: InferredColumn, stored: DbColumn): Typed | undefined {
  const [{ type, format, hasValues, isLong }, own] = [column, ownType(stored)];
  if (stored.kind === "decimal" && hasValues) {
    // Text goes to a decimal digit for digit, and the sink refuses what is no number.
    return type === "int" || type === "decimal" || format === "percent"
      ? typeAlone(column)
      : { type: "char" };
  }
  if (!hasValues || own === type || own === "char") return { type: own };
  if (own === "num" && type === "int" && !isLong) return { type };
  return own === "datetime" && type === "date" ? { type: own } : undefined;
}

/** The field type that matches a stored column. */
export function ownType({ kind }: DbColumn): FieldType {
  return OWN_TYPES[kind];
}

/** The type that holds values of `type` as well as a stored column's own. */
export async function widerType(
  { type, scale = 0 }: Typed,
  stored: DbColumn,
  table: DbTable,
  connection: Connection,
  { database }: Destination,
): Promise<Typed> {
  const own = ownType(stored);
  // Any `int` has at most 19 digits.
  if (own === "int" && type === "decimal" && scale <= MOST_DIGITS - 19)
    return { type, precision: MOST_DIGITS, scale };
  const name = database.quote(stored.name);
  const holdsLong = async (): Promise<boolean> => {
    const [[found] = []] = await connection.execute(
      `select count(*) from ${table.sql} where ${name} > ${2 ** 53} or ${name} < ${-(2 ** 53)}`,
    );
    return found !== "0";
  };
  const isWider =
    (own === "date" && type === "datetime") || (own === "int" && type === "num" && !(await holdsLong()));
  return { type: isWider ? type : "char" };
}

/** The decimal that holds both a file's values and a stored column's, if the column alone does not. */
export function widerDecimal({ type, precision = 0, scale = 0 }: Typed, stored: DbColumn): Typed | undefined {
  const { precision: ownPrecision = Infinity, scale: ownScale = Infinity } = decimalOf(stored) ?? {};
  const fits =
    type !== "decimal" ||
    (scale <= ownScale && precision - scale <= ownPrecision - ownScale) ||
    ownPrecision === Infinity;
  const wider = { type, precision: MOST_DIGITS, scale: Math.max(scale, ownScale) };
  return fits || (wider.precision === ownPrecision && wider.scale === ownScale) ? undefined : wider;
}

/** Gives a stored column a wider type. */
export async function widen(
  wider: Typed,
  stored: DbColumn,
  table: DbTable,
  connection: Connection,
  { database }: Destination,
): Promise<void> {
  const [name, to] = [
    database.quote(stored.name),
    database.columnFor({ name: stored.name, ...typeAlone(wider) }, stored.name),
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
