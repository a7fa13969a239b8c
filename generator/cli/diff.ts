import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import {
  attempt,
  Decimal,
  describeFailure,
  list,
  PlaypenError,
  quote,
} from "../../runtime/entries/basics.js";
import type { RawOptions } from "../../runtime/entries/connectors.js";
import { UsageError } from "../api/usage-error.js";
import { playpenAround, readSources } from "../project/find.js";
import { loadJob } from "../project/settings.js";
import { causesOf, unknownsOf } from "../tools/audit/causes.js";
import { lastPublished, nearestRun, runNamed, type FoundRecord } from "../tools/audit/find-record.js";
import { diff, isRepeatedKey, type DiffRequest } from "../tools/diff/diff.js";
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
  readonly ignore?: readonly string[];
  readonly tolerance?: string;
  readonly out?: string;
  readonly options?: string;
  readonly json?: boolean;
}

/** An option that a message advises, or that does not apply to one of the files. */
const ADVISED = /\b([a-z_]+)=(?:\d|"|true|false)|^the option "([a-z_]+)" does not apply(?!.*did you mean)/;

/** `gen diff`. As for `diff` and `cmp`, the status is 1 if the two differ, and 2 if they could not be compared. */
export async function diffCommand(
  names: readonly [string, string],
  pairs: readonly string[],
  given: DiffArguments,
): Promise<number> {
  try {
    return await compareAndTell(names, pairs, given);
  } catch (error) {
    const [message, isOfFiles] = [
      describeFailure(error),
      names.every((name) => existsSync(name) && statSync(name).isFile()),
    ];
    const advised =
      isOfFiles && !(error instanceof UsageError) && !isRepeatedKey(error)
        ? ADVISED.exec(message)?.slice(1).join("")
        : undefined;
    throw new UsageError(
      advised ? `${message}\nFor one file alone, write a.${advised}= or b.${advised}=` : message,
    );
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
    ...readOptions(pairs),
    key: namesIn(given.key),
    ignored: namesIn(given.ignore),
    tolerance: toleranceOf(given.tolerance),
    out: given.out === undefined ? undefined : fileAt(given.out),
    playpen: async () =>
      root === undefined
        ? { tables: [], processes: [] }
        : (await import("../compiler/generate.js")).generate(await readSources(root)),
    signal,
    onProgress(reading) {
      signal.throwIfAborted();
      progress.update("reading", reading);
    },
  };
  const job = await loadJob(root ?? "", given.options);
  if (root !== undefined) process.chdir(root);
  const outcomes = await withScratchRun((run) => diff(run, request), { job })
    .catch((error: unknown) => Promise.reject(signal.aborted ? new PlaypenError("interrupted") : error))
    .finally(() => progress.clear());
  const background =
    "records" in subjects
      ? { causes: causesOf(...subjects.records), unknowns: unknownsOf(...subjects.records) }
      : { causes: [], unknowns: [] };
  for (const { name, status } of "records" in subjects ? subjects.records : [])
    if (status === "failed") note(`warning: the run ${name} failed after it had published some outputs`);
  const verdicts = outcomes.map(({ isSame }) => isSame);
  const status = verdicts.includes(false)
    ? "different"
    : verdicts.includes(undefined)
      ? "incomplete"
      : "same";
  if (given.json) printJson({ status, ...background, comparisons: outcomes });
  else printDiff(background, outcomes);
  const unread = outcomes.flatMap((each) => {
    if ("verdict" in each) return each.isSame === true ? [] : (each.output ?? []);
    return [...each.removedColumns, ...each.addedColumns].map((name) => `the column ${name}`);
  });
  if (given.out !== undefined)
    summarize(
      unread.length === 0
        ? `Every difference is in ${given.out}`
        : `${given.out} has the differences, except any in ${list(unread)}`,
    );
  return { same: 0, different: 1, incomplete: 2 }[status];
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

/** An option is for both files, unless `a.` or `b.` stands before it. */
function readOptions(pairs: readonly string[]): Pick<DiffRequest, "options" | "renamed"> {
  const columns = /^columns=/i;
  const own = (side: string): RawOptions =>
    readPairs(
      pairs
        .filter((pair) => !columns.test(pair) && (!/^[ab]\./.test(pair) || pair.startsWith(side)))
        .map((pair) => pair.replace(/^[ab]\./, "")),
    );
  const options = [own("a."), own("b.")] as const;
  const items = pairs
    .filter((pair) => columns.test(pair))
    .flatMap((pair) => pair.replace(columns, "").split(/,(?=[^,]*=)/));
  return {
    options,
    renamed: items.map((item) => [item.replace(/=.*/s, "").trim(), item.replace(/^[^=]*=?/, "").trim()]),
  };
}

function namesIn(lists: readonly string[] = []): string[] {
  return lists.flatMap((each) => each.split(",")).map((name) => name.trim());
}

function fileAt(name: string): SideFile {
  return { path: name.includes("://") ? name : resolve(name), shown: name };
}

function toleranceOf(text = "0"): Decimal {
  const tolerance = attempt(() => Decimal.from(text));
  if (tolerance !== undefined && tolerance.compare("0") >= 0) return tolerance;
  throw new UsageError(`--tolerance takes a number that is not negative, such as 0.01; got ${quote(text)}`);
}
