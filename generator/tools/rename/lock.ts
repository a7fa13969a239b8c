import { lockText, type Lock } from "../../compiler/lock/lock-file.js";
import { nameKey, NameMap } from "../../compiler/name-map.js";
import type { Renaming } from "./plan.js";

/** The text of a lock in which a field or a table has its new name. Whatever had that name before is set aside under one that nothing can have. */
export function renameInLock(lock: Lock, { kind, from, to }: Renaming): string {
  const renamed = <Named extends { name: string }>(
    each: Named,
    mark: (named: Named) => string | number,
  ): Named =>
    nameKey(each.name) === nameKey(from)
      ? { ...each, name: to }
      : nameKey(each.name) === nameKey(to)
        ? { ...each, name: `${each.name}~${mark(each)}` }
        : each;
  const tables = lock.tables.values().map((table) => {
    if (kind === "table") return renamed(table, ({ ids }) => ids.join("~"));
    return kind === "field"
      ? { ...table, fields: table.fields.map((field) => renamed(field, ({ number }) => number)) }
      : table;
  });
  return lockText({ ...lock, tables: new NameMap(tables.map((table) => [table.name, table])) });
}
