import { stageBatches } from "../../batch/batch-file.js";
import { sliceBatch, type Batch, type Origin } from "../../batch/batch.js";
import { LocalTarget } from "../../connect/files/local-bytes.js";
import { marshal, unmarshal } from "../../core/wire/marshal.js";
import { inStep, StepError } from "../failure.js";
import { rowPlace, type StepContext } from "../flow/context.js";
import type { Inbox } from "../flow/inbox.js";
import type { Outlet } from "../flow/outlet.js";
import { awaitedFacts } from "../step-options.js";
import type { Reject } from "../steps/rejects.js";
import type { OfferedSink, OfferedSource } from "./fusion.js";
import { Pace } from "./pace.js";
import { fillRowMark, type Outcome, type Pool, type Setup, type Task } from "./protocol.js";

/** Enough that an instance has its next task at hand while an earlier answer waits its turn. */
const TASKS_AHEAD = 4;

/** A task that has been given out. */
interface Pending {
  readonly outcome: Promise<Outcome>;
  readonly queue: string;
  /** For a batch, its size and where its rows came from. A block's are in its outcome. */
  readonly rows?: number;
  readonly origin?: Origin | undefined;
}

/** Deals the first input out to instances, and takes their answers in the order of the input. */
export class Coordinator {
  private source: OfferedSource | undefined;
  private sinks: Array<OfferedSink | undefined> = [];
  private readonly pending: Pending[] = [];
  private readonly pace = new Pace();
  private readonly rowsSeen = new Map<string, number>();
  private readonly neighbours = new Map<string, { context: StepContext; reject: Reject | undefined }>();

  constructor(
    private readonly context: StepContext,
    private readonly pool: Pool,
  ) {}

  async setUp(): Promise<Setup> {
    const { context } = this;
    const { step, flow } = context;
    const { fusion, board } = flow;
    const sides = await Promise.all((step.sides ?? []).map((queue, index) => this.stageSide(queue, index)));
    this.source = await this.offer(fusion.sources, fusion.sourceOf(step)?.name);
    for (const queue of step.outputs ?? [])
      this.sinks.push(await this.offer(fusion.sinks, fusion.sinkOf(step, queue)?.name));
    for (const each of [
      context,
      ...[this.source, ...this.sinks].flatMap((offered) => offered?.context ?? []),
    ]) {
      this.neighbours.set(each.step.name, { context: each, reject: each.rejecter() });
    }
    const { source } = this;
    return {
      step: step.name,
      facts: awaitedFacts(step).map((name) => [name, board.fact(name) ?? "null"]),
      sides,
      source: source && {
        step: source.context.step.name,
        name: source.source.name,
        layout: source.split.layout,
        options: source.split.options,
      },
      sinks: this.sinks.map(
        (sink) => sink && { step: sink.context.step.name, delimiter: sink.raw.delimiter },
      ),
    };
  }

  async run(): Promise<void> {
    const { context, source, pending } = this;
    const { input } = context.ports;
    try {
      for await (const block of source?.split.blocks(() => this.pace.bytes) ?? [])
        await this.deal(block, { queue: input?.name ?? "" });
    } finally {
      // An earlier row's error comes before one in cutting the file, as it does on one thread.
      if (source !== undefined) await this.settle(0);
    }
    for await (const batch of context.read(source === undefined ? input : undefined)) {
      await this.dealBatch(batch);
      // While it waits for input a step must owe no rows, or it could be what its own input is waiting for.
      while (pending.length > 0 && input?.isEmpty) await this.settle(pending.length - 1);
    }
    await this.settle(0);
    for (const outcome of await this.pool.end()) await this.apply({ queue: "" }, outcome);
  }

  private async offer<Offered>(
    offers: ReadonlyMap<string, Offered | undefined>,
    step: string | undefined,
  ): Promise<Offered | undefined> {
    if (step === undefined) return undefined;
    await this.context.wait({
      what: `the file of ${step}`,
      ready: () => offers.has(step),
      holders: () => [step],
    });
    return offers.get(step);
  }

  /** Every instance gets every row of a side input, so each is kept in a file for them to read. */
  private async stageSide(queue: string, index: number): Promise<string> {
    const { flow, ports } = this.context;
    const target = new LocalTarget(flow.run.newPath("side"), `the side input ${queue}`);
    const writer = stageBatches(target, flow.tableOf(queue));
    for await (const { rows } of this.context.read(ports.sides[index])) await writer.write(rows);
    await writer.close();
    return target.path;
  }

  private async deal(task: Task, about: Omit<Pending, "outcome">): Promise<void> {
    const { length } = task.bytes;
    const outcome = this.pool.run(task).then((done) => {
      this.pace.note(length, done.seconds ?? 0);
      return done;
    });
    // Its failure is seen when its turn comes.
    outcome.catch(() => {});
    this.pending.push({ ...about, outcome });
    await this.settle(this.pool.size * TASKS_AHEAD - 1);
  }

  private async dealBatch(batch: Batch): Promise<void> {
    const { queue } = batch;
    for (let start = 0, end = 0; start < batch.rows.length; start = end) {
      // A row takes about twice the memory that it does as bytes.
      end = start + Math.ceil((2 * this.pace.bytes * batch.rows.length) / batch.bytes);
      const { rows, origin } = sliceBatch(batch, start, end);
      await this.deal(
        { queue: queue.name, bytes: marshal(queue.table, rows) },
        { queue: queue.name, rows: rows.length, origin },
      );
      (this.context.ports.input as Inbox).gauge.done += rows.length;
    }
  }

  /** Takes answers, oldest first, until at most `most` tasks are out. */
  private async settle(most: number): Promise<void> {
    try {
      while (this.pending.length > most) {
        const task = this.pending.shift() as Pending;
        await this.apply(task, await task.outcome);
      }
    } catch (error) {
      this.pending.length = 0;
      throw error;
    }
  }

  private async apply(
    task: Omit<Pending, "outcome">,
    { outputs, counts, rejected, log, rows = 0, lines = [], vars = [], failure }: Outcome,
  ): Promise<void> {
    const { context, source } = this;
    const { run } = context.flow;
    const before = this.rowsSeen.get(task.queue) ?? 0;
    this.rowsSeen.set(task.queue, before + (task.rows ?? rows));
    const origin = source
      ? { describe: (line: number) => source.source.place(line), places: lines }
      : task.origin;
    const placed = (text: string): string =>
      fillRowMark(text, (at) => rowPlace(task.queue, origin, at, before));

    for (const name of vars) run.askedVars.add(name);
    for (const line of log) run.append(`${context.step.name}.log`, line);
    for (const { step, reason, place, row } of rejected) this.reject(step, reason, placed(place), row);
    if (failure !== undefined) throw new StepError(failure.step, placed(failure.message));
    for (const [name, neighbour] of this.neighbours) {
      for (const key of ["rowsIn", "rowsOut", "filtered", "skipped"] as const)
        neighbour.context.record[key] += counts[name]?.[key] ?? 0;
    }
    this.countHandedOver(rows, counts);
    for (const [at, pieces] of outputs.entries()) for (const bytes of pieces) await this.pass(at, bytes);
  }

  /** Rows that an instance parses or formats itself go through no queue, so they are counted here. */
  private countHandedOver(rowsParsed: number, counts: Outcome["counts"]): void {
    const { source, context } = this;
    const { run } = context.flow;
    const { name, gauge } = context.ports.input as Inbox;
    if (source !== undefined) {
      run.countRows(name, rowsParsed);
      gauge.total = gauge.done += rowsParsed;
      source.context.noteProgress(source.source);
    }
    for (const { step } of this.sinks.flatMap((sink) => sink?.context ?? []))
      run.countRows(step.input?.[0] ?? "", counts[step.name]?.rowsIn ?? 0);
  }

  private reject(step: string, reason: string, place: string, row: unknown): void {
    try {
      this.neighbours.get(step)?.reject?.(reason, place, row);
    } catch (error) {
      throw inStep(step, error);
    }
  }

  private async pass(output: number, bytes: Uint8Array): Promise<void> {
    const { context } = this;
    const sink = this.sinks[output];
    if (sink !== undefined) return sink.raw.write(bytes);
    const outlet = context.outlets[output] as Outlet;
    const rows = unmarshal(outlet.table, bytes);
    // The instance has counted them already.
    context.record.rowsOut -= rows.length;
    for (const row of rows) outlet.push(row);
    return context.drain();
  }
}
