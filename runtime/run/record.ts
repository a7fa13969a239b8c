import { mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { reasonOf } from "../errors.js";
import type { Step } from "../flow/process.js";
import { withoutPasswords } from "../params/secrets.js";
import type { JsonValue } from "../values/json.js";

/** What one step did. For an input, `rowsIn` is the sum of the other four counts. */
export interface StepRecord {
  readonly kind: Step["kind"];
  rowsIn: number;
  rowsOut: number;
  filtered: number;
  skipped: number;
  rejected: number;
  /** The time that it did not spend waiting for other steps. */
  seconds: number;
  /** The rows of an input, such as titles, that stood above its header. They are in no other count. */
  aboveHeader?: number;
  disabled?: true;
  /** Whether the run stopped before the step had ended. */
  unfinished?: true;
}

/** What is known of a run so far. */
export interface RunState {
  readonly inputs: Array<{ readonly node: string; readonly source: string }>;
  /** The outputs that have been published. */
  readonly outputs: Array<{ readonly node: string; readonly target: string }>;
  readonly nodes: Record<string, StepRecord>;
  /** The rows that were written to each queue. */
  readonly queues: Record<string, number>;
  error?: string;
  failedNode?: string;
  /** Whether the target that the error names may have changed all the same. */
  inDoubt?: true;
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
}

/** Writes `run.json`, and then `report.html` from what that holds. Each appears in one step, by way of the scratch folder. */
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
  const json = `${JSON.stringify(record, tidy, 2)}\n`;
  write("run.json", json);
  try {
    write("report.html", report(JSON.parse(json) as RunRecord));
  } catch (error) {
    // The outputs are published and recorded, so a failure here must not invite a second run.
    console.error(`warning: cannot write _run/report.html: ${reasonOf(error)}`);
  }
}

function tidy(this: object, key: string, value: unknown): unknown {
  if (typeof value === "string") return withoutPasswords(value);
  return key === "seconds" && ("rowsIn" in this || "startedAt" in this)
    ? Math.round(Number(value) * 1000) / 1000
    : value;
}

/** Moves the last attempt's record, logs and rejects to `history/`, under the time that it ended. */
export function archiveRecords(recordFolder: string, wasKilled: boolean): void {
  const files = readdirSync(recordFolder).filter((file) => /\.(json|jsonl|log|html)$/.test(file));
  if (wasKilled && !files.includes("run.json")) {
    const record = { status: "failed", error: "the run was killed before it could end" };
    writeFileSync(join(recordFolder, "run.json"), `${JSON.stringify(record, undefined, 2)}\n`);
    files.push("run.json");
  }
  if (files.length === 0) return;
  const ended = Math.max(...files.map((file) => statSync(join(recordFolder, file)).mtimeMs));
  const stamp = new Date(ended).toISOString().replaceAll(/[-:.]/g, "");
  mkdirSync(join(recordFolder, "history"), { recursive: true });
  for (const file of files)
    renameSync(join(recordFolder, file), join(recordFolder, "history", `${stamp}-${file}`));
}
