// A field keeps its origin through every rename. By it, a playpen that includes the field follows a rename that it has not made.
import type { TableShape } from "../../../runtime/entries/basics.js";
import { nameKey, NameMap } from "../name-map.js";
import type { Lock, LockedTable } from "./lock-file.js";

/** The origin of a lock's own field: its first name, marked if a field that has been renamed had that name too. */
export function originOf({ origins }: Lock, name: string): string {
  let first = nameKey(name);
  while ([...origins.values()].includes(first)) first += "~";
  return origins.get(nameKey(name)) ?? first;
}

/** A table in which fields have their new names. One that had such a name before is set aside under one that nothing can have. */
export function withFieldNames(table: LockedTable, names: ReadonlyMap<string, string>): LockedTable {
  const taken = new Set([...names.values()].map((name) => nameKey(name)));
  const fields = table.fields.map((field) => {
    const key = nameKey(field.name);
    return {
      ...field,
      name: names.get(key) ?? (taken.has(key) ? `${field.name}~${field.number}` : field.name),
    };
  });
  return { ...table, fields };
}

/** A lock after the renames that its includes have had since. `included` has the origin of each of their fields, by name. */
export function followRenames(
  lock: Lock,
  tables: readonly TableShape[],
  included: ReadonlyMap<string, string>,
): Lock {
  const present = new Map([...included].map(([name, origin]) => [nameKey(name), origin]));
  const names = new Map<string, string>();
  for (const [old, origin] of lock.included) {
    if (present.get(old) === origin) continue;
    const heirs = [...included].filter(
      ([name, own]) => own === origin && lock.included.get(nameKey(name)) !== own,
    );
    const [name] = heirs.find(([each]) => nameKey(each) !== origin) ?? heirs[0] ?? [];
    if (name !== undefined) names.set(old, name);
  }
  if (names.size === 0) return lock;
  const now = new NameMap(tables.map((table) => [table.name, table]));
  const follow = (table: LockedTable): LockedTable => {
    // A playpen that defines the field too has not renamed its own.
    const isOwn = (old: string): boolean =>
      !present.has(old) && now.get(table.name)?.fields.some(({ name }) => nameKey(name) === old) === true;
    return withFieldNames(table, new Map([...names].filter(([old]) => !isOwn(old))));
  };
  return { ...lock, tables: new NameMap(lock.tables.values().map((table) => [table.name, follow(table)])) };
}

/** The origins that a lock must keep: those of the included fields that its tables have, or have had. */
export function usedOrigins(
  tables: readonly LockedTable[],
  included: ReadonlyMap<string, string>,
): Map<string, string> {
  const used = new Set(
    included.size === 0 ? [] : tables.flatMap(({ fields }) => fields.map(({ name }) => nameKey(name))),
  );
  return new Map(
    [...included].flatMap(([name, origin]) => (used.has(nameKey(name)) ? [[nameKey(name), origin]] : [])),
  );
}
