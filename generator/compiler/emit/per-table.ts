import { byCodeUnit } from "../name-map.js";
import { declarationOf, type FieldDef, type TableDef } from "../schema/model.js";

const keys = new WeakMap<TableDef | FieldDef, string>();
/** For each table, all that its text depends on, and each kind of text as it was last made. */
const made = new Map<string, { key: string; texts: Map<string, string> }>();

/** Some kind of text for a table. It is made again only if the table has changed, since a save in watch mode changes few. */
export function textFor(table: TableDef, kind: string, make: () => string): string {
  const { name, descr, nofanout, id, otherIds, reserved, fields, origins } = table;
  const key =
    keys.get(table) ??
    JSON.stringify([descr, nofanout, id, otherIds, reserved, [...origins]]) + fields.map(keyOf).join();
  const last = made.get(name);
  const entry = last?.key === key ? last : { key, texts: new Map<string, string>() };
  const text = entry.texts.get(kind) ?? make();
  keys.set(table, entry.key);
  made.set(name, entry);
  entry.texts.set(kind, text);
  return text;
}

function keyOf(field: FieldDef): string {
  const key = keys.get(field) ?? JSON.stringify([declarationOf(field), field.descr]);
  keys.set(field, key);
  return key;
}

/** Tables in the order of their names. */
export function inOrder(tables: readonly TableDef[]): TableDef[] {
  return tables.toSorted((a, b) => byCodeUnit(a.name.toLowerCase(), b.name.toLowerCase()));
}
