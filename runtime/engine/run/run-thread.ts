import { setTimeout } from "node:timers/promises";
import type { Worker } from "node:worker_threads";
import { codeOf, reasonOf } from "../../connect/errors.js";
import { Gauges } from "./gauges.js";
import { emptyState } from "./record.js";
import { takeThread } from "./spare-thread.js";
import { GATE, type Launch, type ThreadMessage } from "./thread-protocol.js";

/** How long an interrupted thread gets to stop by itself. */
const GRACE_MS = 1500;
/** How long it gets for each step of a commit that has begun. */
const COMMIT_GRACE_MS = 10_000;
const POLL_MS = 100;

/** The thread that a process runs in, as its supervisor sees it. It starts loading the runtime at once. */
export class RunThread {
  readonly gauges = new Gauges();

  private readonly gate = new Int32Array(new SharedArrayBuffer(4));
  private readonly worker: Worker;
  /** Resolves when the thread has ended, with the reason if it could not say so itself. */
  private readonly ended: Promise<string | undefined>;
  private last: ThreadMessage = {
    state: emptyState(),
    isComplete: false,
    adopted: undefined,
    hasEnded: false,
  };
  private heardAt = 0;

  /** What nodes print to standard output goes to `output`. `onPrint` hears that one is about to print. */
  constructor(output: NodeJS.WritableStream, onPrint: () => void = () => {}) {
    const worker = (this.worker = takeThread());
    worker.stdout.unpipe().pipe(output, { end: false });
    for (const stream of [worker.stdout, worker.stderr]) stream.prependListener("data", onPrint);
    this.ended = new Promise((resolve) => {
      worker.on("message", (message: ThreadMessage) => {
        [this.last, this.heardAt] = [message, performance.now()];
        if (message.hasEnded) resolve(undefined);
      });
      worker.on("error", (cause) => {
        const isMemory = codeOf(cause) === "ERR_WORKER_OUT_OF_MEMORY";
        resolve(
          isMemory
            ? "the run ran out of memory; does a node keep every row?"
            : `the run crashed: ${reasonOf(cause)}`,
        );
      });
      worker.on("exit", (code) => resolve(`the run ended early with status ${code}`));
    });
  }

  /** Runs the process, and gives the last that is known of it. A run that has published everything has no error. */
  async run(launch: Omit<Launch, "gauges" | "gate">, signal: AbortSignal): Promise<ThreadMessage> {
    this.worker.postMessage({ ...launch, gauges: this.gauges.memory, gate: this.gate } satisfies Launch);
    const over = new AbortController();
    const error = await Promise.race([this.ended, this.giveUpAfter(signal, over.signal)]);
    over.abort();
    const { state, isComplete } = this.last;
    if (error === undefined || isComplete) return this.last;
    const wasCommitting = Atomics.exchange(this.gate, 0, GATE.shut) === GATE.committing;
    return { ...this.last, state: { ...state, error, ...(wasCommitting && { inDoubt: true }) } };
  }

  /** Ends the thread. Says no if it is stuck in a system call, and will keep the process from exiting. */
  stop(): Promise<boolean> {
    return Promise.race([
      this.worker.terminate().then(() => true),
      setTimeout(GRACE_MS, false, { ref: false }),
    ]);
  }

  private async giveUpAfter(signal: AbortSignal, over: AbortSignal): Promise<string> {
    if (!signal.aborted)
      await new Promise((resolve) => signal.addEventListener("abort", resolve, { signal: over }));
    this.worker.postMessage("interrupt");
    for (
      this.heardAt = performance.now();
      !over.aborted;
      await setTimeout(POLL_MS, undefined, { ref: false })
    ) {
      const silence = performance.now() - this.heardAt;
      if (silence > COMMIT_GRACE_MS) break;
      if (silence > GRACE_MS && Atomics.compareExchange(this.gate, 0, GATE.open, GATE.shut) === GATE.open)
        break;
    }
    // The end of a commit is told before the gate opens, but may not have been heard yet.
    await setTimeout(POLL_MS, undefined, { ref: false });
    return "interrupted";
  }
}
