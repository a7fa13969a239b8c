import type { DuckDBType, DuckDBValue } from "@duckdb/node-api";
import { valueTypeOf } from "../../batch/types/value-type.js";
import { ColumnMatcher, narrowColumns } from "../../connect/columns.js";
import type { TextOptions } from "../../connect/options.js";
import { sqlName } from "../../connect/sql/quote.js";
import type { RawRows } from "../../connect/values/raw-rows.js";
import { readRecords } from "../../connect/values/records.js";
import { ruleOf } from "../../core/rules.js";
import type { Field, TableShape } from "../../core/table.js";
import { resultBlocks } from "./results.js";
import type { Session } from "./session.js";
import { duckTypeOf } from "./types.js";
import { isInNanos, widthFor } from "./vectors.js";

/** Something in DuckDB that can follow `from`, and how messages name it and its rows. */
export interface Relation {
  readonly sql: string;
  /** The values of its placeholders. */
  readonly values?: readonly DuckDBValue[];
  /** Its columns' own names. DuckDB renames one that is there twice, which would hide the doubt. */
  readonly headers: readonly string[];
  /** How to select each of those, if they are not simply its columns. It throws for one that cannot be read. */
  readonly select?: (column: number) => string;
  readonly name: string;
  place(row: number): string;
}

/** Streams a relation as a table's rows. Only the columns that its fields need are read. */
export async function* relationRows(
  session: Session,
  relation: Relation,
  table: TableShape,
  options: TextOptions,
): AsyncGenerator<RawRows> {
  const values = [...(relation.values ?? [])];
  const empty = `select * from ${relation.sql} limit 0`;
  const all = relation.select
    ? []
    : (await session.use((connection) => connection.run(empty, values))).columnNames();
  const { columns, placements } = narrowColumns(
    new ColumnMatcher(table, options.columns).require(relation.headers, relation.name),
  );
  const headers = columns.map((column) => relation.headers[column] ?? "");
  const selected = columns.map((column) => relation.select?.(column) ?? sqlName(all[column] ?? ""));
  const result = await session.use((connection) =>
    connection.stream(`select ${selected.join(", ")} from ${relation.sql}`, values),
  );
  yield* readRecords(
    { headers, placements, blocks: resultBlocks(session, result), describe: (row) => relation.place(row) },
    table,
    options,
  );
}

/** A column as a field's value, with an error for one out of range. Nothing if the field has rules, or if reading would do more than copy it. */
export function asField(sql: string, own: DuckDBType, field: Field): string | undefined {
  const hasRules = field.required || field.format !== undefined || ruleOf(field) !== undefined;
  if (hasRules || widthFor(own, valueTypeOf(field)) === undefined) return undefined;
  if (isInNanos(own))
    return `case when ${sql} is null or epoch_ns(${sql}) % 1000 = 0 then make_timestamp(epoch_ns(${sql}) // 1000) else error('too fine') end`;
  const value = `${sql}::${duckTypeOf(field).toString()}`;
  return field.type.startsWith("date")
    ? `case when ${value} < '0001-01-01' or ${value} >= '10000-01-01' then error('out of range') else ${value} end`
    : value;
}
