// The entry of the process that `run` starts.
import { describeFailure, PACKAGE_ROOT } from "../../runtime/entries/basics.js";
import { startSpareThread } from "../../runtime/entries/spare-thread.js";
import { RunThread } from "../../runtime/entries/supervisor.js";
import { END_OF_OUTPUT, type ChildMessage, type ChildRequest } from "./messages.js";
import { runHere, type LocalRun } from "./run-here.js";

const tell = (message: ChildMessage | "idle"): Promise<unknown> =>
  new Promise((done) => process.send?.(message, done));

startSpareThread();
let current: AbortController | undefined;
let mayServeAgain = true;

// A terminal's Ctrl-C reaches this process too, and a host that has gone cannot interrupt.
for (const event of ["SIGINT", "SIGTERM", "SIGHUP", "disconnect"]) {
  process.on(event, () => {
    mayServeAgain = false;
    if (current === undefined) process.exit();
    current.abort();
  });
}
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
process.on("message", (message: ChildRequest | "interrupt") =>
  message === "interrupt" ? current?.abort() : void serve(message),
);

async function serve(request: ChildRequest): Promise<void> {
  const thread = new RunThread(process.stdout);
  current = new AbortController();
  try {
    process.chdir(request.root);
    const given: LocalRun = {
      ...request,
      signal: current.signal,
      onProgress: (_, progress) => void tell({ progress }),
      warn: (text) => console.error(text),
    };
    const { record, usesPackages } = await runHere(request.process, given, thread);
    // A package's native code may not load twice in one process.
    mayServeAgain &&= !usesPackages;
    await tell({ record });
  } catch (error) {
    await tell({ error: describeFailure(error) });
  }
  if (!(await thread.stop())) process.kill(process.pid, "SIGKILL");
  if (!mayServeAgain) return process.connected ? process.disconnect() : undefined;
  process.chdir(PACKAGE_ROOT);
  current = undefined;
  if (process.argv[2] === "pipe")
    for (const stream of [process.stdout, process.stderr]) stream.write(END_OF_OUTPUT);
  await tell("idle");
}
