import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { copyInto, free } from "../../batch/buffers.js";
import { codeOf, reasonOf } from "../../connect/errors.js";
import { THREAD_LIMITS } from "../../connect/limits.js";
import { PlaypenError } from "../../core/errors.js";
import { builtFile } from "../../engine/package-root.js";
import type { Run } from "../../engine/run/run.js";
import type { Outcome, Pool, Setup, Task } from "../../engine/stages/messages.js";
import type { PoolThreadData, ThreadAnswer, ThreadRequest } from "./instances.js";
import { unwrap, wrap } from "./parcel.js";

const EXIT_GRACE_MS = 1000;

/** Threads of this process. A task goes to the one with the fewest. */
export class ThreadPool implements Pool {
  private readonly threads: readonly PoolThread[];

  constructor(
    readonly size: number,
    run: Run,
    withCode: boolean,
  ) {
    this.threads = Array.from({ length: size }, (_, number) => new PoolThread(number, run, withCode));
  }

  get backlog(): number {
    return Math.min(...this.threads.map((thread) => thread.backlog));
  }

  async open(setup: Setup): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.open(setup)));
  }

  run(segment: string, task: Task): Promise<Outcome> {
    return this.threads
      .reduce((best, thread) => (thread.load < best.load ? thread : best))
      .run(segment, task);
  }

  end(): Promise<Outcome[]> {
    return Promise.all(this.threads.map((thread) => thread.end()));
  }
}

/** A thread that runs an instance of each segment that it is given. It starts loading at once. */
export class PoolThread {
  /** The bytes of the tasks that it has yet to answer. */
  backlog = 0;

  private readonly thread: Worker;
  private readonly waiting: Array<{ resolve(outcome: Outcome): void; reject(error: Error): void }> = [];
  private readonly exited: Promise<unknown>;
  private crash: Error | undefined;

  constructor(number: number, run: Run, withCode: boolean) {
    run.onEnd(async () => {
      // A late answer would let go of the thread, and then nothing would wait for its end.
      this.thread.removeAllListeners("message");
      await this.thread.terminate();
    });
    this.thread = new Worker(builtFile("entries/pool-thread"), {
      workerData: { number, settings: run.settings, withCode } satisfies PoolThreadData,
      resourceLimits: THREAD_LIMITS,
    });
    this.exited = once(this.thread, "exit").catch(() => {});
    this.thread.on("message", ({ items, bytes: shared, ...outcome }: ThreadAnswer) => {
      const bytes = Buffer.allocUnsafeSlow(shared.length);
      copyInto(bytes, 0, shared);
      free(shared);
      this.waiting.shift()?.resolve({ ...outcome, items: unwrap({ items, bytes }) });
      if (this.load === 0 && !outcome.asked) this.thread.unref();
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

  open(setup: Setup): Promise<Outcome> {
    return this.ask({ setup });
  }

  run(segment: string, task: Task): Promise<Outcome> {
    const parcel = wrap([task]);
    this.backlog += parcel.bytes.length;
    return this.ask({ segment, task: parcel }).finally(() => (this.backlog -= parcel.bytes.length));
  }

  async end(): Promise<Outcome> {
    const outcome = await this.ask("end");
    // What it has printed is only passed on while it lives.
    await Promise.race([this.exited, setTimeout(EXIT_GRACE_MS, undefined, { ref: false })]);
    this.thread.unref();
    return outcome;
  }

  private ask(message: ThreadRequest): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      if (this.crash !== undefined) throw this.crash;
      this.waiting.push({ resolve, reject });
      this.thread.ref();
      this.thread.postMessage(message);
    });
  }

  private fail(message: string): void {
    this.crash ??= new PlaypenError(message);
    for (const waiter of this.waiting.splice(0)) waiter.reject(this.crash);
  }
}
