import { randomBytes } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describeFailure, explain, reasonOf } from "../../connect/errors.js";
import { Secrets, withoutSecrets } from "../../connect/secrets/masking.js";
import { isDisowned } from "../../connect/staging/owner.js";
import { Scratch, type Cleaners } from "../../connect/staging/scratch.js";
import { PlaypenError } from "../../core/errors.js";
import { VERSION } from "../../core/version.js";
import { Journal } from "../commit/journal.js";
import { claimFolder } from "./claim.js";
import { Estimate, type Feed } from "./estimate.js";
import type { Reading } from "./gauges.js";
import { archiveRecords, earlierRuns, RECORD_FILE, recordKilled } from "./history.js";
import { DEFAULT_JOB, jobAsOptions, type Job } from "./job.js";
import { publicationIn, writeRecords, type Origin, type RunRecord, type RunState } from "./record.js";
import type { RunThread } from "./run-thread.js";
import type { RunSettings } from "./run.js";
import type { Launch, ThreadMessage } from "./thread-protocol.js";

const PROGRESS_MS = 110;

/** All that a run needs in order to start. */
export type Ready = Pick<RunSettings, "job" | "config" | "code" | "broker" | "trace"> &
  Pick<Launch, "vars"> & { readonly origin?: Omit<Origin, "id"> };

/** A run to be made. */
export interface RunRequest {
  readonly root: string;
  readonly process: string;
  readonly name: string;
  readonly steps: readonly Feed[];
  readonly purpose: "run" | "resume" | "trace";
  /** Builds the code and reads the settings. What it throws is recorded as the run's failure. */
  readonly getReady: () => Promise<Ready>;
  readonly cleaners: Cleaners;
  /** Interrupts the run. */
  readonly signal: AbortSignal;
  /** Hears several times a second how far the run has come. */
  readonly onProgress: (reading: Reading) => void;
  /** Makes the text of `report.html`. */
  readonly report: (record: RunRecord) => string;
}

/**
 * Runs a process in a thread of its own, and records the result. This thread stays free, so Ctrl-C
 * works, and the run is cleared up, even when a node loops for ever, exits or runs out of memory.
 */
export async function superviseRun(request: RunRequest, thread: RunThread): Promise<RunRecord> {
  const { root, name, process, purpose } = request;
  const startedAt = new Date().toISOString();
  const runFolder = join(root, "output", name);
  const recordFolder = join(runFolder, "_run", purpose === "trace" ? "trace" : "");
  const unusable = (error: unknown): never => {
    throw explain(`cannot use output/${name}/_run`, error);
  };
  const claim = await claimFolder(
    recordFolder,
    (folder) => new Scratch(folder, request.cleaners),
    (holder) =>
      new PlaypenError(
        `a ${purpose === "trace" ? "trace" : "run"} named ${name} is still going (process ${holder}); wait for it, or give this one another --name`,
      ),
  ).catch(unusable);
  const { scratch } = claim;
  try {
    await takeOver(recordFolder, claim.abandoned, purpose).catch(unusable);
    const { vars, refusal, ...ready } = await request.getReady().then(
      (done) => ({ ...done, refusal: request.signal.aborted ? "interrupted" : undefined }),
      (error: unknown) => ({
        job: DEFAULT_JOB,
        config: {},
        vars: undefined,
        origin: undefined,
        refusal: request.signal.aborted ? "interrupted" : describeFailure(error),
      }),
    );
    noteStart(scratch, startedAt);
    const outputFolder = ready.job.usedate ? join(runFolder, startedAt.slice(0, 10)) : runFolder;
    const settings = {
      ...ready,
      root,
      outputFolder,
      recordFolder,
      scratchFolder: scratch.folder,
      origin: { id: newId(startedAt), version: VERSION, ...ready.origin },
      isTrace: purpose === "trace",
      resumes: purpose === "resume" && refusal === undefined,
      request: { process, name, startedAt },
    };
    const estimate = new Estimate(request.steps);
    const ticker = setInterval(() => request.onProgress(estimate.of(thread.gauges)), PROGRESS_MS);
    const outcome = await thread.run({ settings, refusal, vars }, request.signal);
    clearInterval(ticker);
    const record = recordOf(
      { ...settings.origin, ...outcome.state },
      settings.request,
      ready.job,
      recordFolder,
    );
    await conclude(outcome, scratch, () =>
      writeRecords(recordFolder, scratch.folder, record, request.report),
    );
    return record;
  } finally {
    await claim
      .release()
      .catch((error: unknown) =>
        console.error(`warning: cannot clear ${scratch.folder}: ${reasonOf(error)}`),
      );
  }
}

/** Clears what killed runs have left, but for a commit that has yet to be settled, and moves the last record away. */
async function takeOver(
  recordFolder: string,
  abandoned: readonly Scratch[],
  purpose: RunRequest["purpose"],
): Promise<void> {
  for (const scratch of abandoned) {
    if (!isDisowned(scratch.folder)) recordKilled(recordFolder, publicationIn(scratch));
    await scratch.clear();
  }
  if (purpose !== "trace") return archiveRecords(recordFolder);
  for (const file of readdirSync(recordFolder)) if (RECORD_FILE.test(file)) rmSync(join(recordFolder, file));
}

/** It sorts by time, and can be part of a file's name. */
function newId(startedAt: string): string {
  return `${startedAt.replaceAll(/[-:]|\.\d+/g, "")}-${randomBytes(4).toString("hex")}`;
}

function noteStart(scratch: Scratch, startedAt: string): void {
  try {
    scratch.journal({ published: { startedAt, outputs: [] } });
  } catch {
    // The disk is full, which the run will find for itself.
  }
}

function recordOf(
  state: RunState,
  request: NonNullable<RunSettings["request"]>,
  job: Job,
  recordFolder: string,
): RunRecord {
  const options = jobAsOptions(job);
  const record: RunRecord = {
    status: state.error === undefined ? "succeeded" : "failed",
    ...request,
    seconds: (Date.now() - Date.parse(request.startedAt)) / 1000,
    options: withoutSecrets(options),
    ...state,
    ...(state.error === undefined && { resumable: undefined as never }),
    nodes: Object.fromEntries(
      Object.entries(state.nodes).map(([name, step]) => [
        name,
        { ...step, seconds: Number(step.seconds.toFixed(3)) },
      ]),
    ),
    ...(state.effects && {
      effects: Object.fromEntries(
        Object.entries(state.effects).filter(([name]) => state.outputs.some(({ node }) => node === name)),
      ),
    }),
    ...(state.error !== undefined && { earlierRuns: earlierRuns(recordFolder, state) }),
  };
  const secrets = new Secrets(options);
  // A secret may be an ordinary word, which must not spoil the record's own.
  const conceal = (key: string, value: unknown): unknown =>
    typeof value === "string" && !/^(?:status|process|name|kind|node|type|id|sha256|commit)$/.test(key)
      ? secrets.conceal(value)
      : value;
  return JSON.parse(JSON.stringify(record, conceal)) as RunRecord;
}

/** Writes the record, and only then lets go of the journal of a commit that is complete. */
async function conclude(
  { isComplete, adopted }: ThreadMessage,
  scratch: Scratch,
  write: () => void,
): Promise<void> {
  const warn =
    (doing: string) =>
    (error: unknown): void =>
      console.error(`warning: ${doing}: ${reasonOf(error)}`);
  // On a full disk, this frees the room that the record needs.
  if (isComplete || !scratch.hasCommit)
    await scratch.empty().catch(warn("cannot clear the run's temporaries"));
  try {
    write();
  } catch (error) {
    // The status must still tell whether the outputs were published, or a retry could append twice.
    warn("cannot write _run/run.json")(error);
  }
  if (!isComplete) return;
  Journal.open(adopted ?? scratch.folder)?.remove();
  if (adopted !== undefined) await scratch.other(adopted).clear();
}
