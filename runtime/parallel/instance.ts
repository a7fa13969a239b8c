import type { Batch } from "../flow/batch.js";
import { StepContext, type Flow } from "../flow/context.js";
import type { Inbox } from "../flow/inbox.js";
import type { Process, QueueSpec, Step } from "../flow/process.js";
import { Queue } from "../flow/queue.js";
import { createFlow, planStep } from "../flow/run-flow.js";
import { CsvRows } from "../formats/csv/read.js";
import { CsvBytes } from "../formats/csv/write.js";
import { Gauge } from "../run/gauges.js";
import type { Run } from "../run/run.js";
import { inStep } from "../steps/failure.js";
import { readReport } from "../steps/input.js";
import type { Reject } from "../steps/rejects.js";
import { stagedBatches } from "../stores/database/staged-batches.js";
import { marshal, unmarshal } from "../wire/batch.js";
import { rowMark, type Outcome, type Setup, type Task } from "./protocol.js";

const NO_PORTS = { input: undefined, sides: [], outputs: [] };

/**
 * Runs one instance of a node on tasks as they come, with the same code as any other node. It answers
 * each task, and then its own end. After a failure it answers once more and stops.
 */
export async function serveInstance(
  process: Process,
  run: Run,
  setup: Setup,
  number: number,
  tasks: AsyncIterable<Task>,
  answer: (outcome: Outcome) => void,
): Promise<void> {
  const flow = createFlow(process, run);
  for (const [name, json] of setup.facts) flow.board.sendFact("", name, json);
  const instance = new InstanceState(process, flow, setup, tasks, answer);
  const context = instance.contextOf(setup.step, number);
  run.divertLogs((line) => instance.outcome.log.push(line));
  try {
    await Promise.race([run.failure, planStep(context, process).then((work) => work())]);
  } catch (error) {
    const { step } = instance.failing ?? context;
    run.fail(error);
    await run.cleanUp();
    instance.outcome.failure = { step: step.name, message: run.describe(inStep(step.name, error)) };
  }
  await run.cleanUp();
  instance.answer();
}

/** Stands in for the rest of the flow: it feeds the node from tasks, and gathers what comes of each. */
class InstanceState {
  outcome: Outcome;
  /** The neighbouring step whose work is being done, in case that fails. */
  failing: StepContext | undefined;

  private readonly contexts: StepContext[] = [];
  private readonly writers: Array<{ out: CsvBytes; output: number }> = [];
  private lines: number[] = [];

  constructor(
    private readonly process: Process,
    private readonly flow: Flow,
    private readonly setup: Setup,
    private readonly tasks: AsyncIterable<Task>,
    private readonly send: (outcome: Outcome) => void,
  ) {
    this.outcome = this.emptyOutcome();
  }

  /** The context of the node, or of a neighbour whose work is done here. */
  contextOf(name: string, number = 0): StepContext {
    const step = this.process.steps.find((each) => each.name === name) as Step;
    const inbox = (queue: string): Inbox => ({ name: queue, isEmpty: true, gauge: new Gauge() }) as Inbox;
    const ports =
      name === this.setup.step
        ? {
            input: inbox(""),
            sides: (step.sides ?? []).map(inbox),
            outputs: (step.outputs ?? []).map((queue, at) => this.collector(queue, at)),
          }
        : NO_PORTS;
    const context = new InstanceContext(step, this.flow, ports, this, number);
    this.contexts.push(context);
    return context;
  }

  async *firstInput(context: StepContext): AsyncGenerator<Batch> {
    const parse = this.blockParser();
    for await (const task of this.tasks) {
      const started = performance.now();
      if ("queue" in task) {
        const queue = this.queueNamed(task.queue);
        yield {
          queue,
          rows: unmarshal(queue.table, task.bytes),
          bytes: 0,
          origin: undefined,
          isShared: false,
        };
      } else {
        const queue = this.queueNamed(context.step.input?.[0]);
        for (const rows of parse?.(task.bytes, task.line) ?? [])
          yield { queue, rows, bytes: 0, origin: undefined, isShared: false };
      }
      context.flush();
      this.outcome.seconds = (performance.now() - started) / 1000;
      this.answer();
    }
  }

  async *side(index: number, name: string): AsyncGenerator<Batch> {
    const queue = this.queueNamed(name);
    for await (const rows of stagedBatches(this.setup.sides[index] ?? "", queue.table))
      yield { queue, rows, bytes: 0, origin: undefined, isShared: false };
  }

  /** The index in the current task of a row of its latest batch. */
  indexOf(batch: Batch, at: number): number {
    return this.setup.source === undefined ? at : this.lines.length - batch.rows.length + at;
  }

  answer(): void {
    const { outcome, lines } = this;
    for (const { out, output } of this.writers) outcome.outputs[output]?.push(new Uint8Array(out.take()));
    for (const { step, record } of this.contexts) {
      const { rowsIn, rowsOut, filtered, skipped } = record;
      outcome.counts[step.name] = { rowsIn, rowsOut, filtered, skipped };
      Object.assign(record, { rowsIn: 0, rowsOut: 0, filtered: 0, skipped: 0 });
    }
    outcome.rows = lines.length;
    if (outcome.rejected.length > 0 || outcome.failure !== undefined) outcome.lines = lines;
    [this.outcome, this.lines] = [this.emptyOutcome(), []];
    this.send(outcome);
  }

  /** Does the `in` step's work on one block. */
  private blockParser(): ((bytes: Uint8Array, line: number) => Iterable<object[]>) | undefined {
    const { source } = this.setup;
    if (source === undefined) return undefined;
    const context = this.contextOf(source.step);
    const keep = context.filter();
    const { table } = this.queueNamed(context.step.outputs?.[0]);
    const parser = CsvRows.ofFile(
      source.name,
      table,
      source.layout,
      source.options,
      readReport(context, (line) => `${source.name}:${line}`),
    );
    const { record } = context;
    return function* (this: InstanceState, bytes: Uint8Array, line: number): Generator<object[]> {
      this.failing = context;
      for (const { rows, places } of parser.readBlock(bytes, line)) {
        const kept = keep === undefined ? rows : rows.filter(keep);
        this.lines.push(
          ...(keep === undefined ? places : places.filter((_, at) => keep(rows[at] as object))),
        );
        record.rowsIn += rows.length;
        record.rowsOut += kept.length;
        record.filtered += rows.length - kept.length;
        this.failing = undefined;
        yield kept;
        this.failing = context;
      }
      this.failing = undefined;
    }.bind(this);
  }

  /** A queue that marshals its rows for the step, or else does the `out` step's work on them. */
  private collector(name: string, output: number): Queue {
    const queue = new Queue(this.queueNamed(name));
    const { table } = queue.spec;
    const sink = this.setup.sinks[output];
    if (sink === undefined)
      return Object.assign(queue, {
        put: ({ rows }: Batch) => void this.outcome.outputs[output]?.push(marshal(table, rows)),
      });
    const context = this.contextOf(sink.step);
    const [keep, out, { record }] = [context.filter(), new CsvBytes(sink.delimiter), context];
    this.writers.push({ out, output });
    const put = ({ rows }: Batch): void => {
      const kept = keep === undefined ? rows : rows.filter(keep);
      out.rows(table, kept);
      record.rowsIn += rows.length;
      record.rowsOut += kept.length;
      record.filtered += rows.length - kept.length;
    };
    return Object.assign(queue, { put });
  }

  private queueNamed(name: string | undefined): QueueSpec {
    return this.process.queues.find((queue) => queue.name === name) as QueueSpec;
  }

  private emptyOutcome(): Outcome {
    return { outputs: this.setup.sinks.map(() => []), counts: {}, rejected: [], log: [] };
  }
}

class InstanceContext extends StepContext {
  override readonly instance: number;

  constructor(
    step: Step,
    flow: Flow,
    ports: StepContext["ports"],
    private readonly state: InstanceState,
    number: number,
  ) {
    super(step, flow, ports);
    this.instance = number;
  }

  override read(inbox: Inbox | undefined): AsyncGenerator<Batch> {
    return inbox === this.ports.input
      ? this.state.firstInput(this)
      : this.state.side(this.ports.sides.indexOf(inbox as Inbox), inbox?.name ?? "");
  }

  override async drain(): Promise<void> {
    this.flush();
  }

  override placeOf(batch: Batch, at: number): string {
    return rowMark(this.state.indexOf(batch, at));
  }

  override rejecter(): Reject | undefined {
    if (super.rejecter() === undefined) return undefined;
    const { secrets } = this.flow.run;
    return (reason, place, row) =>
      void this.state.outcome.rejected.push({
        step: this.step.name,
        reason: secrets.conceal(reason),
        place,
        row,
      });
  }
}
