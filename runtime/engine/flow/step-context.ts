import { SpillQueue } from "../../batch/spill-queue.js";
import type { RawOptions } from "../../connect/options.js";
import { list, PlaypenError } from "../../core/errors.js";
import { checksBefore, judgeChecks } from "../checks.js";
import type { Step } from "../process.js";
import type { Gauge } from "../run/gauges.js";
import type { StepRecord } from "../run/record.js";
import type { Rows } from "../stages/messages.js";
import { awaitedFacts, expandOptions } from "../step-options.js";
import type { Flow } from "./flow.js";
import { Inbox } from "./inbox.js";
import type { Wait } from "./scheduler.js";

/** One step's place in the flow, on the run's own thread: all its reading of queues and its waiting goes through here. */
export class StepContext<Spec extends Step = Step> {
  readonly record: StepRecord;
  /** Only the first step of a segment has one. */
  readonly input: Inbox | undefined;
  readonly sides: readonly Inbox[];
  /** How far it has come through its first input, or else its source. */
  readonly gauge: Gauge;

  constructor(
    readonly step: Spec,
    readonly flow: Flow,
    isFirst: boolean,
  ) {
    this.record = flow.run.state.nodes[step.name] as StepRecord;
    this.input = isFirst && step.input ? this.connect(step.input) : undefined;
    this.sides = (step.sides ?? []).map((queue) => this.connect([queue]));
    this.gauge = this.input?.gauge ?? this.newGauge();
  }

  /** Its options, with their parameters filled in. */
  get options(): RawOptions {
    return expandOptions(this.step, this.flow.params);
  }

  /** Waits for the step's `getsig` signals, and for each fact that it declares or uses. */
  async start(): Promise<void> {
    const { getsig = [], getdyn = [], input, sides } = this.step;
    const { signals } = this.flow;
    await this.waitSignals(getsig);
    for (const fact of awaitedFacts(this.step)) await this.wait(signals.factWait(fact));
    const unset = getdyn.find((fact) => signals.fact(fact) === undefined);
    if (unset !== undefined)
      throw new PlaypenError(`${signals.senderOf(unset)} ended without setting the fact ${unset}`);
    if (!input?.length && !sides?.length && this.gauge.total === 0) this.gauge.total = NaN;
  }

  /** Yields an input's batches until all its writers have ended. Leaving early releases them. */
  async *read(inbox: Inbox | undefined): AsyncGenerator<Rows> {
    if (inbox === undefined) return;
    const { scheduler } = this.flow;
    const holders = (): string[] => inbox.writers.filter((writer) => !scheduler.hasEnded(writer));
    const ready = (): boolean => !inbox.isEmpty || holders().length === 0;
    try {
      for (;;) {
        await this.wait({ what: `rows of ${inbox.name}`, ready, holders });
        const rows = inbox.take();
        if (rows === undefined) return;
        scheduler.notify();
        // A node moves the gauge row by row, and an output is done with a batch at once.
        const done = inbox.gauge.done + rows.batch.length;
        if (this.step.kind === "out") inbox.gauge.done = done;
        yield rows;
        inbox.gauge.done = done;
      }
    } finally {
      inbox.close();
      scheduler.notify();
    }
  }

  /** Waits until the readers of some queues have room for more. */
  drain(queues: readonly string[]): Promise<void> {
    const blockers = (): Inbox[] => queues.flatMap((queue) => this.flow.queues.get(queue)?.blockers() ?? []);
    return this.wait({
      what: "room in its outputs",
      ready: () => blockers().length === 0,
      holders: () => blockers().map((inbox) => inbox.reader),
      canSpill: true,
    });
  }

  /** Waits for signals. An output that is waited for is published first. */
  async waitSignals(names: readonly string[]): Promise<void> {
    for (const name of names) await this.wait(this.flow.signals.signalWait(name));
    const { outputs, process, scheduler, run } = this.flow;
    const unseen = process.steps.filter(
      ({ kind, name }) => kind === "out" && names.some((each) => each.toLowerCase() === name.toLowerCase()),
    );
    if (run.settings.isTrace && unseen.length > 0 && /^(?:node|python)$/.test(this.step.kind))
      run.warn(
        `${this.step.name} waits for ${list(unseen.map(({ name }) => name))}, which a trace does not publish. If it opens that by itself, it sees what was there before`,
      );
    await outputs.publishEarly(names, async () => {
      const checks = checksBefore(this.step, process, (name) => scheduler.hasEnded(name));
      const holders = (): string[] => checks.filter((name) => !scheduler.hasEnded(name));
      await this.wait({ what: `the checks ${list(checks)}`, ready: () => holders().length === 0, holders });
      judgeChecks(run.state, run.recordName);
    });
  }

  wait(wait: Wait): Promise<void> {
    return this.flow.scheduler.until(this.step.name, wait);
  }

  /** Counts the time of some work as the step's own. */
  async timed<Result>(work: () => Promise<Result>): Promise<Result> {
    const started = performance.now();
    try {
      return await work();
    } finally {
      this.record.seconds += (performance.now() - started) / 1000;
    }
  }

  /** Ends the step's outputs, releases the writers of its inputs, and sends its signals. */
  end(): void {
    this.close();
    delete this.record.unfinished;
    this.gauge.done = this.gauge.total ||= 0;
    for (const signal of this.step.setsig ?? []) this.flow.signals.signal(this.step.name, signal);
    this.flow.scheduler.end(this.step.name);
  }

  close(): void {
    for (const inbox of [this.input, ...this.sides]) inbox?.close();
  }

  private connect(queues: readonly string[]): Inbox {
    const { process, run } = this.flow;
    const writers = process.steps.filter(({ outputs = [] }) => outputs.some((name) => queues.includes(name)));
    const waiting = new SpillQueue<Rows>(() => run.newPath("spill"));
    const inbox = new Inbox(
      this.step.name,
      queues.join(" and "),
      writers.map(({ name }) => name),
      run.job.bufferlen,
      waiting,
      this.newGauge(),
    );
    for (const queue of queues) this.flow.queues.get(queue)?.connect(inbox);
    return inbox;
  }

  private newGauge(): Gauge {
    return this.flow.run.gauges.add(this.flow.process.steps.indexOf(this.step));
  }
}
