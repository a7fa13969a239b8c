import { StepError } from "../../connect/errors.js";
import type { Params } from "../../connect/params/params.js";
import type { Watch } from "../../connect/values/raw-rows.js";
import type { Process, Step } from "../process.js";
import type { Gauge } from "../run/gauges.js";
import type { Run } from "../run/run.js";
import type { Fate } from "../trace/model.js";
import type { RowRef, Rows, Setup, StepEvent, Task } from "./messages.js";

/** A step's work on batches. Calls to it never overlap. */
export interface Stage<Input = Task> {
  init?(): Promise<void>;
  process(input: Input): Promise<void>;
  term?(): Promise<void>;
}

/** What a node that runs alone on the run's own thread can do besides. */
export interface Peers {
  readonly gauge: Gauge | undefined;
  side(index: number): AsyncIterable<Rows>;
  fact(name: string): string | undefined;
  sendFact(name: string, json: string): void;
  signal(name: string): void;
  waitSignals(names: readonly string[]): Promise<void>;
}

/** Where a segment runs. */
export interface Site {
  readonly process: Process;
  readonly run: Run;
  readonly params: Params;
  /** Which of a `threads=` node's instances this is. */
  readonly instance: number;
  readonly peers?: Peers | undefined;
  /** Only an `output` event may have to be waited for. */
  send(event: StepEvent): void | Promise<void>;
  /** Waits until the queues that leave the segment have room. */
  drain(): Promise<void>;
}

/** Follows the rows of a trace. */
export interface Tracing {
  readonly watch: Watch;
  /** Whether each row of a batch passes the test. */
  testOf(rows: Rows): (row: number) => boolean;
  /** Tells the run what has become of a batch's rows, but for those at some indexes. */
  note(step: string, fate: Fate, rows: Rows, except?: readonly number[]): void;
}

/** One stage's view of its segment. */
export interface StageContext<Spec extends Step = Step> extends Site {
  readonly step: Spec;
  readonly setup: Setup;
  /** Only a trace has one. */
  readonly tracer: Tracing | undefined;
  /** Passes rows on, which wait on disk if there are many. `drain` lets the next stages have them. */
  put(rows: Rows): void;
  /** Awaits something that is not the step's own work. */
  idle<Result>(wait: Promise<Result>): Promise<Result>;
}

/** What a node has thrown on a row. */
export class RowError extends StepError {
  constructor(
    step: string,
    message: string,
    readonly row: RowRef,
  ) {
    super(step, message);
  }
}
