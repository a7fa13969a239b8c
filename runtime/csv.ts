// `playpen-gen/csv`: the two methods of a generated queue that need files. Their code is loaded on first use.
import type { Table } from "./core/table.js";

/** Options for `readCsv` and `writeCsv`: those of an `in` or `out` statement, such as `{ delim: ";" }`. */
export type CsvOptions = Readonly<Record<string, string | boolean>>;

/** Reads a CSV file outside a process. A bad row throws. */
export async function* readCsv<Row extends object>(
  table: Table<Row>,
  path: string,
  options: CsvOptions = {},
): AsyncGenerator<Row> {
  const { readRows } = await import("./connectors/csv/standalone.js");
  for await (const rows of readRows(table, path, asText(options))) for (const row of rows) yield row;
}

/** Writes a CSV file outside a process. The file changes only if every row is written. */
export async function writeCsv<Row extends object>(
  table: Table<Row>,
  path: string,
  rows: Iterable<Row> | AsyncIterable<Row>,
  options: CsvOptions = {},
): Promise<void> {
  await (await import("./connectors/csv/standalone.js")).writeRows(table, path, rows, asText(options));
}

function asText(options: CsvOptions): Record<string, string> {
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [name, String(value)]));
}
