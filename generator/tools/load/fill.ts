import type { Process, Reading } from "../../../runtime/entries/basics.js";
import type { RawOptions } from "../../../runtime/entries/connectors.js";
import {
  Node,
  Run,
  TableSink,
  type DbTable,
  type NodeTypes,
  type TableName,
} from "../../../runtime/entries/data.js";
import { numberedFields, typeAlone, type InferredColumn } from "../infer/infer.js";
import { tableOf, type OpenSource } from "../infer/probe.js";
import { endpointOf, perform } from "../scratch-run.js";
import type { Destination } from "./destination.js";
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
  { open, columns, names, name, existing, options, number }: Filling,
  onProgress: (reading: Reading) => void,
): Promise<number> {
  const fields = numberedFields(
    columns.map(({ format, ...column }) => ({
      ...column,
      ...(column.type !== "char" && format !== undefined && { format }),
    })),
  );
  const source = fields.length === 0 ? undefined : await open(tableOf(fields));
  const stored = fields.map((field, at) => ({
    name: field.name,
    ...typeAlone(field),
    column: names[at] ?? "",
  }));
  const table = { name: "loaded", fields: [...stored, INDEX, ...(number > 0 ? [LOAD] : [])] };
  const endpoint = endpointOf(run, name.table, { ...options, db: destination.kind, create: "true" }, table);
  const sink = new TableSink(destination.database, name, endpoint, existing);
  const mark = BigInt(number);
  let count = 0;
  class Numbering extends Node<NodeTypes & { out: { loaded: { post(changes: object): void } } }> {
    override worker(): void {
      const index = BigInt(++count);
      this.out.loaded.post(number > 0 ? { __index__: index, __load__: mark } : { __index__: index });
    }
  }
  const process: Process = {
    name: "load",
    queues: [
      { name: "read", table: tableOf(fields) },
      { name: "loaded", table },
    ],
    steps: [
      ...(source ? [{ kind: "in", name: "read", path: "", source, outputs: ["read"] } as const] : []),
      { kind: "node", name: "number", class: Numbering, input: ["read"], outputs: ["loaded"] },
      { kind: "out", name: "write", path: "", sink, input: ["loaded"] },
    ],
    reads: { [`worker ${String(Reflect.get(Numbering.prototype, "worker"))}`]: [] },
  };
  try {
    await perform(run, process, () => onProgress({ rows: count, share: source?.progress?.share }));
    await sink.prepare();
    await sink.change();
  } finally {
    await sink.discard();
  }
  return count;
}
