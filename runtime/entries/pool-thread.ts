// The entry of a thread in a pool. See `hosts/threads/pool.ts` for the other side.
import { on } from "node:events";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { CONNECTORS, HOSTS } from "../builtins.js";
import { concealConsole, guardThread, loadProcess } from "../engine/run/in-thread.js";
import { Run } from "../engine/run/run.js";
import { Instances, type PoolThreadData, type ThreadRequest } from "../hosts/threads/instances.js";

const port = parentPort as MessagePort;
const requests = on(port, "message") as AsyncIterable<[ThreadRequest]>;
const { number, settings, withCode } = workerData as PoolThreadData;
const run = new Run(settings, CONNECTORS);
concealConsole(run);
// The code is loaded as the run starts, so that every thread has the same version of each package. Until the guard
// is up, code that fails to load ends the thread with its error.
const instances = new Instances(run, number, withCode ? await loadProcess(run) : undefined, HOSTS);
guardThread(run);

async function serve(): Promise<void> {
  for await (const [request] of requests) {
    // While it works, only the work itself keeps the thread alive, so one that is stuck ends.
    port.unref();
    port.postMessage(await instances.answer(request));
    if (request === "end") return;
    port.ref();
  }
}

// If this were awaited, Node would print a warning about this file for a node that never settles.
void serve();
