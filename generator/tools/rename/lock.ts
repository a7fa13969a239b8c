import { lockText, type Lock } from "../../compiler/lock/lock-file.js";
import { originOf, withFieldNames } from "../../compiler/lock/renames.js";
import { nameKey, NameMap } from "../../compiler/name-map.js";
import type { Renaming } from "./plan.js";

/** The text of a lock in which a field or a table has its new name. Whatever had that name before is set aside. */
export function renameInLock(lock: Lock, { kind, from, to }: Renaming): string {
  const [old, fresh, origins] = [nameKey(from), nameKey(to), new Map(lock.origins)];
  const tables = lock.tables.values().map((table) => {
    if (kind !== "table") return kind === "field" ? withFieldNames(table, new Map([[old, to]])) : table;
    if (nameKey(table.name) === old) return { ...table, name: to };
    return nameKey(table.name) === fresh ? { ...table, name: [table.name, ...table.ids].join("~") } : table;
  });
  if (kind === "field" && old !== fresh) {
    const former = origins.get(fresh);
    if (former !== undefined) origins.set(`${fresh}~${former}`, former);
    origins.set(fresh, originOf(lock, from)).delete(old);
  }
  return lockText({ ...lock, origins, tables: new NameMap(tables.map((table) => [table.name, table])) });
}
