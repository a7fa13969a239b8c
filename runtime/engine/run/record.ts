import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Effect } from "../../connect/connector.js";
import type { Digest } from "../../connect/digest.js";
import { reasonOf } from "../../connect/errors.js";
import type { RawOptions } from "../../connect/options.js";
import type { Scratch } from "../../connect/staging/scratch.js";
import type { JsonValue } from "../../connect/values/json.js";
import { count } from "../../core/errors.js";
import type { Field } from "../../core/table.js";
import type { Step } from "../process.js";
import type { Trace } from "../trace/model.js";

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

/** What a run has read from a file or a table, or written to it. A table has no digest. Version 1 of the record has none of these. */
export interface Contents extends Partial<Digest> {
  rows?: number;
  /** In place of a digest, the ETag that an append has given an object. */
  readonly version?: string | undefined;
  /** For an output with no digest, a hash of its rows as they were staged. It is equal for the same rows in the same order. */
  readonly rowsHash?: string | undefined;
}

/** A file or a table that has been read. */
export interface InputRecord extends Contents, Pick<StepRecord, "aboveHeader" | "inFooter"> {
  readonly node: string;
  readonly source: string;
}

/** Which run this is, and of what. */
export interface Origin {
  readonly id: string;
  /** Of Playpen. */
  readonly version?: string;
  /** `clean` is left out if git took too long to tell. */
  readonly git?: { readonly commit: string; readonly clean?: boolean } | undefined;
  readonly code?: CodeRecord | undefined;
}

/** The schema and the code that have run. */
export interface CodeRecord {
  /** Of the list of files, as `sha256sum` prints it. */
  readonly sha256: string;
  /** The hash of each, by its path from the root. */
  readonly files: Readonly<Record<string, string>>;
  /** The version of each npm or Python package that they import. */
  readonly packages: Readonly<Record<string, string>>;
  /** The names of the environment variables that they mention. */
  readonly environment: readonly string[];
}

/** What it takes to read an output's files again. */
export interface Layout {
  readonly table: string;
  readonly fields: readonly Field[];
  readonly options: RawOptions;
}

/** Those of an output's options that its reader needs too, given the sheet that it fills. */
export function layoutOptions(options: RawOptions, sheet: string | undefined): RawOptions {
  const needed = Object.entries(options).filter(([name]) =>
    /^(?:db|compress|delim|header|keep_empty)$/.test(name),
  );
  return { ...Object.fromEntries(needed), ...(sheet !== undefined && { sheet }) };
}

/** An output that has been published. */
export interface Published extends Contents {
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
export interface RunState extends Partial<Origin> {
  parameters?: Record<string, JsonValue>;
  readonly inputs: InputRecord[];
  /** The outputs that have been published. */
  outputs: readonly Published[];
  readonly nodes: Record<string, StepRecord>;
  /** The rows that were written to each queue. */
  readonly queues: Record<string, number>;
  /** By the name of an output that is not simply written anew. */
  effects?: Readonly<Record<string, Effect>>;
  /** By the name of each output that is a file. */
  layouts?: Record<string, Layout>;
  checks?: CheckRecord[];
  trace?: Trace;
  /** Whether it has kept its outputs, for `--resume` to publish. */
  resumable?: true;
  /** When the run began whose outputs this one has published, if that is another. */
  resumedFrom?: string;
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

/** What a message says of a check that has given rows. */
export function describeCheck({ name, rows, sample, file }: CheckRecord, folder: string): string {
  return `the check ${name} has found ${count(rows, "row")}, listed in ${folder}/${file}:\n${sample?.replaceAll(/^/gm, "    ")}`;
}
