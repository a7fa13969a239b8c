import { ColumnMatcher, type Placement } from "../formats/columns.js";
import type { ReadReport, SourceRows } from "../formats/format.js";
import type { TextOptions } from "../formats/options.js";
import { readRecords } from "../formats/records.js";
import type { Table } from "../table.js";
import { resultBlocks } from "./results.js";
import { sqlName, type Session } from "./session.js";

/** Something in DuckDB that can follow `from`, and how messages name it and its rows. */
export interface Relation {
  readonly sql: string;
  readonly name: string;
  place(row: number): string;
}

/** Streams a relation as a table's rows. Only the columns that its fields need are read. */
export async function* relationRows<Row extends object>(
  session: Session,
  relation: Relation,
  table: Table<Row>,
  options: TextOptions,
  report: ReadReport,
): AsyncGenerator<SourceRows<Row>> {
  const all = (
    await session.use((connection) => connection.run(`select * from ${relation.sql} limit 0`))
  ).columnNames();
  const matched = new ColumnMatcher(table, options.columns).require(all, relation.name);
  const headers: string[] = [];
  const select = (column: number): number => headers.push(all[column] ?? "") - 1;
  const placements = matched.map(({ column, spread }): Placement =>
    spread ? { column: headers.length, spread: spread.map(select) } : { column: select(column) },
  );
  const result = await session.use((connection) =>
    connection.stream(`select ${headers.map(sqlName).join(", ")} from ${relation.sql}`),
  );
  yield* readRecords(
    { headers, placements, blocks: resultBlocks(session, result), describe: (row) => relation.place(row) },
    table,
    options,
    report,
  );
}
