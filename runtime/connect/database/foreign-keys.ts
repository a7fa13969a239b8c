import { PlaypenError, quote } from "../../core/errors.js";
import type { Connection, Doomed, ForeignKey } from "./database.js";

/** A table that a transaction writes, and the keys that refer to it. */
export interface Related {
  /** Its name, quoted for SQL. */
  readonly sql: string;
  readonly keys: readonly ForeignKey[];
}

/** The tables in their own order, except that each comes after those that it refers to. */
export function parentsFirst<Table extends Related>(tables: readonly Table[]): Table[] {
  const [begun, ordered] = [new Set<Table>(), [] as Table[]];
  const place = (table: Table): void => {
    if (begun.has(table)) return;
    begun.add(table);
    for (const parent of tables) if (parent.keys.some(({ child }) => child === table.sql)) place(parent);
    ordered.push(table);
  };
  for (const table of tables) place(table);
  return ordered;
}

/**
 * Throws if deleting rows of a table would have the database change others. `doomed` picks those rows, if they are
 * not all. `name` is the table as messages show it.
 */
export async function refuseActions(
  connection: Connection,
  name: string,
  { sql, keys }: Related,
  doomed: Doomed | undefined,
): Promise<void> {
  for (const key of keys) {
    if (key.action === undefined) continue;
    const picks = key.isUnderView ? undefined : doomed;
    const where =
      picks === undefined ? "" : ` where ${picks("p")}${key.child === sql ? ` and not (${picks("c")})` : ""}`;
    const query = `select 1 where exists (select 1 from ${key.child} as c join ${key.parent} as p on ${key.join}${where})`;
    if (key.isVisible && (await connection.execute(query)).length === 0) continue;
    throw new PlaypenError(
      `replacing the rows of ${name} ${key.isVisible ? "would" : "could"} change those of ${key.child}${key.isVisible ? "" : ", which this login cannot see in full"}, since its foreign key ${quote(key.name)} is on delete ${key.action}; replace that table in the same run, or append`,
    );
  }
}
