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
    difference: Difference,
  ): Promise<void> | undefined;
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
  const headers = [...before, ...keys.map((name) => (isTaken(name) ? `key ${name}` : name)), ...after];
  const table = {
    name: "differences",
    fields: headers.map((column, at): Field => ({ name: `c${at}`, type: "char", column })),
  };
  const sink = await openSink(endpointOf(run, path, {}, table, shown));
  run.onEnd(() => sink.abort());
  const [writer, rows] = [batchWriter(await sink.stage(), table), new BatchBuilder(table)];
  return {
    add(output, keyNames, { kind, key, column, old, new: now, change }) {
      const cells = [
        ...(hasOutputs ? [output] : []),
        kind,
        ...keys.map((name) => key[keyNames.indexOf(name)] ?? null),
        column,
        old,
        now,
        change,
      ];
      rows.push(Object.fromEntries(cells.map((cell, at) => [`c${at}`, cell])));
      return rows.isFull ? writer.write(rows.take()) : undefined;
    },
    async close(): Promise<void> {
      if (rows.length > 0) await writer.write(rows.take());
      await writer.close();
      await sink.prepare();
      await (await sink.change()).commit();
    },
  };
}
