import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Effect } from "../../connect/connector.js";
import { reasonOf } from "../../connect/errors.js";
import type { Scratch } from "../../connect/staging/scratch.js";
import type { JsonValue } from "../../connect/values/json.js";
import { count } from "../../core/errors.js";
import type { Step } from "../process.js";

/** What one step did. For an input, `rowsIn` is the sum of the other four counts. */
export interface StepRecord {
  readonly kind: Step["kind"] | "check";
  rowsIn: number;
  rowsOut: number;
  filtered: number;
  skipped: number;
  rejected: number;
  /** The time that it did not spend waiting for other steps. */
  seconds: number;
  /** The rows of an input, such as titles, that stood above its header. They are in no other count. */
  aboveHeader?: number;
  /** The rows that `footer=` left out. */
  inFooter?: number;
  /** The files that `others=remove` has found for the run to remove. */
  removed?: readonly string[];
  disabled?: true;
  /** Whether the run stopped before the step had ended. */
  unfinished?: true;
}

/** What has come of a check. */
export interface CheckRecord {
  readonly name: string;
  readonly severity: "error" | "warn";
  status: "passed" | "failed" | "not run";
  /** How many rows it has given, the first few as text, and the file of them all in `_run/`. */
  rows: number;
  sample?: string;
  file?: string;
}

/** An output that has been published. */
export interface Published {
  readonly node: string;
  readonly target: string;
}

/** What the run that began at some time has published. */
export interface Publication {
  readonly startedAt: string;
  readonly outputs: readonly Published[];
}

/** When the run of a scratch folder began, and what it has published before its last commit. */
export function publicationIn(scratch: Scratch): Publication | undefined {
  return scratch.noted<Publication>("published").at(-1);
}

/** What is known of a run so far. */
export interface RunState {
  readonly inputs: Array<{ readonly node: string; readonly source: string }>;
  /** The outputs that have been published. */
  outputs: readonly Published[];
  readonly nodes: Record<string, StepRecord>;
  /** The rows that were written to each queue. */
  readonly queues: Record<string, number>;
  /** By the name of an output that is not simply written anew. */
  effects?: Readonly<Record<string, Effect>>;
  checks?: CheckRecord[];
  error?: string;
  failedNode?: string;
  /** Whether the target that the error names may have changed all the same. */
  inDoubt?: true;
  /** The outputs of a commit that has stopped half-way, which the next run is to settle. */
  unsettled?: readonly Published[] | undefined;
  /** What an earlier run of the same name, which stopped while publishing, has published now that it is settled. */
  settled?: Publication;
}

/** The state of a run that has not begun. */
export function emptyState(): RunState {
  return { inputs: [], outputs: [], nodes: {}, queues: {} };
}

/** The contents of `_run/run.json`. */
export interface RunRecord extends RunState {
  readonly status: "succeeded" | "failed";
  readonly process: string;
  readonly name: string;
  readonly startedAt: string;
  readonly seconds: number;
  readonly options: JsonValue;
  /** After a failure, the earlier runs whose outputs are still there, the latest first. */
  readonly earlierRuns?: readonly EarlierRun[];
}

/** An earlier run of the same name, with those of its outputs that no later one has replaced. */
export interface EarlierRun extends Publication {
  /** Its record, from `_run/`. */
  readonly record: string;
}

/** Writes `run.json`, and then `report.html`. Each appears in one step, by way of the scratch folder. */
export function writeRecords(
  recordFolder: string,
  scratchFolder: string,
  record: RunRecord,
  report: (record: RunRecord) => string,
): void {
  const write = (file: string, text: string): void => {
    writeFileSync(join(scratchFolder, file), text);
    renameSync(join(scratchFolder, file), join(recordFolder, file));
  };
  write("run.json", `${JSON.stringify(record, undefined, 2)}\n`);
  try {
    write("report.html", report(record));
  } catch (error) {
    // The outputs are published and recorded, so a failure here must not invite a second run.
    console.error(`warning: cannot write _run/report.html: ${reasonOf(error)}`);
  }
}

/** Gives a run that was killed its `run.json`, unless it has one, or a later run of its name has begun. */
export function recordKilled(recordFolder: string, publication: Partial<Publication> = {}): void {
  const record = { status: "failed", error: "the run was killed before it could end", ...publication };
  try {
    writeFileSync(join(recordFolder, "run.json"), `${JSON.stringify(record, undefined, 2)}\n`, {
      flag: "wx",
    });
  } catch {
    // It has a record already, or the disk is full.
  }
}

/** The name under `history/` of a file that was last changed at some time. */
export function historyName(changedAt: number, file: string): string {
  return `${new Date(changedAt).toISOString().replaceAll(/[-:.]/g, "")}-${file}`;
}

/** Moves the last attempt's record, logs and rejects to `history/`, under the time that it ended. */
export function archiveRecords(recordFolder: string): void {
  const files = readdirSync(recordFolder).filter((file) =>
    /\.(json|jsonl|log|html|failures\.csv)$/.test(file),
  );
  if (files.length === 0) return;
  const ended = Math.max(...files.map((file) => statSync(join(recordFolder, file)).mtimeMs));
  mkdirSync(join(recordFolder, "history"), { recursive: true });
  for (const file of files)
    renameSync(join(recordFolder, file), join(recordFolder, "history", historyName(ended, file)));
}

/** The runs in `history/`, back to the last that succeeded, with the outputs that no later run has replaced. */
export function earlierRuns(recordFolder: string, { outputs: newer, settled }: RunState): EarlierRun[] {
  const history = join(recordFolder, "history");
  const names = existsSync(history)
    ? readdirSync(history).filter((name) => /^\w+-run\.json$/.test(name))
    : [];
  const replaced = new Set(newer.map(({ target }) => target));
  const runs: EarlierRun[] = [];
  const settlements = [settled];
  for (const name of names.toSorted().toReversed()) {
    const record = readRecord(join(history, name));
    const { status, startedAt = "" } = record;
    const all = settlements.find((each) => each?.startedAt === startedAt)?.outputs ?? record.outputs ?? [];
    settlements.push(record.settled);
    const outputs = all.filter(({ target }) => !replaced.has(target));
    if (outputs.length > 0) runs.push({ startedAt, record: `history/${name}`, outputs });
    for (const { target } of outputs) replaced.add(target);
    if (status === "succeeded") break;
  }
  return runs;
}

function readRecord(path: string): Partial<RunRecord> {
  try {
    return { ...(JSON.parse(readFileSync(path, "utf8")) as RunRecord) };
  } catch {
    return {};
  }
}

/** What a message says of a check that has given rows. */
export function describeCheck({ name, rows, sample, file }: CheckRecord, folder: string): string {
  return `the check ${name} has found ${count(rows, "row")}, listed in ${folder}/${file}:\n${sample?.replaceAll(/^/gm, "    ")}`;
}
