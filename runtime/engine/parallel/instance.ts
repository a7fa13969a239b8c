import { stagedBatches } from "../../batch/batch-file.js";
import { looseBatch, type Batch } from "../../batch/batch.js";
import { SpillFile } from "../../batch/spill-queue.js";
import { marshal, unmarshal } from "../../core/wire/marshal.js";
import { inStep, StepError } from "../failure.js";
import { NO_PORTS, StepContext } from "../flow/context.js";
import { createFlow, type Flow } from "../flow/flow.js";
import { Inbox } from "../flow/inbox.js";
import type { QueueEnd } from "../flow/queue.js";
import { awaitQuiet } from "../pending.js";
import type { Process, QueueSpec, Step } from "../process.js";
import { Gauge } from "../run/gauges.js";
import type { Run } from "../run/run.js";
import { planStep } from "../steps/plan.js";
import type { Reject } from "../steps/rejects.js";
import { blockParser, BlockWriter } from "./neighbours.js";
import { rowMark, type Outcome, type Setup, type Task } from "./protocol.js";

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
    await Promise.race([
      run.failure,
      planStep(context, process)
        .then((work) => work())
        .then(awaitQuiet),
    ]);
    instance.outcome.vars = [...run.askedVars];
  } catch (error) {
    const failure = inStep(setup.step, error);
    run.fail(error);
    await run.cleanUp();
    instance.outcome.failure = {
      step: failure instanceof StepError ? failure.step : setup.step,
      message: run.describe(failure),
    };
  }
  await run.cleanUp();
  instance.answer();
}

/** Stands in for the rest of the flow: it feeds the node from tasks, and gathers what comes of each. */
class InstanceState {
  outcome: Outcome;

  private readonly contexts: StepContext[] = [];
  private readonly writers: Array<{ writer: BlockWriter; output: number }> = [];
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
    // These stay empty, since the context below reads tasks and files instead.
    const inbox = (queue: string): Inbox =>
      new Inbox(name, queue, [], this.flow.batchSize, new SpillFile(() => ""), new Gauge());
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
    const { source } = this.setup;
    const own = this.queueNamed(context.step.input?.[0]);
    const parse = source && blockParser(this.contextOf(source.step), own.table, source);
    for await (const task of this.tasks) {
      const started = performance.now();
      if ("queue" in task) {
        const queue = this.queueNamed(task.queue);
        yield looseBatch(queue, unmarshal(queue.table, task.bytes));
      } else {
        for (const { rows, places } of parse?.(task) ?? []) {
          this.lines.push(...places);
          yield looseBatch(own, rows);
        }
      }
      context.flush();
      this.outcome.seconds = (performance.now() - started) / 1000;
      this.answer();
    }
  }

  async *side(index: number, name: string): AsyncGenerator<Batch> {
    const queue = this.queueNamed(name);
    for await (const rows of stagedBatches(this.setup.sides[index] ?? "", queue.table))
      yield looseBatch(queue, rows);
  }

  /** The index in the current task of a row of its latest batch. */
  indexOf(batch: Batch, at: number): number {
    return this.setup.source === undefined ? at : this.lines.length - batch.rows.length + at;
  }

  answer(): void {
    const { outcome, lines } = this;
    for (const { writer, output } of this.writers) outcome.outputs[output]?.push(writer.take());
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

  /** A queue that marshals its rows for the step, or else does the `out` step's work on them. */
  private collector(name: string, output: number): QueueEnd {
    const spec = this.queueNamed(name);
    const sink = this.setup.sinks[output];
    const writer = sink && new BlockWriter(this.contextOf(sink.step), spec.table, sink.delimiter);
    if (writer !== undefined) this.writers.push({ writer, output });
    const put = ({ rows }: Batch): void =>
      writer ? writer.write(rows) : void this.outcome.outputs[output]?.push(marshal(spec.table, rows));
    return { spec, put, blockers: () => [] };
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
