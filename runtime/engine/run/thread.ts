// The entry of the thread that a process runs in. See `run-thread.ts` for the other side.
import { once } from "node:events";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { didYouMean, list, PlaypenError } from "../../connect/errors.js";
import { awaitQuiet } from "../pending.js";
import type { Process } from "../process.js";
import { isThreaded } from "../sizing.js";
import { execute } from "./execute.js";
import { Gauges } from "./gauges.js";
import { concealConsole, guardThread, keepRowsYoung, loadProcess } from "./in-thread.js";
import { Run } from "./run.js";
import { GATE, type Launch, type ThreadData, type ThreadMessage } from "./thread-protocol.js";

const { gauges, gate } = workerData as ThreadData;
const port = parentPort as MessagePort;
const [{ settings, refusal, vars }] = (await once(port, "message")) as [Launch];

function tell({ state, outputs, adopted }: Run, hasEnded = false): void {
  port.postMessage({
    state,
    isComplete: outputs.isComplete,
    adopted: adopted?.folder,
    hasEnded,
  } satisfies ThreadMessage);
}

const run = new Run(
  settings,
  {
    changed: tell,
    beginCommit(): void {
      if (Atomics.compareExchange(gate, 0, GATE.open, GATE.committing) === GATE.shut)
        throw new PlaypenError("interrupted");
    },
    endCommit(ended): void {
      tell(ended);
      Atomics.compareExchange(gate, 0, GATE.committing, GATE.open);
    },
  },
  new Gauges(gauges),
);

guardThread(run);
concealConsole(run);
port.on(
  "message",
  () => void run.committing.then(() => run.outputs.isComplete || run.fail(new PlaypenError("interrupted"))),
);
port.unref();

async function load(): Promise<Process> {
  if (refusal !== undefined) throw new PlaypenError(refusal);
  const loaded = await loadProcess(run);
  // Instances have yet to start, and see to it themselves.
  if (!loaded.steps.some(isThreaded)) keepRowsYoung();
  return loaded;
}

/** Where names are computed, only the end of the run shows that a `--var` was a slip which left a default in force. */
function checkVars(): void {
  const unread = vars?.unproven.find((name) => !run.askedVars.has(name));
  if (unread === undefined) return;
  const defaults = [...run.askedVars].filter((name) => !vars?.given.includes(name));
  if (defaults.length === 0) return run.warn(`--var ${unread}: nothing read var.${unread}`);
  throw new PlaypenError(
    `--var ${unread}: nothing read var.${unread}, while ${list(defaults)} kept a default${didYouMean(unread, defaults) || "; if that is meant, set it under system.var in the job options"}`,
  );
}

await execute(run, load, () => awaitQuiet().then(checkVars));
// What the nodes printed travels through the supervisor, and must arrive before the thread is ended.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))),
);
tell(run, true);
