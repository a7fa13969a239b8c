// Which outputs of two runs belong together, and what else differs between them.
import { count, grouped, PlaypenError, sha256 } from "../../../runtime/entries/basics.js";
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
  const [first, second] = records.map(({ outputs = [] }) => groupBy(outputs, ({ node }) => node));
  const pairs: OutputPair[] = [];
  for (const output of new Set([...(first?.keys() ?? []), ...(second?.keys() ?? [])])) {
    const [old = [], now = []] = [first?.get(output), second?.get(output)];
    const settled = verdictOf(records, output, old, now, processes);
    if (settled !== undefined) pairs.push({ output, ...settled });
    else
      pairs.push({
        output,
        sides: [
          await readable(run, records[0], old, processes),
          await readable(run, records[1], now, processes),
        ],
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
  const rows =
    a.rows === undefined || b.rows === undefined
      ? ""
      : ` They wrote ${grouped(a.rows)} and ${count(b.rows, "row")}`;
  const why = isShared
    ? "a table, or an object that is appended to, may hold other runs' rows"
    : `both runs wrote ${a.target}`;
  return {
    verdict: `not compared, since ${why}.${rows}`,
    isSame: rows !== "" && a.rows !== b.rows ? false : undefined,
  };
}

async function readable(
  run: Run,
  record: FoundRecord,
  outputs: readonly Published[],
  processes: readonly ProcessDef[],
): Promise<SideSpec> {
  for (const output of outputs) {
    const { status, detail } = await recheck(run, output.target, output);
    if (status !== "matches" && status !== "unchecked")
      throw new PlaypenError(
        `${output.target} is no longer what the run ${record.name} wrote: it is ${status}${detail ? `; ${detail}` : ""}`,
      );
  }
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

/** The inputs, code and parameters that differ between two runs, as far as both records tell. */
export function causesOf([a, b]: readonly [FoundRecord, FoundRecord]): Array<{
  kind: string;
  name: string;
  old: string | null;
  new: string | null;
}> {
  const inputs = ({ inputs: all = [] }: FoundRecord): Record<string, string> =>
    Object.fromEntries(
      [...groupBy(all, ({ node }) => node)].map(([node, files]) => {
        const hash = files.length === 1 ? files[0]?.sha256 : sha256(files.map((file) => file.sha256).join());
        const rows = count(
          files.reduce((sum, file) => sum + (file.rows ?? 0), 0),
          "row",
        );
        return [
          node,
          `${files.length === 1 ? files[0]?.source : count(files.length, "file")} (${rows}${hash ? `, ${hash.slice(0, 8)}` : ""})`,
        ];
      }),
    );
  const short = (hashes: Readonly<Record<string, string>> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(hashes).map(([name, hash]) => [name, hash.slice(0, 8)]));
  const parameters = ({ parameters: all = {} }: FoundRecord): Record<string, string> =>
    Object.fromEntries(
      Object.entries(all).flatMap(([name, value]) =>
        name === "run.id" ? [] : [[name, JSON.stringify(value)]],
      ),
    );
  const code = ({ code: own, version = "" }: FoundRecord): Record<string, string> => ({
    ...short(own?.files),
    ...own?.packages,
    Playpen: version,
  });
  if (a.id === undefined || b.id === undefined) return [];
  return Object.entries({ input: inputs, parameter: parameters, code }).flatMap(([kind, of]) => {
    const [old, now] = [new Map(Object.entries(of(a))), new Map(Object.entries(of(b)))];
    return [...new Set([...old.keys(), ...now.keys()])]
      .filter((name) => old.get(name) !== now.get(name))
      .map((name) => ({ kind, name, old: old.get(name) ?? null, new: now.get(name) ?? null }));
  });
}
