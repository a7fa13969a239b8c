import type { DbTable, TableName } from "../../../runtime/connect/database/database.js";
import { TableSink } from "../../../runtime/connect/database/sink.js";
import { STRICT_REPORT } from "../../../runtime/connect/format.js";
import type { Reading } from "../../../runtime/engine/run/gauges.js";
import type { Run } from "../../../runtime/engine/run/run.js";
import type { RawOptions } from "../../../runtime/engine/step-options.js";
import { endpointOf } from "../../project/lone-run.js";
import { numberedFields, type InferredColumn } from "../infer/infer.js";
import type { OpenSource } from "../infer/probe.js";
import type { Codecs } from "./codecs.js";
import type { Destination } from "./loader.js";
import { INDEX, LOAD } from "./meta.js";

/** A file's columns, and the table that they go to. */
export interface Filling {
  readonly open: OpenSource;
  readonly columns: readonly InferredColumn[];
  readonly names: readonly string[];
  readonly name: TableName;
  readonly existing: DbTable | undefined;
  /** The options of the output. */
  readonly options: RawOptions;
  /** The rows' `__load__`, or 0 for none. */
  readonly number: number;
}

/** Puts a file's rows in its table, within the open transaction. Gives how many there are. */
export async function fill(
  run: Run,
  destination: Destination,
  codecs: Codecs,
  { open, columns, names, name, existing, options, number }: Filling,
  onProgress: (reading: Reading) => void,
): Promise<number> {
  const fields = numberedFields(
    columns.map(({ format, type, column }) => ({
      type,
      column,
      ...(type !== "char" && format !== undefined && { format }),
    })),
  );
  const source = fields.length === 0 ? undefined : await open(await codecs.tableOf(fields));
  const table = await codecs.tableOf([
    ...fields.map(({ name: field, type }, at) => ({ name: field, type, column: names[at] ?? "" })),
    INDEX,
    ...(number > 0 ? [LOAD] : []),
  ]);
  const endpoint = endpointOf(run, name.table, { ...options, db: destination.kind, create: "true" }, table);
  const sink = new TableSink(destination.database, name, endpoint, existing);
  const mark = BigInt(number);
  let count = 0;
  try {
    const writer = await sink.stage();
    for await (const { rows } of source?.read(STRICT_REPORT) ?? []) {
      for (const row of rows as Array<{ __index__?: bigint; __load__?: bigint }>) {
        row.__index__ = BigInt(++count);
        if (number > 0) row.__load__ = mark;
      }
      await writer.write(rows);
      onProgress({ rows: count, share: source?.progress?.share });
    }
    await writer.close();
    await sink.prepare();
    await sink.change();
  } finally {
    await sink.discard();
  }
  return count;
}
