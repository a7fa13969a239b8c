import type { Typed } from "../../../runtime/entries/basics.js";
import { textOf, valuesOf, type Column } from "../../../runtime/entries/data.js";
import { queryBatches, type Session } from "../../../runtime/entries/duckdb.js";
import { typeAlone } from "../infer/infer.js";

/** A value as text, or null if it is missing. */
export type Cell = string | null;

/** A column of a query. */
export type Selected = readonly [sql: string, type: Typed];

/** A query takes time and memory for every pair of its aggregates. */
const MOST_AGGREGATES = 500;

export const TEXT: Typed = { type: "char" };
export const NUM: Typed = { type: "num" };

/** Some rows of a result. A value is made into text only when it is asked for, as an output would write it. */
export interface Block {
  readonly length: number;
  readonly cell: (row: number, column: number) => Cell;
}

/** Streams a query's result. */
export async function* blocksOf(
  session: Session,
  columns: readonly Selected[],
  rest: string,
): AsyncGenerator<Block> {
  const fields = columns.map(([, typed], at) => ({ ...typeAlone(typed), name: `c${at}` }));
  for await (const batch of queryBatches(
    session,
    `select ${columns.map(([sql]) => sql).join(", ")} ${rest}`,
    fields,
  )) {
    const values = fields.map((field, at) => valuesOf(field, batch.columns[at] as Column));
    yield { length: batch.length, cell: (row, at) => textOf(fields[at] as Typed, values[at]?.(row)) };
  }
}

/** All the rows of a small result. */
export async function allRows(
  session: Session,
  columns: readonly Selected[],
  rest: string,
): Promise<Cell[][]> {
  const rows: Cell[][] = [];
  for await (const { length, cell } of blocksOf(session, columns, rest))
    for (let row = 0; row < length; row++) rows.push(columns.map((_, at) => cell(row, at)));
  return rows;
}

/** The values of some aggregates over a table. */
export async function aggregate(
  session: Session,
  columns: readonly Selected[],
  table: string,
): Promise<Cell[]> {
  const cells: Cell[] = [];
  for (let at = 0; at < columns.length; at += MOST_AGGREGATES)
    cells.push(...(await allRows(session, columns.slice(at, at + MOST_AGGREGATES), `from ${table}`)).flat());
  return cells;
}
