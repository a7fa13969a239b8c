import type { Field } from "../../../runtime/entries/basics.js";
import type { Place } from "../diagnostics.js";
import type { NameMap } from "../name-map.js";

/** A row of `dictionary.csv`. A table that marks it has a copy of its own, so fields are compared by name. */
export interface FieldDef extends Field {
  readonly descr: string;
  readonly place: Place;
  /** Whether the row had an error, which has been reported. */
  readonly isBroken: boolean;
}

/** A table with its inheritance resolved. */
export interface TableDef {
  readonly name: string;
  readonly descr: string;
  readonly nofanout: boolean;
  readonly fields: readonly FieldDef[];
  /** For each inherited field, by name, the table that first lists it. */
  readonly origins: ReadonlyMap<string, string>;
  readonly place: Place;
  /** Whether an error, which has been reported, leaves its fields in doubt. */
  readonly isBroken: boolean;
}

/** The two schema files, read and checked. */
export interface Schema {
  readonly fields: NameMap<FieldDef>;
  readonly tables: NameMap<TableDef>;
}

/** Whether a table has a field of the same name. */
export function hasField(table: TableDef, { name }: Field): boolean {
  const names = fieldNames.get(table) ?? new Set(table.fields.map((field) => field.name));
  fieldNames.set(table, names);
  return names.has(name);
}

const fieldNames = new WeakMap<TableDef, ReadonlySet<string>>();
