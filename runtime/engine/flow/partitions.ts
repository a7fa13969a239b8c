import { sliceBatch, type Batch, type Column } from "../../batch/batch.js";
import { comparison, groupStarts } from "../../batch/groups.js";
import { showKey } from "../../batch/keys.js";
import { valuesOf } from "../../batch/rows.js";
import { plainSpec, SLOT, type Endpoint } from "../../connect/connector.js";
import { inStep } from "../../connect/errors.js";
import { batchWriter, type BatchWriter, type Writer } from "../../connect/format.js";
import { databaseNamed } from "../../connect/lookup.js";
import { PlaypenError } from "../../core/errors.js";
import type { Field } from "../../core/table.js";
import type { Hosts } from "../hosts.js";
import type { OutputStep } from "../process.js";
import { StepContext } from "./step-context.js";

/** What a path cannot hold on some system, or would read as something else. */
const UNSAFE = /[\p{Cc}%/\\:*?"<>|]|^[.~ ]|[. ]$|^_(?=run$)|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))./giu;

/** An output's path, with a slot in place of each of its fields. */
export function withSlots({ path, partitions = [] }: OutputStep): string {
  return path.replaceAll(/(?<![${])\{([^{}]+)\}/g, (whole, name: string) =>
    partitions.includes(name) ? SLOT : whole,
  );
}

/** Writes a file for each value of an output's fields. The rows are sorted first, so only one file is open at a time. */
export async function partitionWriter(
  context: StepContext<OutputStep>,
  endpoint: Endpoint,
  hosts: Hosts,
  open: (endpoint: Endpoint) => Promise<Writer>,
): Promise<BatchWriter> {
  const [{ step, flow }, { path, table, options }] = [context, endpoint];
  const { partitions: by = [] } = step;
  const fields = by.map((name) => table.fields.find((field) => field.name === name) as Field);
  if (databaseNamed(flow.run.connectors, options.db))
    throw new PlaypenError("a {field} in the path gives files, so it cannot be a table's name");
  const shown = by.reduce((text, name) => text.replace(SLOT, `{${name}}`), path.shown);
  flow.outputs.addPattern({ node: step.name, shown, ...plainSpec(endpoint) });
  const sorter = await hosts.sorter(flow.run, table, by);

  /** By the form that a disk which ignores case gives a path, the values that it is for. */
  const taken = new Map<string, string>();
  const start = async (values: readonly unknown[]): Promise<BatchWriter> => {
    const [own, key] = [
      { text: filled(path.text, values), shown: filled(path.shown, values) },
      showKey(fields, values),
    ];
    const folded = own.text.normalize().toUpperCase().toLowerCase();
    if (taken.has(folded))
      throw new PlaypenError(
        `${taken.get(folded)} and ${key} would share the file ${own.shown}, at least on a disk that ignores case; give them names that differ more`,
      );
    taken.set(folded, key);
    return batchWriter(await open({ ...endpoint, path: own }), table);
  };

  const close = async (): Promise<void> => {
    let [writer, last]: [BatchWriter | undefined, Batch | undefined] = [undefined, undefined];
    for await (const batch of sorter.sorted()) {
      const starts = groupStarts(table, by, batch);
      for (const [at, row] of starts.slice(0, -1).entries()) {
        if (
          writer === undefined ||
          last === undefined ||
          row > 0 ||
          comparison(table, by, last, batch)(last.length - 1, 0) !== 0
        ) {
          await writer?.close();
          writer = await start(
            fields.map((field) => valuesOf(field, batch.columns[table.fields.indexOf(field)] as Column)(row)),
          );
        }
        await writer.write(sliceBatch(batch, row, starts[at + 1] as number));
      }
      last = batch;
    }
    await writer?.close();
  };
  return {
    write: (batch) => context.timed(() => sorter.write(batch)),
    close: () => close().catch((error: unknown) => Promise.reject(inStep(step.name, error))),
  };
}

/** A path with values in its slots, each spelt so that it stays one plain name. */
function filled(path: string, values: readonly unknown[]): string {
  const escape = (mark: string): string =>
    Buffer.from(mark).toString("hex").toUpperCase().replaceAll(/../g, "%$&");
  return path.split(SLOT).reduce((start, rest, at) => {
    const value = values[at - 1];
    const text =
      value === null ? "(missing)" : (value as number).toString().replaceAll(UNSAFE, escape) || "(empty)";
    // At the end of the path, a dot would give the file another format.
    return start + (rest === "" && at === values.length ? text.replaceAll(".", escape) : text) + rest;
  });
}
