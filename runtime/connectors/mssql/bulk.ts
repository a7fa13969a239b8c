import type { Load } from "../../connect/database/database.js";
import { didYouMean } from "../../connect/errors.js";
import { parseOptions } from "../../connect/options.js";
import { count, grouped, PlaypenError, quote } from "../../core/errors.js";
import { failure, type Client } from "./client.js";
import { bracket, type MsColumn } from "./columns.js";
import { encodedType, overrideBulkLoad } from "./driver.js";
import type { WireRow } from "./encode.js";
import { bulkOptions } from "./options.js";

/** The hints of `insert bulk` that a statement's options ask for. */
export function hintsOf({ options, table, columns }: Pick<Load, "options" | "table" | "columns">): string[] {
  const given = parseOptions(bulkOptions, options);
  const names = [...table.fields, ...columns].map(({ name }) => name.toLowerCase());
  const order = given.order?.map((name) => {
    const column = columns[names.indexOf(name.toLowerCase()) % columns.length];
    if (column !== undefined) return `${bracket(column.name)} ASC`;
    throw new PlaypenError(
      `order= names ${quote(name)}, which is not a field of ${table.name}${didYouMean(name, names)}`,
    );
  });
  return [
    given.check_constraints && "CHECK_CONSTRAINTS",
    given.fire_triggers && "FIRE_TRIGGERS",
    given.keep_nulls && "KEEP_NULLS",
    given.tablock && "TABLOCK",
    given.kb && `KILOBYTES_PER_BATCH = ${given.kb}`,
    given.rows && `ROWS_PER_BATCH = ${given.rows}`,
    order && `ORDER (${order.join(", ")})`,
  ].filter((hint) => typeof hint === "string");
}

/** Columns as `create table` and `insert bulk` list them. */
export function definitions(columns: readonly MsColumn[]): string {
  return columns
    .map(
      ({ name, type, collationName }) =>
        `${bracket(name)} ${type}${collationName ? ` collate ${collationName}` : ""}`,
    )
    .join(", ");
}

/** Bulk loads rows, of which there is at least one. */
export async function bulkInsert(
  { driver }: Client,
  target: string,
  columns: readonly MsColumn[],
  hints: readonly string[],
  rows: AsyncIterable<WireRow>,
): Promise<void> {
  let sent = 0;
  let fault: unknown;
  async function* counted(): AsyncGenerator<WireRow> {
    try {
      for await (const row of rows) {
        sent++;
        yield row;
      }
    } catch (error) {
      // The server's answer to a load that is broken off would hide the cause.
      throw (fault = error);
    }
  }
  const source = counted();
  const stored = await new Promise<number | undefined>((resolve, reject) => {
    const load = driver.newBulkLoad(target, {}, (error, rowCount) =>
      error ? reject(fault ?? failure(error)) : resolve(rowCount),
    );
    for (const column of columns) {
      const { name, kind, size, scale = 0, isNullable } = column;
      const shape = kind === "text" ? { length: size ?? Infinity } : { precision: size ?? 0, scale };
      load.addColumn(name, encodedType(column), { nullable: isNullable, ...shape });
    }
    const statement = `insert bulk ${target} (${definitions(columns)})${hints.length > 0 ? ` with (${hints.join(", ")})` : ""}`;
    overrideBulkLoad(
      load,
      statement,
      columns.map(({ collation }) => collation),
    );
    driver.execBulkLoad(load, source);
  }).finally(() => source.return(undefined));
  // What a trigger does is counted too, so there may be more.
  if ((stored ?? 0) < sent)
    throw new PlaypenError(
      `SQL Server stored ${grouped(stored ?? 0)} of ${count(sent, "row")}; does an index have IGNORE_DUP_KEY?`,
    );
}
