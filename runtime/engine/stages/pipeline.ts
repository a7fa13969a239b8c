import { sizeOf } from "../../batch/batch.js";
import { keysOf } from "../../batch/keys.js";
import { SpillQueue } from "../../batch/spill-queue.js";
import { inStep } from "../../connect/errors.js";
import { queueNamed, type Step } from "../process.js";
import { Tracer } from "../trace/tracer.js";
import { decodeStage, encodeStage } from "./ends.js";
import type { Rows, Setup, Task } from "./messages.js";
import { NodeStage, type Language } from "./node.js";
import type { Site, Stage, StageContext } from "./stage.js";

/** The host of each kind of node. */
export type Languages = Readonly<Record<"node" | "python", Language>>;

/** A step of a running segment. */
interface Member {
  readonly step: Step;
  readonly stage: Stage;
  /** What an earlier stage has passed it, and it has yet to work on. */
  readonly waiting: SpillQueue<Rows>;
  /** The members that read its outputs. */
  readers: readonly Member[];
  seconds: number;
}

/** One instance of a segment: its stages, and the way from each to the next. It is the same inline, on a thread and on a worker. */
export class Pipeline {
  private members: Member[] = [];
  private tracer: Tracer | undefined;
  private failure: Error | undefined;
  private clock: { member: Member | undefined; since: number } = { member: undefined, since: 0 };

  constructor(
    private readonly setup: Setup,
    private readonly site: Site,
    private readonly languages: Languages,
  ) {}

  // Each of these three rejects with a `StepError`, unless the fault is ours.

  async init(): Promise<void> {
    const { process } = this.site;
    this.tracer = this.setup.trace && new Tracer(this.setup.trace, this.site);
    this.members = this.setup.steps.map((name) =>
      this.join(process.steps.find((step) => step.name === name) as Step),
    );
    for (const member of this.members)
      member.readers = this.members
        .slice(1)
        .filter(({ step }) => member.step.outputs?.includes(step.input?.[0] ?? ""));
    for (const member of this.members) await this.call(member, () => member.stage.init?.());
  }

  process(task: Task): Promise<void> {
    return this.feed(this.members[0] as Member, task);
  }

  async term(): Promise<void> {
    for (const member of this.members) await this.call(member, () => member.stage.term?.());
  }

  private join(step: Step): Member {
    const { setup, site } = this;
    const context: StageContext = {
      ...site,
      step,
      setup,
      tracer: this.tracer,
      put: (rows) => this.put(member, rows),
      drain: () => this.drain(member),
      idle: (wait) => this.timed(undefined, () => wait),
    };
    let stage: Stage;
    try {
      if (step.kind === "node" || step.kind === "python")
        stage = new NodeStage(context, this.languages[step.kind]);
      else if (step.kind === "sql" && step.isCheck) stage = { process: async () => {} };
      else stage = step.kind === "out" ? encodeStage(context) : decodeStage(context);
    } catch (error) {
      throw inStep(step.name, error);
    }
    const member: Member = {
      step,
      stage,
      waiting: new SpillQueue(() => site.run.newPath("spill")),
      readers: [],
      seconds: 0,
    };
    return member;
  }

  private put({ step, readers }: Member, rows: Rows): void {
    const { queue, batch } = rows;
    if (batch.length === 0) return;
    const exit = this.setup.exits.includes(queue) ? rows : undefined;
    const keys = keysOf(queueNamed(this.site.process, queue).table, batch);
    void this.site.send({ kind: "sent", step: step.name, queue, rows: batch.length, exit, keys });
    this.tracer?.note(step.name, "sent", rows);
    for (const reader of readers)
      if (reader.step.input?.[0] === queue) reader.waiting.push(rows, sizeOf(batch));
  }

  private async feed(member: Member, task: Task): Promise<void> {
    if ("queue" in task)
      void this.site.send({
        kind: "received",
        step: member.step.name,
        queue: task.queue,
        rows: task.batch.length,
      });
    if ("queue" in task) this.tracer?.note(member.step.name, "received", task);
    await this.call(member, () => member.stage.process(task));
  }

  private async call(member: Member, work: () => Promise<void> | undefined): Promise<void> {
    try {
      await this.timed(member, work);
    } catch (error) {
      // A later stage may fail on an earlier row, and the earliest is told however the rows were batched.
      if (this.failure === undefined) await this.pump(member);
      throw (this.failure ??= inStep(member.step.name, error));
    } finally {
      void this.site.send({ kind: "time", step: member.step.name, seconds: member.seconds });
      member.seconds = 0;
    }
    await this.drain(member);
  }

  private async drain(member: Member): Promise<void> {
    await this.pump(member);
    if (this.setup.exits.length > 0) await this.timed(undefined, () => this.site.drain());
  }

  private async pump({ readers }: Member): Promise<void> {
    for (const reader of readers)
      for (let rows = reader.waiting.shift(); rows; rows = reader.waiting.shift())
        await this.feed(reader, rows);
  }

  /** Counts the time of some work to one member, or to none. */
  private async timed<Result>(
    member: Member | undefined,
    work: () => Result | Promise<Result>,
  ): Promise<Result> {
    const outer = this.switchTo(member);
    try {
      return await work();
    } finally {
      this.switchTo(outer);
    }
  }

  private switchTo(member: Member | undefined): Member | undefined {
    const [last, since] = [this.clock, performance.now()];
    if (last.member !== undefined) last.member.seconds += (since - last.since) / 1000;
    this.clock = { member, since };
    return last.member;
  }
}
