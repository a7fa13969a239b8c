// The schema as plain data: what `gen schema` prints, and what a user's template is given. Every key is always there.
import { headerOf, typeName } from "../../../runtime/entries/basics.js";
import type { FieldDef, TableDef } from "../schema/model.js";

/** A playpen's resolved schema. */
export interface Model {
  readonly package: string | undefined;
  readonly fields: readonly FieldDef[];
  readonly tables: readonly TableDef[];
}

/** A schema's description. */
export interface Description {
  readonly package: string | null;
  readonly tables: ReadonlyArray<{ readonly name: string; readonly fields: readonly object[] }>;
  readonly fields: readonly object[];
}

/** Describes all the tables, and all the fields of the dictionary. */
export function describeSchema({ package: name, fields, tables }: Model): Description {
  return { package: name ?? null, tables: tables.map(describeTable), fields: fields.map(describeField) };
}

/** Describes one table. */
export function describeTable({
  name,
  descr,
  id,
  nofanout,
  fields,
  origins,
  reserved,
}: TableDef): Description["tables"][number] & Record<string, unknown> {
  return {
    name,
    descr,
    id,
    nofanout,
    key: fields.flatMap((field) => (field.key ? field.name : [])),
    reserved,
    fields: fields.map((field, at) =>
      Object.assign(describeField(field), {
        number: field.number ?? at + 1,
        key: field.key ?? false,
        from: origins.get(field.name) ?? null,
      }),
    ),
  };
}

function describeField(field: FieldDef): object {
  const {
    name,
    descr,
    required = false,
    precision = null,
    scale = null,
    values = null,
    min = null,
    max = null,
    arraylen = null,
    format = null,
  } = field;
  return {
    name,
    type: field.type,
    typeName: typeName(field),
    descr,
    required,
    precision,
    scale,
    values,
    min,
    max,
    arraylen,
    column: headerOf(field),
    format,
  };
}
