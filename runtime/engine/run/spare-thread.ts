import { Worker } from "node:worker_threads";
import { THREAD_LIMITS } from "../../connect/limits.js";
import { builtFile } from "../package-root.js";

let spare: Worker | undefined;

/** Starts the thread that the next run will take. Until then it loads the runtime, and keeps nothing alive. */
export function startSpareThread(): void {
  spare = takeThread();
  spare.unref();
}

/** A thread for a run, which waits for its `Launch`. */
export function takeThread(): Worker {
  // A node's `Date` must not depend on where it runs.
  process.env.TZ = "UTC";
  const thread = spare ?? new Worker(builtFile("entries/run-thread"), { resourceLimits: THREAD_LIMITS });
  spare = undefined;
  thread.ref();
  return thread;
}
