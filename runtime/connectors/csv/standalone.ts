// CSV files outside a process, for the generated classes.
import { sliceBatch } from "../../batch/batch.js";
import { BatchBuilder, rowReader, rowsOf } from "../../batch/rows.js";
import { readAs, writeAs, type FileContext } from "../../connect/files/file-kind.js";
import { localBytes } from "../../connect/files/local-bytes.js";
import { batchWriter } from "../../connect/format.js";
import { cutter } from "../../connect/lookup.js";
import { refuseUnknown, type RawOptions } from "../../connect/options.js";
import { StagedFile } from "../../connect/staging/staged-file.js";
import { atPlace, PlaypenError } from "../../core/errors.js";
import type { Table } from "../../core/table.js";
import { checkRow } from "../../core/check.js";
import { csv } from "./connector.js";
import { csvReadOptions, csvWriteOptions } from "./options.js";

const ALONE: FileContext = {
  connectors: [csv],
  newPath(): never {
    throw new TypeError("CSV needs no temporaries");
  },
  onEnd(): void {},
};

/** Reads a file's rows, and throws at the first bad one. */
export async function* readRows<Row extends object>(
  table: Table<Row>,
  path: string,
  options: RawOptions,
): AsyncGenerator<Row[]> {
  refuseUnknown(options, [csvReadOptions], "reading CSV");
  const [cut, reader] = [cutter(ALONE.connectors, table), rowReader<Row>(table)];
  const source = readAs(path, localBytes(path, path), table, options, ALONE);
  try {
    for await (const piece of source.read({})) {
      for (const rows of cut(piece)) {
        const { batch, bad } = rows.decode();
        yield rowsOf(reader, sliceBatch(batch, 0, bad[0]?.after ?? batch.length));
        if (bad[0] !== undefined) throw Object.assign(new PlaypenError(bad[0].reason), { code: "bad_row" });
      }
    }
  } finally {
    source.confirm?.();
  }
}

/** Writes a file, which changes only if every row is written. */
export async function writeRows<Row extends object>(
  table: Table<Row>,
  path: string,
  rows: Iterable<Row> | AsyncIterable<Row>,
  options: RawOptions,
): Promise<void> {
  refuseUnknown(options, [csvWriteOptions], "writing CSV");
  const writing = writeAs(path, table, options, ALONE);
  const file = new StagedFile(path, path);
  let number = 1;
  try {
    const [writer, builder] = [batchWriter(await writing.open(file.bytes), table), new BatchBuilder(table)];
    for await (const row of rows) {
      builder.push(checkRow(table, row));
      number++;
      if (builder.isFull) await writer.write(builder.take());
    }
    if (builder.length > 0) await writer.write(builder.take());
    await writer.close();
    await file.prepare();
    await (await file.change()).commit();
  } catch (error) {
    await file.abort();
    throw atPlace(`cannot write row ${number} of ${path}`, error);
  }
}
