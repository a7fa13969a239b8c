import { typeName } from "../../../runtime/entries/basics.js";
import { lineOf, type Diagnostics } from "../diagnostics.js";
import { readLock, type Lock } from "../lock/lock-file.js";
import { followRenames, originOf, usedOrigins } from "../lock/renames.js";
import { numberIncludedTables, numberOwnTables } from "../lock/number-tables.js";
import { NameMap } from "../name-map.js";
import { readBlocks } from "./blocks.js";
import { readDictionary } from "./dictionary.js";
import { declarationOf, type FieldDef, type Schema, type SchemaFiles, type TableDef } from "./model.js";
import { resolveTables } from "./resolve.js";

/** A playpen's schema, with its lock as it was found and as it should be now. */
export interface LockedSchema extends Schema {
  readonly lock: Lock;
  readonly locked: Lock;
}

/** Reads a playpen's own schema files on top of those that it includes. Gives nothing if one cannot be read far enough to check against. */
export function readSchema(
  own: SchemaFiles,
  includes: readonly SchemaFiles[],
  diagnostics: Diagnostics,
): LockedSchema | undefined {
  const schema: Schema = { fields: new NameMap(), tables: new NameMap() };
  const included = new Map<string, string>();
  for (const files of includes) {
    const { tables, names } = readFiles(files, schema, diagnostics);
    if (tables === undefined) return undefined;
    const lock = readLock(files.lock, diagnostics);
    for (const table of numberIncludedTables(
      tables,
      files,
      lock,
      followRenames(lock, tables, included),
      diagnostics,
    ))
      addTable(table, schema, true, diagnostics);
    for (const name of names) included.set(name, originOf(lock, name));
  }
  const { tables: all } = readFiles(own, schema, diagnostics);
  if (all === undefined) return undefined;
  const lock = readLock(own.lock, diagnostics);
  const { tables, locked } = numberOwnTables(
    all.filter(({ name }) => !schema.tables.has(name)),
    followRenames(lock, all, included),
    diagnostics,
  );
  for (const table of [...all.filter(({ name }) => schema.tables.has(name)), ...tables])
    addTable(table, schema, false, diagnostics);
  return {
    ...schema,
    lock,
    locked: { ...lock, tables: locked, included: usedOrigins(locked.values(), included) },
  };
}

/** Adds the files' fields to the schema, and gives their tables and the names of the fields that are new to it. */
function readFiles(
  { dictionary, tables }: SchemaFiles,
  schema: Schema,
  diagnostics: Diagnostics,
): { tables: TableDef[] | undefined; names: string[] } {
  const fields = dictionary ? readDictionary(dictionary, diagnostics) : new NameMap<FieldDef>();
  if (fields === undefined) return { tables: undefined, names: [] };
  const names = fields.values().flatMap(({ name }) => (schema.fields.has(name) ? [] : name));
  for (const field of fields.values()) {
    const first = schema.fields.claim(field.name, field);
    const difference = first && !first.isBroken && !field.isBroken && differenceOf(first, field);
    if (difference)
      diagnostics.error(
        "duplicate",
        field.place,
        `the field ${field.name} is defined otherwise at ${lineOf(first.place)}: ${difference}`,
      );
  }
  const blocks = tables ? readBlocks(tables, schema.fields, diagnostics) : [];
  return { tables: blocks && resolveTables(blocks, schema.fields, schema.tables, diagnostics), names };
}

function addTable(table: TableDef, { tables }: Schema, hasNumbers: boolean, diagnostics: Diagnostics): void {
  const first = tables.claim(table.name, table);
  if (first === undefined || first.isBroken || table.isBroken) return;
  const spell = ({ name, nofanout, fields }: TableDef): string =>
    `${name}${nofanout ? " (nofanout)" : ""} has ${fields.map((field) => field.name + (field.key ? " key" : field.required ? " required" : "")).join(", ")}`;
  const numbers = ({ id, fields }: TableDef): string => [id, ...fields.map(({ number }) => number)].join();
  const difference =
    spell(first) !== spell(table)
      ? `there, ${spell(first)}`
      : hasNumbers && numbers(first) !== numbers(table) && "their locks give it other ids or numbers";
  if (difference)
    diagnostics.error(
      "duplicate",
      table.place,
      `the table ${table.name} is defined otherwise at ${lineOf(first.place)}: ${difference}`,
    );
}

/** How two definitions of a field differ, in anything but their descriptions. */
function differenceOf(first: FieldDef, second: FieldDef): string | undefined {
  const [there, here] = [first, second].map(
    (field) => new Map<string, unknown>(Object.entries({ ...declarationOf(field), type: typeName(field) })),
  );
  const spell = (value: unknown): string => JSON.stringify(value) ?? "not set";
  const key = [...(there?.keys() ?? []), ...(here?.keys() ?? [])].find(
    (each) => spell(there?.get(each)) !== spell(here?.get(each)),
  );
  return key && `its ${key} is ${spell(there?.get(key))} there, and ${spell(here?.get(key))} here`;
}
