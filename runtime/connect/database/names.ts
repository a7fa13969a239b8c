import { MOST_DIGITS } from "../../batch/types/decimal.js";
import { list, PlaypenError, quote } from "../../core/errors.js";
import type { FieldType, Typed } from "../../core/types.js";
import type { SourceColumn } from "../format.js";
import type { Expanded } from "../params/params.js";
import type { Database, DbColumn, TableName } from "./database.js";

const PART = /"((?:[^"]|"")+)"|\[((?:[^\]]|\]\])+)\]|([^.]+)/y;

/** Splits `[database.][schema.]table`. A part with a dot in it goes in "quotes" or [brackets]. */
export function parseTableName({ text, shown, facts = [] }: Expanded): TableName {
  if (facts.some((fact) => /[."\]]/.test(fact)))
    throw new PlaypenError(`a fact would lead the table ${quote(shown)} out of its schema`);
  const parts: string[] = [];
  for (let at = 0; at <= text.length; at = PART.lastIndex + 1) {
    PART.lastIndex = at;
    const [, quoted, bracketed, bare] = PART.exec(text) ?? [];
    const part = quoted?.replaceAll('""', '"') ?? bracketed?.replaceAll("]]", "]") ?? bare;
    if (part === undefined || parts.push(part) > 3 || (text[PART.lastIndex] ?? ".") !== ".") {
      throw new PlaypenError(`${quote(shown)} is not a table's name: write [database.][schema.]table`);
    }
  }
  const [table = "", schema, database] = parts.toReversed();
  return { database, schema, table };
}

/** A table's name as SQL, without its database. */
export function tableSql(database: Pick<Database, "quote">, { schema, table }: TableName): string {
  return [schema, table].flatMap((part) => (part === undefined ? [] : [database.quote(part)])).join(".");
}

/** Picks, among tables whose names match when case is ignored, the one that matches exactly, or else the only one. */
export function chooseTable<Found extends { readonly schema: string; readonly table: string }>(
  wanted: TableName,
  found: readonly Found[],
): Found | undefined {
  const narrow = (candidates: readonly Found[], part: "schema" | "table"): readonly Found[] => {
    const exact = candidates.filter((each) => each[part] === wanted[part]);
    return exact.length > 0 ? exact : candidates;
  };
  const best = narrow(narrow(found, "schema"), "table");
  if (best.length <= 1) return best[0];
  throw new PlaypenError(
    `the name fits ${list(best.map(({ schema, table }) => `${schema}.${table}`))}; write it in its exact case`,
  );
}

const FIELD_TYPES: Readonly<Partial<Record<DbColumn["kind"], FieldType>>> = {
  double: "num",
  real: "num",
  text: "char",
  bool: "bool",
  date: "date",
  timestamp: "datetime",
  time: "datetime",
};

/** A database's column as a source's. The type of any other kind depends on its values. */
export function sourceColumn(column: DbColumn): SourceColumn {
  const { name, kind, type, size = 64 } = column;
  const decimal = decimalOf(column);
  if (decimal !== undefined) return { header: name, ...decimal, isUntyped: true };
  const fieldType =
    kind === "integer" && size <= 64 && size > -64
      ? "int"
      : kind === "array" && type.endsWith("[]")
        ? "array"
        : FIELD_TYPES[kind];
  return { header: name, type: fieldType, isUntyped: kind === "decimal" };
}

/** The `decimal` type that matches a column, if there is one. */
export function decimalOf({ kind, size: precision = Infinity, scale = 0 }: DbColumn): Typed | undefined {
  return kind === "decimal" && precision <= MOST_DIGITS && scale >= 0 && scale <= precision
    ? { type: "decimal", precision, scale }
    : undefined;
}
