// The entry of the thread that a process runs in. See `engine/run/run-thread.ts` for the other side.
import { once } from "node:events";
import { parentPort, type MessagePort } from "node:worker_threads";
import { CONNECTORS, HOSTS } from "../builtins.js";
import { didYouMean } from "../connect/errors.js";
import { list, PlaypenError } from "../core/errors.js";
import { awaitQuiet } from "../engine/pending.js";
import type { Process } from "../engine/process.js";
import { execute } from "../engine/run/execute.js";
import { Gauges } from "../engine/run/gauges.js";
import { concealConsole, guardThread, loadProcess } from "../engine/run/in-thread.js";
import { Run } from "../engine/run/run.js";
import { GATE, type Launch, type ThreadMessage } from "../engine/run/thread-protocol.js";

const port = parentPort as MessagePort;
const [{ settings, refusal, vars, gauges, gate }] = (await once(port, "message")) as [Launch];

function tell({ state, isComplete, adopted }: Run, hasEnded = false): void {
  port.postMessage({ state, isComplete, adopted, hasEnded } satisfies ThreadMessage);
}

const run = new Run(
  settings,
  CONNECTORS,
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
  () => void run.committing.then(() => run.isComplete || run.fail(new PlaypenError("interrupted"))),
);
port.unref();

async function load(): Promise<Process> {
  if (refusal !== undefined) throw new PlaypenError(refusal);
  return loadProcess(run);
}

/** Where names are computed, only the end of the run shows that a `--var` was a slip which left a default in force. */
function checkVars(): void {
  const unread = vars?.unproven.find((name) => !run.resolved.vars.has(name));
  if (unread === undefined) return;
  const defaults = [...run.resolved.vars].filter((name) => !vars?.given.includes(name));
  if (defaults.length === 0) return run.warn(`--var ${unread}: nothing read var.${unread}`);
  throw new PlaypenError(
    `--var ${unread}: nothing read var.${unread}, while ${list(defaults)} kept a default${didYouMean(unread, defaults) || "; if that is meant, set it under system.var in the job options"}`,
  );
}

await execute(run, HOSTS, load, () => awaitQuiet().then(checkVars));
// What the nodes printed travels through the supervisor, and must arrive before the thread is ended.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))),
);
tell(run, true);
