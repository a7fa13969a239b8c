import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { codeOf, PlaypenError, reasonOf } from "../../connect/errors.js";
import { THREAD_LIMITS } from "../../connect/limits.js";
import { builtFile } from "../../engine/package-root.js";
import type { InstanceData, Outcome, Pool, Setup, Task } from "../../engine/parallel/protocol.js";
import type { Run } from "../../engine/run/run.js";

const EXIT_GRACE_MS = 1000;

/** The instances of a node in threads of this process. A task goes to the one with the fewest. */
export class ThreadPool implements Pool {
  private readonly instances: readonly ThreadInstance[];

  constructor(
    readonly size: number,
    run: Run,
  ) {
    this.instances = Array.from({ length: size }, (_, number) => new ThreadInstance(number, run));
  }

  begin(setup: Setup): void {
    for (const instance of this.instances) instance.begin(setup);
  }

  run(task: Task): Promise<Outcome> {
    return this.instances.reduce((best, instance) => (instance.load < best.load ? instance : best)).run(task);
  }

  end(): Promise<Outcome[]> {
    return Promise.all(this.instances.map((instance) => instance.end()));
  }
}

/** An instance of a node in a thread of this process. It starts loading at once, and waits for `begin`. */
export class ThreadInstance {
  private readonly thread: Worker;
  private readonly waiting: Array<{ resolve(outcome: Outcome): void; reject(error: Error): void }> = [];
  private readonly exited: Promise<unknown>;
  private crash: Error | undefined;
  /** The failure of an `init` that ran before the first task came. */
  private unasked: Outcome | undefined;

  constructor(number: number, run: Run) {
    run.onEnd(() => this.thread.terminate().then(() => {}));
    this.thread = new Worker(builtFile("engine/parallel/instance-thread"), {
      workerData: { number, settings: run.settings } satisfies InstanceData,
      resourceLimits: THREAD_LIMITS,
    });
    this.exited = once(this.thread, "exit").catch(() => {});
    this.thread.on("message", (outcome: Outcome) => {
      const waiter = this.waiting.shift();
      if (waiter === undefined) this.unasked = outcome;
      else waiter.resolve(outcome);
    });
    this.thread.on("error", (error) => {
      const isMemory = codeOf(error) === "ERR_WORKER_OUT_OF_MEMORY";
      this.fail(isMemory ? "a thread ran out of memory" : `a thread crashed: ${reasonOf(error)}`);
    });
    this.thread.on("exit", () =>
      this.fail("a thread ended early; does the node await a promise that nothing will settle?"),
    );
    // Only a thread that owes an answer keeps the run from being seen as stuck.
    this.thread.unref();
  }

  /** How many answers it owes. */
  get load(): number {
    return this.waiting.length;
  }

  begin(setup: Setup): void {
    this.thread.postMessage(setup);
  }

  run(task: Task): Promise<Outcome> {
    const bytes = new Uint8Array(task.bytes);
    return this.ask({ ...task, bytes }, [bytes.buffer]);
  }

  async end(): Promise<Outcome> {
    const outcome = await this.ask("end", []);
    // What it has printed is only passed on while it lives.
    await Promise.race([this.exited, setTimeout(EXIT_GRACE_MS, undefined, { ref: false })]);
    this.thread.unref();
    return outcome;
  }

  private ask(message: Task | "end", transfer: ArrayBuffer[]): Promise<Outcome> {
    if (this.unasked !== undefined) return Promise.resolve(this.unasked);
    return new Promise((resolve, reject) => {
      if (this.crash !== undefined) throw this.crash;
      this.waiting.push({ resolve, reject });
      this.thread.ref();
      this.thread.postMessage(message, transfer);
    });
  }

  private fail(message: string): void {
    this.crash ??= new PlaypenError(message);
    for (const waiter of this.waiting.splice(0)) waiter.reject(this.crash);
  }
}
