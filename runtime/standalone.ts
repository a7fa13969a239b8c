import { STRICT_REPORT, type Workspace } from "./connect/format.js";
import { BATCH_ROWS } from "./connect/limits.js";
import { atPlace, checkRow } from "./core/check.js";
import type { Table } from "./core/table.js";

/** Options for `readCsv` and `writeCsv`: those of an `in` or `out` statement, such as `{ delim: ";" }`. */
export type CsvOptions = Readonly<Record<string, string | boolean>>;

const NO_WORKSPACE: Workspace = {
  newPath(): never {
    throw new TypeError("CSV needs no temporaries");
  },
  onEnd(): void {},
};

// The file code is loaded on first use, so a program that only marshals never pays for it.

/** Reads a CSV file outside a process. A bad row throws. */
export async function* readCsv<Row extends object>(
  table: Table<Row>,
  path: string,
  options: CsvOptions = {},
): AsyncGenerator<Row> {
  const [{ readAs }, { localBytes }] = await Promise.all([
    import("./connect/files/file-kind.js"),
    import("./connect/files/local-bytes.js"),
  ]);
  const source = readAs(
    path,
    localBytes(path, path),
    table,
    await asStatement("reader", options),
    NO_WORKSPACE,
  );
  for await (const { rows } of source.read(STRICT_REPORT)) yield* rows as Row[];
}

/** Writes a CSV file outside a process. The file changes only if every row is written. */
export async function writeCsv<Row extends object>(
  table: Table<Row>,
  path: string,
  rows: Iterable<Row> | AsyncIterable<Row>,
  options: CsvOptions = {},
): Promise<void> {
  const [{ writeAs }, { StagedFile }] = await Promise.all([
    import("./connect/files/file-kind.js"),
    import("./connect/staging/staged-file.js"),
  ]);
  const writing = writeAs(path, table, await asStatement("writer", options), NO_WORKSPACE);
  const file = new StagedFile(path, path);
  let number = 1;
  try {
    const writer = writing.open(file.bytes);
    let batch: Row[] = [];
    for await (const row of rows) {
      // A caller may reuse one object for every row.
      batch.push(table.copy(checkRow(table, row)));
      if (number++ % BATCH_ROWS !== 0) continue;
      await writer.write(batch);
      batch = [];
    }
    await writer.write(batch);
    await writer.close();
    await file.prepare();
    await (await file.change()).commit();
  } catch (error) {
    await file.abort();
    throw atPlace(`cannot write row ${number} of ${path}`, error);
  }
}

async function asStatement(side: "reader" | "writer", options: CsvOptions): Promise<Record<string, string>> {
  const [{ FORMATS }, { refuseUnknown }] = await Promise.all([
    import("./connect/formats.js"),
    import("./engine/step-options.js"),
  ]);
  const raw = Object.fromEntries(Object.entries(options).map(([name, value]) => [name, String(value)]));
  refuseUnknown(raw, [FORMATS.csv[side].options], side === "reader" ? "reading CSV" : "writing CSV");
  return { ...raw, db: "csv" };
}
