import type { Field } from "../../../runtime/entries/basics.js";
import { looseName } from "../../../runtime/entries/connectors.js";
import { BatchBuilder, batchWriter, openSink, type Run } from "../../../runtime/entries/data.js";
import { endpointOf } from "../scratch-run.js";
import type { Difference } from "./compare.js";
import type { SideFile } from "./sides.js";

/** The file of `--out`. It appears only when it is closed. */
export interface OutFile {
  add(
    output: string | undefined,
    keyNames: readonly string[],
    differences: Iterable<Difference>,
  ): Promise<void>;
  close(): Promise<void>;
}

/** Starts a file with a row for each value that differs, all of it as text. It has a column for each field of any of the keys. */
export async function openOutFile(
  run: Run,
  { path, shown }: SideFile,
  keys: readonly string[],
  hasOutputs: boolean,
): Promise<OutFile> {
  const [before, after] = [
    hasOutputs ? ["output", "difference"] : ["difference"],
    ["column", "old", "new", "change"],
  ];
  const isTaken = (name: string): boolean => [...before, ...after].includes(looseName(name));
  const text = (name: string, column = name): Field => ({ name, type: "char", column });
  const table = {
    name: "differences",
    fields: [
      ...before.map((name) => text(name)),
      ...keys.map((name, at) => text(`key${at}`, isTaken(name) ? `key ${name}` : name)),
      ...after.map((name) => text(name)),
    ],
  };
  const sink = await openSink(endpointOf(run, path, {}, table, shown));
  run.onEnd(() => sink.abort());
  const [writer, rows] = [batchWriter(await sink.stage(), table), new BatchBuilder(table)];
  return {
    async add(output, keyNames, differences): Promise<void> {
      const places = keys.map((name, at) => [`key${at}`, keyNames.indexOf(name)] as const);
      for (const { kind, key, column, old, new: now, change } of differences) {
        const row: Record<string, unknown> = { output, difference: kind, column, old, new: now, change };
        for (const [name, at] of places) row[name] = key[at] ?? null;
        rows.push(row);
        if (rows.isFull) await writer.write(rows.take());
      }
    },
    async close(): Promise<void> {
      if (rows.length > 0) await writer.write(rows.take());
      await writer.close();
      await sink.prepare();
      await (await sink.change()).commit();
    },
  };
}
