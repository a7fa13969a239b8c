import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { codeOf, reasonOf } from "../errors.js";
import { THREAD_LIMITS } from "../limits.js";
import { threadFile } from "../package-root.js";
import { claimRun } from "./claim.js";
import { Estimate, type Feed } from "./estimate.js";
import { Gauges, type Reading } from "./gauges.js";
import { jobAsOptions, type Broker, type Config, type Job } from "./job.js";
import { archiveRecords, emptyState, writeRecords, type RunRecord, type RunState } from "./record.js";
import type { ThreadData, ThreadMessage } from "./thread.js";

const GRACE_MS = 1500;
const PROGRESS_MS = 110;

/** A run to be made. */
export interface RunRequest {
  readonly root: string;
  readonly process: string;
  readonly name: string;
  readonly steps: readonly Feed[];
  readonly bundle: string;
  readonly job: Job;
  readonly config: Config;
  readonly broker: Broker | undefined;
  /** Interrupts the run. */
  readonly signal: AbortSignal;
  /** Hears several times a second how far the run has come. */
  readonly onProgress: (reading: Reading) => void;
  /** Hears that a node is about to print. */
  readonly onPrint: () => void;
  /** Makes the text of `report.html`. */
  readonly report: (record: RunRecord) => string;
}

/**
 * Runs a process in a thread of its own, and records the result. This thread stays free, so Ctrl-C
 * works, and the run is cleared up, even when a node loops for ever, exits or runs out of memory.
 */
export async function superviseRun(request: RunRequest): Promise<RunRecord> {
  const { root, name, job, config, bundle, broker } = request;
  const started = new Date();
  const runFolder = join(root, "output", name);
  const recordFolder = join(runFolder, "_run");
  const outputFolder = job.usedate ? join(runFolder, started.toISOString().slice(0, 10)) : runFolder;
  const claim = await claimRun(recordFolder, name);
  let thread: Worker | undefined;
  try {
    archiveRecords(recordFolder, claim.followsDeadRun);
    const scratchFolder = claim.scratch.folder;
    const [gauges, estimate] = [new Gauges(), new Estimate(request.steps)];
    thread = startThread({
      settings: { root, outputFolder, recordFolder, scratchFolder, job, config, bundle, broker },
      gauges: gauges.memory,
    });
    for (const stream of [thread.stdout, thread.stderr]) stream.prependListener("data", request.onPrint);
    const ticker = setInterval(() => request.onProgress(estimate.of(gauges)), PROGRESS_MS);
    const state = await outcomeOf(thread, request.signal);
    clearInterval(ticker);
    const record: RunRecord = {
      status: state.error === undefined ? "succeeded" : "failed",
      process: request.process,
      name,
      startedAt: started.toISOString(),
      seconds: (Date.now() - started.getTime()) / 1000,
      options: jobAsOptions(job),
      ...state,
    };
    // On a full disk, this frees the room that the record needs.
    await claim.scratch.empty();
    try {
      writeRecords(recordFolder, scratchFolder, record, request.report);
    } catch (error) {
      return {
        ...record,
        status: "failed",
        error: record.error ?? `cannot write _run/run.json: ${reasonOf(error)}`,
      };
    }
    return record;
  } finally {
    await claim.release();
    // This comes last, since ending a thread that is stuck with native code at work can abort the process.
    setImmediate(() => void thread?.terminate());
  }
}

function startThread(workerData: ThreadData): Worker {
  // A node's `Date` must not depend on where it runs.
  process.env.TZ = "UTC";
  return new Worker(threadFile("thread"), { workerData, resourceLimits: THREAD_LIMITS });
}

async function outcomeOf(thread: Worker, signal: AbortSignal): Promise<RunState> {
  let last: ThreadMessage = { state: emptyState(), phase: "running" };
  let patience: NodeJS.Timeout | undefined;
  let interrupt = (): void => {};
  const error = await new Promise<string | undefined>((resolve) => {
    interrupt = (): void => {
      thread.postMessage("interrupt");
      patience = setInterval(() => last.phase === "committing" || resolve("interrupted"), GRACE_MS);
    };
    if (signal.aborted) interrupt();
    signal.addEventListener("abort", interrupt);
    thread.on("message", (message: ThreadMessage) => {
      last = message;
      if (message.phase === "ended") resolve(message.state.error);
    });
    thread.on("error", (cause) => {
      const isMemory = codeOf(cause) === "ERR_WORKER_OUT_OF_MEMORY";
      resolve(
        isMemory
          ? "the run ran out of memory; does a node keep every row?"
          : `the run crashed: ${reasonOf(cause)}`,
      );
    });
    thread.on("exit", (code) => resolve(`the run ended early with status ${code}`));
  });
  clearInterval(patience);
  signal.removeEventListener("abort", interrupt);
  return error === undefined ? last.state : { ...last.state, error };
}
