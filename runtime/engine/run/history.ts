// The records of a run's earlier attempts, in `_run/history/`.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { attempt } from "../../connect/errors.js";
import type { EarlierRun, Publication, RunRecord, RunState } from "./record.js";

/** The files of one attempt. */
export const RECORD_FILE = /\.(json|jsonl|log|html|failures\.csv)$/;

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
  const files = readdirSync(recordFolder).filter((file) => RECORD_FILE.test(file));
  if (files.length === 0) return;
  const ended = Math.max(...files.map((file) => statSync(join(recordFolder, file)).mtimeMs));
  mkdirSync(join(recordFolder, "history"), { recursive: true });
  for (const file of files)
    renameSync(join(recordFolder, file), join(recordFolder, "history", historyName(ended, file)));
}

/** Copies back the logs, rejects and checks' failures of the attempt that began at some time. */
export function restoreLogs(recordFolder: string, startedAt: string): void {
  for (const { path, record } of pastRecords(recordFolder)) {
    if (record.startedAt !== startedAt) continue;
    const prefix = path.slice("history/".length, -"run.json".length);
    for (const name of readdirSync(join(recordFolder, "history"))) {
      if (name.startsWith(prefix) && /\.(?:rejects\.jsonl|log|failures\.csv)$/.test(name))
        copyFileSync(join(recordFolder, "history", name), join(recordFolder, name.slice(prefix.length)));
    }
    return;
  }
}

/** The records in `history/`, the latest first, each with its path from `_run/`. One that cannot be read is empty. */
export function* pastRecords(recordFolder: string): Generator<{ path: string; record: Partial<RunRecord> }> {
  const history = join(recordFolder, "history");
  const names = existsSync(history)
    ? readdirSync(history).filter((name) => /^\w+-run\.json$/.test(name))
    : [];
  for (const name of names.toSorted().toReversed())
    yield { path: `history/${name}`, record: attempt(() => readRecord(join(history, name))) ?? {} };
}

/** Reads a record of any version. */
export function readRecord(path: string): Partial<RunRecord> {
  return { ...(JSON.parse(readFileSync(path, "utf8")) as RunRecord) };
}

/** The runs in `history/`, back to the last that succeeded, with the outputs that no later run has replaced. */
export function earlierRuns(recordFolder: string, { outputs: newer, settled }: RunState): EarlierRun[] {
  const replaced = new Set(newer.map(({ target }) => target));
  const runs: EarlierRun[] = [];
  const settlements = [settled];
  for (const { path, record } of pastRecords(recordFolder)) {
    const { status, startedAt = "" } = record;
    const all = settlements.find((each) => each?.startedAt === startedAt)?.outputs ?? record.outputs ?? [];
    settlements.push(record.settled);
    const outputs = all.filter(({ target }) => !replaced.has(target));
    if (outputs.length > 0) runs.push({ startedAt, record: path, outputs });
    for (const { target } of outputs) replaced.add(target);
    if (status === "succeeded") break;
  }
  return runs;
}
