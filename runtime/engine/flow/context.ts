import type { Batch, Origin } from "../../batch/batch.js";
import type { Source } from "../../connect/connector.js";
import { grouped, PlaypenError } from "../../connect/errors.js";
import type { Step } from "../process.js";
import type { Gauge } from "../run/gauges.js";
import type { StepRecord } from "../run/record.js";
import { awaitedFacts, expandOptions, parseOptions } from "../step-options.js";
import { rejecterOf, rejectOptions, type Reject } from "../steps/rejects.js";
import type { Flow } from "./flow.js";
import type { Inbox } from "./inbox.js";
import { Outlet } from "./outlet.js";
import type { QueueEnd } from "./queue.js";
import { Stopped, type Wait } from "./scheduler.js";

/** The queues that one step is connected to. */
export interface Ports {
  readonly input: Inbox | undefined;
  readonly sides: readonly Inbox[];
  readonly outputs: readonly QueueEnd[];
}

/** The ports of a step that is connected to nothing. */
export const NO_PORTS: Ports = { input: undefined, sides: [], outputs: [] };

/** One step's view of the flow: all its reading, writing and waiting goes through here. */
export class StepContext<Spec extends Step = Step> {
  readonly outlets: readonly Outlet[];
  readonly record: StepRecord;
  /** Which of a threaded node's instances this is. */
  readonly instance: number | undefined;
  /** Whether a queue has filled since the last `drain`. */
  isCongested = false;

  /** For a step that reads no queue, how much of its source it has read. */
  private readonly gauge: Gauge | undefined;
  private openWaits = 0;
  private busySince: number | undefined;

  constructor(
    readonly step: Spec,
    readonly flow: Flow,
    readonly ports: Ports,
  ) {
    this.record = flow.run.recordOf(step);
    if (!step.input?.length && !step.sides?.length) this.gauge = flow.gaugeOf(step);
    this.outlets = ports.outputs.map(
      (queue) =>
        new Outlet(queue, flow.batchSize, (batch) => {
          if (flow.scheduler.isStopped) throw new Stopped();
          this.record.rowsOut += batch.rows.length;
          flow.run.countRows(queue.spec.name, batch.rows.length);
          this.isCongested ||= queue.blockers().length > 0;
          flow.scheduler.notify();
        }),
    );
  }

  /** Waits for the step's `getsig` signals, and for each fact that it declares or uses. */
  async start(): Promise<void> {
    const { getsig = [], getdyn = [] } = this.step;
    const { board } = this.flow;
    this.busySince = performance.now();
    await this.waitSignals(getsig);
    for (const fact of awaitedFacts(this.step)) await this.wait(board.factWait(fact));
    const unset = getdyn.find((fact) => board.fact(fact) === undefined);
    if (unset !== undefined)
      throw new PlaypenError(`${board.senderOf(unset)} ended without setting the fact ${unset}`);
    if (this.gauge?.total === 0) this.gauge.total = NaN;
  }

  /** The step's `where` test, with its parameters filled in. */
  filter(): ((row: object) => boolean) | undefined {
    return this.step.where?.(this.flow.params) as ((row: object) => boolean) | undefined;
  }

  /** Names a row of the first input. */
  placeOf({ queue, origin }: Batch, at: number, rowsBefore: number): string {
    return rowPlace(queue.name, origin, at, rowsBefore);
  }

  /** The way the step rejects rows, or nothing if a bad row is to stop the run. */
  rejecter(): Reject | undefined {
    return rejecterOf(this, parseOptions(rejectOptions, expandOptions(this)));
  }

  /** Notes how far the step has come through its source, if that can tell. */
  noteProgress({ progress }: Pick<Source, "progress">): void {
    if (this.gauge === undefined || progress === undefined) return;
    this.gauge.done = progress.size * progress.share;
    this.gauge.total = progress.size;
  }

  /** Yields an input's batches until all its writers have ended. Leaving early releases them. */
  async *read(inbox: Inbox | undefined): AsyncGenerator<Batch> {
    if (inbox === undefined) return;
    const { scheduler } = this.flow;
    const holders = (): string[] => inbox.writers.filter((writer) => !scheduler.hasEnded(writer));
    const ready = (): boolean => !inbox.isEmpty || holders().length === 0;
    try {
      for (;;) {
        await this.wait({ what: `rows of ${inbox.name}`, ready, holders });
        const batch = inbox.take();
        if (batch === undefined) return;
        scheduler.notify();
        // A reader that is slow over each row also moves the gauge in between.
        const done = inbox.gauge.done + batch.rows.length;
        yield batch;
        inbox.gauge.done = done;
      }
    } finally {
      inbox.close();
      scheduler.notify();
    }
  }

  /** Sends on what has been written, and waits until the readers have room for more. */
  async drain(): Promise<void> {
    const blockers = (): Inbox[] => this.ports.outputs.flatMap((queue) => queue.blockers());
    await this.wait({
      what: "room in its outputs",
      ready: () => blockers().length === 0,
      holders: () => blockers().map((inbox) => inbox.reader),
      canSpill: true,
    });
    this.isCongested = false;
  }

  /** Waits for signals. An output that is waited for is published first. */
  async waitSignals(names: readonly string[]): Promise<void> {
    for (const name of names) await this.wait(this.flow.board.signalWait(name));
    await this.flow.run.outputs.publishEarly(names);
  }

  async wait(wait: Wait): Promise<void> {
    // Rows kept back here might be the very ones that would end the wait.
    this.flush();
    if (this.openWaits++ === 0) this.stopClock();
    try {
      await this.flow.scheduler.until(this.step.name, wait);
    } finally {
      if (--this.openWaits === 0) this.busySince = performance.now();
    }
  }

  flush(): void {
    for (const outlet of this.outlets) outlet.flush();
  }

  /** Ends the step's outputs, releases the writers of its inputs, and sends its signals. */
  end(): void {
    this.flush();
    this.close();
    delete this.record.unfinished;
    this.noteProgress({ progress: { size: this.gauge?.total || 0, share: 1 } });
    for (const signal of this.step.setsig ?? []) this.flow.board.signal(this.step.name, signal);
    this.flow.scheduler.end(this.step.name);
  }

  close(): void {
    this.stopClock();
    for (const inbox of [this.ports.input, ...this.ports.sides]) inbox?.close();
  }

  private stopClock(): void {
    if (this.busySince !== undefined) this.record.seconds += (performance.now() - this.busySince) / 1000;
    this.busySince = undefined;
  }
}

/** Names a row by its number among its queue's rows, and its place in a source. */
export function rowPlace(queue: string, origin: Origin | undefined, at: number, rowsBefore: number): string {
  const source = origin === undefined ? "" : ` (${origin.describe(origin.places[at] ?? 0)})`;
  return `row ${grouped(rowsBefore + at + 1)} of ${queue}${source}`;
}
