// Which outputs of two runs belong together, and what else differs between them.
import { count, grouped, PlaypenError } from "../../../runtime/entries/basics.js";
import { CONNECTORS, databaseNamed, formatOf } from "../../../runtime/entries/connectors.js";
import { recheck, recordedPath, type Run } from "../../../runtime/entries/data.js";
import { layoutOptions, type Published } from "../../../runtime/entries/supervisor.js";
import { resolve } from "node:path";
import { groupBy } from "../../compiler/name-map.js";
import type { ProcessDef, StepDef } from "../../compiler/process/model.js";
import type { FoundRecord } from "../audit/find-record.js";
import type { SideSpec } from "./sides.js";

/** An output of either run. With no `sides`, it cannot or need not be read, and `verdict` says why. */
export type OutputPair = { readonly output: string } & (
  | { readonly sides: readonly [SideSpec, SideSpec] }
  | { readonly verdict: string; readonly isSame: boolean | undefined }
);

/** Pairs two runs' outputs by the names of their steps. Throws if a file is no longer what its run wrote. */
export async function pairOutputs(
  run: Run,
  records: readonly [FoundRecord, FoundRecord],
  processes: readonly ProcessDef[],
): Promise<OutputPair[]> {
  const [first, second] = records.map(({ outputs = [] }) => groupBy(outputs, ({ node }) => node)) as [
    Map<string, Published[]>,
    Map<string, Published[]>,
  ];
  // A step that has another name now is still known by its file.
  const fileOf = (outputs: readonly Published[]): string =>
    outputs.map(({ target }) => target.replace(/^output\/[^/]+\//, "")).join();
  for (const [name, outputs] of [...first].filter(([each]) => !second.has(each))) {
    const [twin] =
      [...second].find(([each, others]) => !first.has(each) && fileOf(others) === fileOf(outputs)) ?? [];
    if (twin !== undefined) first.set(twin, outputs).delete(name);
  }
  const pairs: OutputPair[] = [];
  for (const output of new Set([...first.keys(), ...second.keys()])) {
    const [old = [], now = []] = [first.get(output), second.get(output)];
    await confirm(run, records[0], old);
    await confirm(run, records[1], now);
    const settled = verdictOf(records, output, old, now, processes);
    if (settled !== undefined) pairs.push({ output, ...settled });
    else
      pairs.push({
        output,
        sides: [readable(run, records[0], old, processes), readable(run, records[1], now, processes)],
      });
  }
  return pairs;
}

function verdictOf(
  records: readonly FoundRecord[],
  output: string,
  old: readonly Published[],
  now: readonly Published[],
  processes: readonly ProcessDef[],
): { verdict: string; isSame: boolean | undefined } | undefined {
  if (old.length === 0 || now.length === 0)
    return { verdict: `only ${records[old.length === 0 ? 1 : 0]?.name} has published it`, isSame: false };
  const [a, b] = [old[0], now[0]] as [Published, Published];
  const hashes = (all: readonly Published[]): string => all.map(({ sha256: hash }) => hash).join();
  if (a.sha256 !== undefined && hashes(old) === hashes(now))
    return { verdict: "the same bytes", isSame: true };
  const isShared = records.some((record, at) => {
    const [own, step] = [at === 0 ? a : b, stepOf(record, output, processes)];
    return record.id === undefined
      ? record.effects?.[output] !== undefined ||
          databaseNamed(CONNECTORS, step?.options.db) !== undefined ||
          step?.options.mode === "append"
      : own.sha256 === undefined;
  });
  if (!isShared && (a.target !== b.target || (a.sha256 ?? b.sha256) !== undefined)) return undefined;
  if (a.rowsHash === undefined || b.rowsHash === undefined)
    return {
      verdict: `not compared, since ${isShared ? "a table, or an object that is appended to, may hold other runs' rows" : `both runs wrote ${a.target}`}`,
      isSame: undefined,
    };
  if (old.map(({ rowsHash }) => rowsHash).join() === now.map(({ rowsHash }) => rowsHash).join())
    return { verdict: `the same ${count(a.rows ?? 0, "row")} went to ${a.target}`, isSame: true };
  return {
    verdict: `other rows went to ${b.target}, or in another order: ${grouped(a.rows ?? 0)} -> ${grouped(b.rows ?? 0)}. To see which, write them to a file too`,
    isSame: false,
  };
}

async function confirm(run: Run, record: FoundRecord, outputs: readonly Published[]): Promise<void> {
  for (const output of outputs.filter(({ sha256: hash }) => hash !== undefined)) {
    const { status, detail } = await recheck(run, output.target, output);
    if (status !== "matches")
      throw new PlaypenError(
        `${output.target} is no longer what the run ${record.name} wrote: it is ${status}${detail ? `; ${detail}` : ""}`,
      );
  }
}

function readable(
  run: Run,
  record: FoundRecord,
  outputs: readonly Published[],
  processes: readonly ProcessDef[],
): SideSpec {
  const { node, target } = outputs[0] as Published;
  const files = outputs.map(({ target: shown }) => {
    const { text } = recordedPath(run, shown);
    return { path: text.includes("://") ? text : resolve(run.root, text), shown };
  });
  const layout = record.layouts?.[node] ?? guessLayout(record, node, target, processes);
  // A run's own last row is data, whatever it looks like.
  const hasFooter =
    "footer" in formatOf(CONNECTORS, files[0]?.path ?? "", layout.options.db).reader.options.shape;
  return { files, layout: { ...layout, options: { ...layout.options, ...(hasFooter && { footer: "0" }) } } };
}

/** Version 1 of the record has no layouts, so the options are those of the statement as it is now. */
function guessLayout(
  record: FoundRecord,
  node: string,
  target: string,
  processes: readonly ProcessDef[],
): SideSpec["layout"] {
  const step = stepOf(record, node, processes);
  const isShared = (record.outputs ?? []).filter((each) => each.target === target).length > 1;
  return {
    options: layoutOptions(
      step?.options ?? {},
      isShared ? (step?.options.sheet ?? step?.input[0]?.queue.table.name ?? node) : undefined,
    ),
  };
}

function stepOf(
  { process }: FoundRecord,
  node: string,
  processes: readonly ProcessDef[],
): StepDef | undefined {
  return processes.find(({ name }) => name === process)?.steps.find(({ name }) => name === node);
}
