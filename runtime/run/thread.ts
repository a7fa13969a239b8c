// The entry of the thread that a process runs in. See `supervise.ts` for the other side.
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { PlaypenError } from "../errors.js";
import type { Process } from "../flow/process.js";
import { userTrace } from "../steps/failure.js";
import { MisuseError } from "../steps/post.js";
import type { RunState } from "./record.js";
import { Run, type RunSettings } from "./run.js";

/** What the thread is started with. */
export interface ThreadData extends RunSettings {
  /** The bundled process, with the user's nodes. */
  readonly bundle: string;
}

/** What the thread tells its supervisor. */
export interface ThreadMessage {
  readonly state: RunState;
  readonly phase: "running" | "committing" | "ended";
}

const SETTLE_MS = 1000;

const data = workerData as ThreadData;
const port = parentPort as MessagePort;
const tell = (message: ThreadMessage): void => port.postMessage(message);
const run = new Run(data, (state, isCommitting) =>
  tell({ state, phase: isCommitting ? "committing" : "running" }),
);

process.setSourceMapsEnabled(true);
process.on("uncaughtException", (error) => {
  run.fail(
    new PlaypenError(
      `a node threw outside init, worker and term; is an await missing? ${userTrace(error, data.root)}`,
    ),
  );
});
process.exit = (): never => {
  const error = new MisuseError("a node called process.exit; to end early, return or throw");
  run.fail(error);
  throw error;
};
port.on("message", () => run.fail(new PlaypenError("interrupted")));
port.unref();

async function load(): Promise<Process> {
  try {
    return ((await import(pathToFileURL(data.bundle).href)) as { default: Process }).default;
  } catch (error) {
    throw new PlaypenError(`cannot load the nodes: ${userTrace(error, data.root)}`);
  }
}

/** Work that a node began and never awaited gets a moment to post or throw, which fails the run. */
async function settle(): Promise<void> {
  await Promise.race([once(process, "beforeExit"), setTimeout(SETTLE_MS, undefined, { ref: false })]);
}

const state = await run.execute(load, settle);
// What the nodes printed travels through the supervisor, and must arrive before the thread is ended.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))),
);
tell({ state, phase: "ended" });
