import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { serialize } from "node:v8";
import { createInbox, type NatsConnection } from "@nats-io/transport-node";
import { explain, inStep } from "../../connect/errors.js";
import { PlaypenError } from "../../core/errors.js";
import type { WorkerPlan } from "../../engine/hosts.js";
import type { Run } from "../../engine/run/run.js";
import { taskSize, type Outcome, type Pool, type Setup, type Task } from "../../engine/stages/messages.js";
import { connectBroker, removeDeadStreams, STREAM_PREFIX } from "./broker.js";
import {
  aliveSubject,
  OFFER_EVERY_MS,
  offerSubject,
  type Answer,
  type Chunks,
  type Offer,
  type RemoteOutcome,
  type RemoteSetup,
  type Result,
} from "./protocol.js";
import { ReleasedError, RunStream } from "./stream.js";

const FIRST_ANSWER_MS = 4000;
/** A worker that has not answered for this long is taken for gone. */
const SILENCE_MS = 4000;
/** How long a run with tasks out waits for a worker to come back. */
const NO_WORKERS_MS = 30_000;
const POLL_MS = 10;

/** The instances of a node on other machines: whichever workers of an alias take its tasks. */
export class RemotePool implements Pool {
  private offer: Offer;
  private readonly inbox = createInbox();
  private readonly answers = new Map<string, Answer & { at: number }>();
  private readonly waiting = new Map<number, { resolve(outcome: Outcome): void; isLarge: boolean }>();
  private readonly endings = new Map<string, Outcome[]>();
  private taskCount = 0;
  private lastWorkerAt = performance.now();

  private constructor(
    private readonly broker: NatsConnection,
    private readonly stream: RunStream,
    private readonly placement: WorkerPlan,
    private readonly owner: Run,
  ) {
    const { process, instances } = placement;
    this.offer = {
      id: stream.id,
      process,
      instances,
      fingerprint: owner.settings.broker?.fingerprint ?? {},
      phase: "running",
    };
  }

  get size(): number {
    return this.placement.instances;
  }

  /** Connects. The pool is closed when the run ends, even if the run fails meanwhile. */
  static async connect(placement: WorkerPlan, run: Run): Promise<RemotePool> {
    run.onEnd(async () => (await opening).close());
    const opening = connectBroker(run, false).then(
      async (broker) =>
        new RemotePool(broker, await RunStream.at(broker, STREAM_PREFIX + randomUUID()), placement, run),
    );
    return opening;
  }

  /** Makes the run's stream, and checks that the alias has a worker with the same code. */
  async start(): Promise<this> {
    await this.guard(this.findWorkers());
    return this;
  }

  async open({ sides, ...rest }: Setup): Promise<void> {
    const { stream } = this;
    const stored: Record<string, Chunks> = {};
    for (const [queue, path] of Object.entries(sides))
      stored[queue] = await this.guard(stream.storeFile(path));
    const setup: RemoteSetup = {
      ...rest,
      job: this.owner.job,
      runId: this.owner.id,
      node: this.placement.step,
      sides: stored,
    };
    this.announce({ setup: await this.guard(stream.store([serialize(setup)])) });
  }

  async run(_segment: string, task: Task): Promise<Outcome> {
    const number = ++this.taskCount;
    const outcome = new Promise<Outcome>((resolve) =>
      this.waiting.set(number, { resolve, isLarge: this.stream.mayChunk(taskSize(task)) }),
    );
    await this.guard(this.stream.send("tasks", String(number), { number, task }));
    return outcome;
  }

  async end(): Promise<Outcome[]> {
    this.announce({ phase: "ending" });
    const owes = ({ worker, hasJoined }: Answer): boolean => hasJoined === true && !this.endings.has(worker);
    while (this.present().some(owes) && !this.owner.hasFailed) await setTimeout(POLL_MS);
    await this.close();
    return [...this.endings.values()].flat();
  }

  private async findWorkers(): Promise<void> {
    const { broker, stream, placement } = this;
    broker.subscribe(aliveSubject(stream.id), { callback: (_, message) => void message.respond() });
    broker.subscribe(this.inbox, {
      callback: (_, message) => {
        // With no worker at all, the broker itself answers, and with nothing.
        const answer = message.data.length === 0 ? undefined : message.json<Answer>();
        if (answer === undefined) return;
        if (answer.refusal !== this.answers.get(answer.worker)?.refusal)
          process.stderr.write(`warning: the worker ${answer.worker} refuses the run: ${answer.refusal}\n`);
        this.answers.set(answer.worker, { ...answer, at: performance.now() });
      },
    });
    void broker.closed().then(() => this.fail(new PlaypenError("the connection to the broker was lost")));
    await removeDeadStreams(broker);
    await stream.create();
    void this.keepOffering();
    this.takeResults().catch((error: unknown) => this.fail(explain("the broker failed", error)));
    for (
      const deadline = performance.now() + FIRST_ANSWER_MS;
      this.present().length === 0;
      await setTimeout(POLL_MS)
    ) {
      if (performance.now() < deadline) continue;
      if (this.answers.size > 0)
        throw new PlaypenError(`every worker of the alias ${placement.alias} refuses the run`);
      throw new PlaypenError(
        `no worker has the alias ${placement.alias}; start one with: gen worker --broker <url> --as ${placement.alias}`,
      );
    }
  }

  private async keepOffering(): Promise<void> {
    while (this.offer.phase !== "over" && !this.broker.isClosed()) {
      this.announce({});
      await setTimeout(OFFER_EVERY_MS, undefined, { ref: false });
      if (this.present().length > 0 || this.waiting.size === 0) this.lastWorkerAt = performance.now();
      if (performance.now() - this.lastWorkerAt > NO_WORKERS_MS) {
        this.fail(
          new PlaypenError(
            `every worker of the alias ${this.placement.alias} has gone, and none has come for ${NO_WORKERS_MS / 1000} seconds`,
          ),
        );
      }
    }
  }

  private async takeResults(): Promise<void> {
    for await (const message of await (await this.stream.consumer("results")).consume()) {
      message.ack();
      // A task that was redone may be answered twice, and the second answer counts for nothing.
      const opened = await this.stream
        .open<Result>(message)
        .catch((error: unknown) => (error instanceof ReleasedError ? undefined : Promise.reject(error)));
      const result = opened?.value;
      if (result !== undefined && "worker" in result)
        this.endings.set(
          result.worker,
          await Promise.all(result.outcomes.map((outcome) => this.fetched(outcome))),
        );
      const waiter = result && "task" in result ? this.waiting.get(result.task) : undefined;
      if (waiter === undefined || result === undefined || !("task" in result)) continue;
      this.waiting.delete(result.task);
      waiter.resolve(await this.fetched(result.outcome));
      if (waiter.isLarge || result.outcome.file || opened?.isChunked)
        await this.stream.release(String(result.task));
    }
  }

  private async fetched({ file, ...outcome }: RemoteOutcome): Promise<Outcome> {
    return { ...outcome, file: file && (await this.stream.fetchFile(file, this.owner.newPath("outcome"))) };
  }

  private present(): Answer[] {
    return [...this.answers.values()].filter(
      ({ at, refusal }) => refusal === undefined && performance.now() - at < SILENCE_MS,
    );
  }

  private announce(change: Partial<Offer>): void {
    this.offer = { ...this.offer, ...change };
    if (!this.broker.isClosed())
      this.broker.publish(offerSubject(this.placement.alias), JSON.stringify(this.offer), {
        reply: this.inbox,
      });
  }

  private guard<Value>(work: Promise<Value>): Promise<Value> {
    return work.catch((error: unknown) => Promise.reject(explain("the broker failed", error)));
  }

  private fail(error: Error): void {
    if (this.offer.phase !== "over") this.owner.fail(inStep(this.placement.step, error));
  }

  private async close(): Promise<void> {
    if (this.offer.phase === "over") return;
    this.announce({ phase: "over" });
    // If this fails, the stream goes as that of a killed run does.
    await this.stream.remove().catch(() => {});
    await this.broker.close();
  }
}
