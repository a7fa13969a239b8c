import { mkdirSync, rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { JsMsg } from "@nats-io/jetstream";
import type { Connector } from "../../connect/connector.js";
import { reasonOf } from "../../connect/errors.js";
import { Run, type RunSettings } from "../../engine/run/run.js";
import type { Outcome, Setup, Task } from "../../engine/stages/messages.js";
import { PoolThread } from "../threads/pool.js";
import { ACK_WAIT_MS, type Chunks, type RemoteOutcome, type RemoteSetup, type Result } from "./protocol.js";
import { ReleasedError, type RunStream } from "./stream.js";

const PULL_MS = 1000;
const RETRY_MS = 200;

/** One worker's part in one run: some instances of the node, each taking tasks from the run's stream. */
export class Service {
  private run: Run | undefined;
  private segment = "";
  private node = "";
  private readonly instances: PoolThread[] = [];
  private readonly busy = new Set<PoolThread>();
  private isOver = false;
  private isEnding = false;

  constructor(
    private readonly worker: string,
    private readonly stream: RunStream,
    private readonly connectors: readonly Connector[],
  ) {}

  /** Fetches the run's set-up, and starts work. The code and the paths are the worker's own. */
  async start(chunks: Chunks, own: Omit<RunSettings, "job">, instances: number): Promise<void> {
    const { stream } = this;
    const { job, runId, node, sides, ...rest } = await stream.value<RemoteSetup>(chunks);
    if (this.isOver) return;
    mkdirSync(own.scratchFolder);
    const run = (this.run = new Run({ ...own, job, origin: { id: runId } }, this.connectors));
    const paths: Record<string, string> = {};
    for (const [queue, side] of Object.entries(sides))
      paths[queue] = await stream.fetchFile(side, run.newPath("side"));
    if (this.isOver || this.isEnding) return;
    [this.segment = "", this.node] = [rest.steps[0], node];
    const setup = { ...rest, sides: paths };
    for (let number = 0; number < instances; number++) void this.keepWorking(number, run, setup);
  }

  /** Runs each instance's `term`, and reports how it went. */
  async end(): Promise<void> {
    if (this.isEnding) return;
    this.isEnding = true;
    // One that is still at work is redoing a task that is already done.
    const idle = this.instances.filter((instance) => !this.busy.has(instance));
    const outcomes = await Promise.all(idle.map((instance) => this.outcomeOf(instance.end())));
    await this.stream.send("results", this.worker, { worker: this.worker, outcomes } satisfies Result);
  }

  async stop(): Promise<void> {
    this.isOver = true;
    await this.run?.cleanUp();
    await this.run?.scratch.clear();
  }

  private async keepWorking(number: number, run: Run, setup: Setup): Promise<void> {
    const begin = (): PoolThread => {
      const instance = (this.instances[number] = new PoolThread(number, run, true));
      // A thread that cannot start fails its first task.
      instance.open(setup).catch(() => {});
      return instance;
    };
    const consuming = this.stream.consumer("tasks");
    for (let instance: PoolThread | undefined = begin(); !this.isOver && !this.isEnding;) {
      try {
        const message = await (await consuming).next({ expires: PULL_MS });
        if (message === null || this.isEnding || this.isOver) continue;
        // The run reports a failure only after all earlier tasks, and one of those may yet need redoing.
        instance ??= begin();
        if (!(await this.work(instance, message))) instance = undefined;
      } catch {
        // The broker gives an unanswered task to another worker, and a run that has gone stops its offers.
        await setTimeout(RETRY_MS);
      }
    }
  }

  /** Does one task, and says whether the instance can take another. */
  private async work(instance: PoolThread, message: JsMsg): Promise<boolean> {
    const heartbeat = setInterval(() => this.isOver || message.working(), ACK_WAIT_MS / 5).unref();
    this.busy.add(instance);
    try {
      const { number, task } = (await this.stream.open<{ number: number; task: Task }>(message)).value;
      const outcome = await this.outcomeOf(instance.run(this.segment, task), String(number));
      this.busy.delete(instance);
      // An instance that this worker has stopped says nothing about the node.
      if (this.isOver) {
        message.nak();
        return false;
      }
      await this.stream.send("results", String(number), { task: number, outcome } satisfies Result);
      message.ack();
      return !outcome.hasFailed;
    } catch (error) {
      if (!(error instanceof ReleasedError)) throw error;
      message.ack();
      return true;
    } finally {
      this.busy.delete(instance);
      clearInterval(heartbeat);
    }
  }

  /** An answer as it is sent to the run. Its chunks are kept under `name`. */
  private async outcomeOf(answer: Promise<Outcome>, name?: string): Promise<RemoteOutcome> {
    const { file, ...outcome } = await answer.catch((error: unknown): Outcome => {
      const message = `${this.node}: on the worker ${this.worker}, ${reasonOf(error)}`;
      return { items: [{ kind: "failure", step: this.node, message }], hasFailed: true };
    });
    return {
      ...outcome,
      file: file ? await this.stream.storeFile(file, name).finally(() => rmSync(file)) : undefined,
    };
  }
}
