// The entry of a thread that runs one instance of a node. See `threads.ts` for the other side.
import { on } from "node:events";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { concealConsole, guardThread, keepRowsYoung, loadProcess } from "../run/in-thread.js";
import { Run } from "../run/run.js";
import { serveInstance } from "./instance.js";
import type { InstanceData, Outcome, Setup, Task } from "./protocol.js";

const port = parentPort as MessagePort;
const messages = on(port, "message")[Symbol.asyncIterator]() as AsyncIterator<[Setup | Task | "end"]>;
const next = async (): Promise<unknown> => ((await messages.next()).value as unknown[])[0];

async function* tasks(): AsyncGenerator<Task> {
  for (let task = await next(); task !== "end"; task = await next()) {
    // While it works, only the node's own work keeps the thread alive, so one that is stuck ends.
    port.unref();
    yield task as Task;
    port.ref();
  }
  port.unref();
}

const { number, settings } = workerData as InstanceData;
const run = new Run(settings);
concealConsole(run);
// The code is loaded as the run starts, so that every thread has the same version of each package. Until the guard
// is up, code that fails to load ends the thread with its error.
const process = await loadProcess(run);
guardThread(run);
const setup = (await next()) as Setup;
keepRowsYoung();
const answer = (outcome: Outcome): void =>
  port.postMessage(
    outcome,
    outcome.outputs.flat().map(({ buffer }) => buffer as ArrayBuffer),
  );
// If this were awaited, Node would print a warning about this file for a node that never settles.
void serveInstance(process, run, setup, number, tasks(), answer).then(() => messages.return?.());
