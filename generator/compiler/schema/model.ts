import type { Field } from "../../../runtime/entries/basics.js";
import { SourceFile, type Place } from "../diagnostics.js";
import type { NameMap } from "../name-map.js";

/** A row of `dictionary.csv`. A table that marks it has a copy of its own, so fields are compared by name. */
export interface FieldDef extends Field {
  readonly descr: string;
  readonly place: Place;
  /** Whether the row had an error, which has been reported. */
  readonly isBroken: boolean;
}

/** What the lock says of a table. Ids are written as `0x` and sixteen digits. */
export interface Numbering {
  readonly id: string;
  /** The other ids that it has had, each with the reason why such bytes are refused, or none. */
  readonly otherIds: ReadonlyArray<{ readonly id: string; readonly reason: string }>;
  /** The numbers of fields that it no longer has. */
  readonly reserved: readonly number[];
}

/** A table with its inheritance resolved. */
export interface TableDef extends Numbering {
  readonly name: string;
  readonly descr: string;
  readonly nofanout: boolean;
  readonly fields: readonly FieldDef[];
  /** The fields that it or a parent marks as required. A key is not among them, since it is not inherited. */
  readonly marked: readonly string[];
  /** For each inherited field, by name, the table that first lists it. */
  readonly origins: ReadonlyMap<string, string>;
  readonly place: Place;
  /** Whether an error, which has been reported, leaves its fields in doubt. */
  readonly isBroken: boolean;
}

/** The schema files of one folder, whose path is from the playpen's root. */
export interface SchemaFiles {
  readonly folder: string;
  readonly dictionary: SourceFile | undefined;
  readonly tables: SourceFile | undefined;
  readonly lock: SourceFile | undefined;
  /** Where `config.yaml` includes it. */
  readonly place?: Place;
}

/** The schema files, read and checked. */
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

/** A field as the runtime has it. */
export function declarationOf({
  descr: _descr,
  place: _place,
  isBroken: _isBroken,
  ...field
}: FieldDef): Field {
  return field;
}
