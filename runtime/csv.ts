// `playpen-gen/csv`: the two methods of a generated queue that need files. Their code is loaded on first use.
import type { Table } from "./core/table.js";

/** Options for `readCsv` and `writeCsv`: those of an `in` or `out` statement, such as `{ delim: ";" }`. */
export type CsvOptions = Readonly<Record<string, string | boolean>>;

/** Reads a CSV file outside a process. A bad row throws. */
export function readCsv<Row extends object>(
  table: Table<Row>,
  path: string,
  options: CsvOptions = {},
): AsyncIterableIterator<Row> {
  let waiting: Iterator<Row> = [].values();
  let [pulls, last] = [0, Promise.resolve<unknown>(undefined)];
  const batches = (async function* (): AsyncGenerator<Row[], undefined> {
    yield* (await import("./connectors/csv/standalone.js")).readRows(table, path, asText(options));
  })();
  const pull = async (): Promise<IteratorResult<Row>> => {
    try {
      for (let row = waiting.next(); ; row = waiting.next()) {
        const batch = row.done ? await batches.next() : undefined;
        if (batch === undefined || batch.done) return row;
        waiting = batch.value.values();
      }
    } finally {
      pulls--;
    }
  };
  // An async generator would take several promises for each row, and more time than reading it.
  return {
    [Symbol.asyncIterator](): AsyncIterableIterator<Row> {
      return this;
    },
    next(): Promise<IteratorResult<Row>> {
      const row = pulls === 0 ? waiting.next() : undefined;
      if (row?.done === false) return Promise.resolve(row);
      pulls++;
      return (last = last.then(pull, pull));
    },
    return(): Promise<IteratorResult<Row>> {
      waiting = [].values();
      return batches.return(undefined) as Promise<IteratorReturnResult<undefined>>;
    },
  };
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
