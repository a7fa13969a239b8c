// The entry of the thread that a process runs in. See `supervise.ts` for the other side.
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { PlaypenError } from "../errors.js";
import type { Process } from "../flow/process.js";
import { isThreaded } from "../steps/threads.js";
import { execute } from "./execute.js";
import { Gauges } from "./gauges.js";
import { guardThread, keepRowsYoung, loadProcess } from "./in-thread.js";
import type { RunState } from "./record.js";
import { Run, type RunSettings } from "./run.js";

/** What the thread is started with. */
export interface ThreadData {
  readonly settings: RunSettings;
  readonly gauges: SharedArrayBuffer;
}

/** What the thread tells its supervisor. */
export interface ThreadMessage {
  readonly state: RunState;
  readonly phase: "running" | "committing" | "ended";
}

const SETTLE_MS = 1000;

const { settings, gauges } = workerData as ThreadData;
const port = parentPort as MessagePort;
const tell = (message: ThreadMessage): void => port.postMessage(message);
const run = new Run(
  settings,
  (state, isCommitting) => tell({ state, phase: isCommitting ? "committing" : "running" }),
  new Gauges(gauges),
);

guardThread(run);
port.on("message", () => run.fail(new PlaypenError("interrupted")));
port.unref();

/** Work that a node began and never awaited gets a moment to post or throw, which fails the run. */
async function settle(): Promise<void> {
  await Promise.race([once(process, "beforeExit"), setTimeout(SETTLE_MS, undefined, { ref: false })]);
}

async function load(): Promise<Process> {
  const loaded = await loadProcess(run);
  // Instances have yet to start, and see to it themselves.
  if (!loaded.steps.some(isThreaded)) keepRowsYoung();
  return loaded;
}

const state = await execute(run, load, settle);
// What the nodes printed travels through the supervisor, and must arrive before the thread is ended.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))),
);
tell({ state, phase: "ended" });
