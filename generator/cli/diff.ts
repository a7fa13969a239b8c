import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { attempt, Decimal, describeFailure, PlaypenError, quote } from "../../runtime/entries/basics.js";
import { UsageError } from "../api/usage-error.js";
import { playpenAround, readSources } from "../project/find.js";
import { loadJob } from "../project/settings.js";
import { lastPublished, nearestRun, runNamed, type FoundRecord } from "../tools/audit/find-record.js";
import { diff, type DiffRequest } from "../tools/diff/diff.js";
import { causesOf } from "../tools/diff/runs.js";
import type { SideFile } from "../tools/diff/sides.js";
import { withScratchRun } from "../tools/scratch-run.js";
import { printDiff } from "./diff-summary.js";
import { interruption } from "./interrupt.js";
import { note, printJson, summarize } from "./print.js";
import { Progress } from "./progress.js";
import { readPairs } from "./source-arguments.js";

/** The options of `gen diff`. */
export interface DiffArguments {
  readonly key?: readonly string[];
  readonly tolerance?: string;
  readonly out?: string;
  readonly options?: string;
  readonly json?: boolean;
}

/** `gen diff`. As for `diff` and `cmp`, the status is 1 if the two differ, and 2 if they could not be compared. */
export async function diffCommand(
  names: readonly [string, string],
  pairs: readonly string[],
  given: DiffArguments,
): Promise<number> {
  try {
    return await compareAndTell(names, pairs, given);
  } catch (error) {
    throw new UsageError(describeFailure(error));
  }
}

async function compareAndTell(
  names: readonly [string, string],
  pairs: readonly string[],
  given: DiffArguments,
): Promise<number> {
  const root = playpenAround(process.cwd());
  const subjects = subjectsOf(root, names);
  if ("records" in subjects && pairs.length > 0)
    throw new UsageError(`${pairs[0]} is for two files; a run's record says how to read its outputs`);
  const [progress, signal] = [new Progress(), interruption({ isBounded: true })];
  const request: DiffRequest = {
    subjects,
    options: readPairs(pairs),
    key: (given.key ?? []).flatMap((each) => each.split(",")).map((name) => name.trim()),
    tolerance: toleranceOf(given.tolerance),
    out: given.out === undefined ? undefined : fileAt(given.out),
    playpen: async () =>
      root === undefined
        ? { tables: [], processes: [] }
        : (await import("../compiler/generate.js")).generate(await readSources(root)),
    onProgress(reading) {
      if (signal.aborted) throw new PlaypenError("interrupted");
      progress.update("reading", reading);
    },
  };
  const job = await loadJob(root ?? "", given.options);
  if (root !== undefined) process.chdir(root);
  const outcomes = await withScratchRun((run) => diff(run, request), { job }).finally(() => progress.clear());
  const causes = "records" in subjects ? causesOf(subjects.records) : [];
  for (const { name, status } of "records" in subjects ? subjects.records : [])
    if (status === "failed") note(`warning: the run ${name} failed after it had published some outputs`);
  const verdicts = outcomes.map(({ isSame }) => isSame);
  if (!verdicts.includes(false) && !verdicts.includes(true))
    throw new PlaypenError(
      [
        "nothing could be compared",
        ...outcomes.map((each) => `${each.output}: ${"verdict" in each ? each.verdict : ""}`),
      ].join("\n"),
    );
  if (given.json)
    printJson({ status: verdicts.includes(false) ? "different" : "same", causes, comparisons: outcomes });
  else printDiff(causes, outcomes);
  if (given.out !== undefined) summarize(`Every difference is in ${given.out}`);
  return verdicts.includes(false) ? 1 : 0;
}

function subjectsOf(root: string | undefined, names: readonly [string, string]): DiffRequest["subjects"] {
  const [first, second] = names.map((name) => {
    if (name.includes("://") || (existsSync(name) && !statSync(name).isDirectory())) return fileAt(name);
    const run = root && runNamed(root, name);
    if (root && run) return lastPublished(root, run);
    throw new UsageError(
      `there is no file ${root ? "or run " : ""}${quote(name)}${root ? nearestRun(root, name) : ""}`,
    );
  }) as [SideFile | FoundRecord, SideFile | FoundRecord];
  if ("shown" in first && "shown" in second) return { files: [first, second] };
  if (!("shown" in first) && !("shown" in second)) return { records: [first, second] };
  throw new UsageError(
    `give two files or two runs; ${names["shown" in first ? 1 : 0]} is a run, and the other a file`,
  );
}

function fileAt(name: string): SideFile {
  return { path: name.includes("://") ? name : resolve(name), shown: name };
}

function toleranceOf(text = "0"): Decimal {
  const tolerance = attempt(() => Decimal.from(text));
  if (tolerance !== undefined && tolerance.compare("0") >= 0) return tolerance;
  throw new UsageError(`--tolerance takes a number that is not negative, such as 0.01; got ${quote(text)}`);
}
