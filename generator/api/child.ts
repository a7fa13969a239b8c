// The entry of the process that `run` starts.
import { describeFailure } from "../../runtime/entries/basics.js";
import { RunThread } from "../../runtime/entries/supervisor.js";
import type { ChildMessage, ChildRequest } from "./messages.js";
import { runHere, type LocalRun } from "./run-here.js";

const tell = (message: ChildMessage): Promise<unknown> =>
  new Promise((done) => process.send?.(message, done));
const [controller, thread] = [new AbortController(), new RunThread(process.stdout)];
const interrupt = (): void => controller.abort();
// A terminal's Ctrl-C reaches this process too, and a host that has gone cannot interrupt.
for (const event of ["SIGINT", "SIGTERM", "SIGHUP", "disconnect"]) process.on(event, interrupt);
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
const request = await new Promise<ChildRequest>((resolve) =>
  process.on("message", (message: ChildRequest | "interrupt") =>
    message === "interrupt" ? interrupt() : resolve(message),
  ),
);

const given: LocalRun = {
  ...request,
  signal: controller.signal,
  onProgress: (_, progress) => void tell({ progress }),
  warn: (text) => console.error(text),
};
await runHere(request.process, given, thread).then(
  ({ record }) => tell({ record }),
  (error: unknown) => tell({ error: describeFailure(error) }),
);
if (!(await thread.stop())) process.kill(process.pid, "SIGKILL");
if (process.connected) process.disconnect();
