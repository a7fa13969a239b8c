import { Diagnostics } from "../diagnostics.js";
import { byCodeUnit, nameKey, NameMap } from "../name-map.js";
import type { SchemaFiles, TableDef } from "../schema/model.js";
import { evolve, isLive, type Evolution } from "./evolve.js";
import type { Lock, LockedTable } from "./lock-file.js";

/** Gives a playpen's own tables their ids and numbers, and brings their lock up to date. Tables that are gone stay in it. */
export function numberOwnTables(
  tables: readonly TableDef[],
  before: Lock,
  diagnostics: Diagnostics,
): { tables: TableDef[]; locked: NameMap<LockedTable> } {
  const taken = new Set(
    before.tables.values().flatMap(({ ids, versions }) => [...ids, ...versions.map(({ id }) => id)]),
  );
  const entries = new Map(before.tables.values().map((table) => [nameKey(table.name), table]));
  const renamed = new Set<string>();
  const numbered = tables.map((table) => {
    if (table.isBroken) return table;
    const old = before.tables.get(table.name);
    const evolution = evolve(table, old, (id) => taken.has(id));
    entries.set(nameKey(table.name), evolution.locked);
    const [gone, fresh] = (old && handRenamed(old, evolution.locked)) ?? [];
    if (gone !== undefined && renamed.size < renamed.add(`${gone} ${fresh}`).size) {
      diagnostics.warning(
        "lock",
        table.place,
        `${table.name} has lost ${gone} and gained ${fresh}, so stored batches have no value for ${fresh}. If it is the same field, undo the edit and run: gen rename field ${gone} ${fresh}`,
      );
    }
    return withNumbers(table, evolution);
  });
  const sorted = [...entries].toSorted(([a], [b]) => byCodeUnit(a, b));
  return { tables: numbered, locked: new NameMap(sorted.map(([, table]) => [table.name, table])) };
}

/** Gives included tables the ids and numbers of the lock beside them, which only their own playpen may change. */
export function numberIncludedTables(
  tables: readonly TableDef[],
  { folder, lock: file, place }: SchemaFiles,
  lock: Lock,
  followed: Lock,
  diagnostics: Diagnostics,
): TableDef[] {
  const mend = "run gen queues in the playpen that it belongs to, and commit the lock";
  if (file === undefined && tables.length > 0)
    diagnostics.error(
      "lock",
      place ?? folder,
      `there is no ${folder}/queues.lock, which fixes the ids and numbers of its tables; ${mend}`,
    );
  return tables.map((table) => {
    if (table.isBroken || file === undefined) return table;
    const old = lock.tables.get(table.name);
    const evolution = evolve(table, followed.tables.get(table.name), () => false);
    if (
      JSON.stringify([old?.ids, old?.fields]) !==
      JSON.stringify([evolution.locked.ids, evolution.locked.fields])
    )
      diagnostics.error("lock", table.place, `${file.path} is out of date for ${table.name}; ${mend}`);
    return withNumbers(table, evolution);
  });
}

function withNumbers(table: TableDef, { numbering, numbers }: Evolution): TableDef {
  return {
    ...table,
    ...numbering,
    fields: table.fields.map((field, at) =>
      numbers[at] === at + 1 ? field : { ...field, number: numbers[at] ?? 0 },
    ),
  };
}

/** A field that has just left, and one of its type that the table has never had. */
function handRenamed(before: LockedTable, after: LockedTable): [string, string] | undefined {
  if (after.fields.length === before.fields.length) return undefined;
  const states = new Map(before.fields.map(({ number, state }) => [number, state]));
  const gone = after.fields.filter(({ number, state }) => state === "removed" && isLive(states.get(number)));
  const fresh = after.fields.filter(
    ({ name }) => !before.fields.some((field) => nameKey(field.name) === nameKey(name)),
  );
  return gone.flatMap(({ name, type }) =>
    fresh.filter((field) => field.type === type).map((field): [string, string] => [name, field.name]),
  )[0];
}
