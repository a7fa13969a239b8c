import { headerOf, list, quote, reasonOf } from "../../../runtime/entries/basics.js";
import { CONNECTORS } from "../../../runtime/entries/connectors.js";
import type { DbColumn, SqlDialect } from "../../../runtime/entries/data.js";
import { SourceError, type Place } from "../diagnostics.js";
import { oneLine } from "../emit/escape.js";
import { SCHEMA_HEADER } from "../emit/header.js";
import { textFor } from "../emit/per-table.js";
import { render } from "../emit/render.js";
import type { FieldDef, TableDef } from "../schema/model.js";

/** For each table, the statement that creates it, with the columns that the `create` flag would make and all its rules. */
export async function emitDefinitions(
  tables: readonly TableDef[],
  out: string,
  { dialect: name, place }: { dialect: string; place: Place },
): Promise<Array<[string, string]>> {
  const databases = CONNECTORS.filter((connector) => "dialect" in connector);
  const dialect = await databases.find((connector) => connector.name === name)?.dialect();
  if (dialect === undefined)
    throw new SourceError(
      "config",
      place,
      `dialect must be one of ${list(databases.map((connector) => connector.name))}, got ${quote(name)}`,
    );
  return tables.map((table) => [
    `${out}/${table.name.toLowerCase()}.sql`,
    textFor(table, `sql ${name}`, () => definitionOf(table, dialect)),
  ]);
}

function definitionOf({ name, descr, fields }: TableDef, dialect: SqlDialect): string {
  const key = fields.flatMap((field) => (field.key ? dialect.quote(headerOf(field)) : []));
  const lines = [
    ...fields.map((field) => ({ comment: oneLine(field.descr), text: columnOf(field, dialect) })),
    ...(key.length > 0 ? [{ comment: "", text: `primary key (${key.join(", ")})` }] : []),
  ];
  return render("table.sql", {
    header: SCHEMA_HEADER,
    comment: oneLine(descr),
    name: dialect.quote(name),
    lines,
  });
}

function columnOf(field: FieldDef, dialect: SqlDialect): string {
  const { type, required, key, values, min, max, arraylen } = field;
  const name = dialect.quote(headerOf(field));
  let column: DbColumn;
  try {
    column = dialect.columnFor(field, headerOf(field));
  } catch (error) {
    throw new SourceError("type-mismatch", field.place, reasonOf(error));
  }
  const bound = (text: string): string =>
    type.startsWith("date")
      ? dialect.literal(text.replace("T", " ").replace("Z", ""))
      : type === "num" && !/e/.test(text) && text.length > 15
        ? `${text}e0`
        : text;
  const refusesNaN = type === "decimal" || required || (min ?? max) !== undefined;
  const checks = [
    values && `${name} in (${values.map((value) => dialect.literal(value)).join(", ")})`,
    min && `${name} >= ${bound(min)}`,
    max && `${name} <= ${bound(max)}`,
    arraylen && `array_length(${name}, 1) <= ${arraylen}`,
    // These databases take NaN for more than any number.
    refusesNaN && max === undefined && dialect.holdsNaN.includes(column.kind) && `${name} <> 'NaN'`,
  ].filter(Boolean);
  const own = (type === "char" && (key ?? values) && dialect.comparedText?.(field)) || column.type;
  return `${name} ${own}${required ? " not null" : ""}${checks.length > 0 ? ` check (${checks.join(" and ")})` : ""}`;
}
