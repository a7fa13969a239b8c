import { splitBatch } from "../../batch/batch.js";
import { unspill } from "../../batch/spill-queue.js";
import type { Source } from "../../connect/connector.js";
import { inStep } from "../../connect/errors.js";
import { LocalTarget } from "../../connect/files/local-bytes.js";
import { frameWriter, type Writer } from "../../connect/format.js";
import { factsOf, parseParam } from "../../connect/params/template.js";
import { RawRows, splitDecoded } from "../../connect/values/raw-rows.js";
import { PlaypenError } from "../../core/errors.js";
import type { Hosts } from "../hosts.js";
import { unreadFields, type Segment } from "../planner.js";
import { queueNamed, type InputStep, type OutputStep, type SqlStep } from "../process.js";
import { isParallel, isThreaded } from "../sizing.js";
import { testOf } from "../stages/filter.js";
import {
  taskSize,
  type Outcome,
  type Pool,
  type Setup,
  type StepEvent,
  type Task,
  type Rows,
} from "../stages/messages.js";
import { outlineOf } from "../stages/outline.js";
import { Pipeline } from "../stages/pipeline.js";
import { RowError, type Peers } from "../stages/stage.js";
import { awaitedFacts, usesEnv } from "../step-options.js";
import { canTest, watchOf } from "../trace/tracer.js";
import { Dispatcher } from "./dispatcher.js";
import { planInput, planOutput, type Pieces } from "./endpoints.js";
import type { Flow } from "./flow.js";
import { wholeGroups } from "./grouping.js";
import type { Inbox } from "./inbox.js";
import { Recorder, type Account } from "./recorder.js";
import { judgeCounts, rejecterOf } from "./rejects.js";
import { StepContext } from "./step-context.js";

/** From this many bytes on, decoding and encoding gain more from threads than it costs to start them. */
const WORTH_THREADS = 8 * 1024 * 1024;

/** The part of a segment that stays on the run's own thread: it waits, reads the input, and has each task done somewhere. */
export class SegmentDriver {
  readonly contexts: readonly StepContext[];

  private readonly first: StepContext;
  private pieces: Pieces | undefined;
  private readonly writers = new Map<string, () => Promise<Writer>>();
  /** The instances of its `threads=` nodes, unless they run inline. */
  private pool: Pool | undefined;

  constructor(
    private readonly segment: Segment,
    private readonly flow: Flow,
    private readonly hosts: Hosts,
    /** How many threads may decode and encode for it, if it has enough of that to do. */
    private readonly codecThreads: number,
  ) {
    this.contexts = segment.steps.map((step, at) => new StepContext(step, flow, at === 0));
    this.first = this.contexts[0] as StepContext;
  }

  /** Does one step's checks at the start of a run. The instances of a node start loading now. */
  async plan(context: StepContext): Promise<void> {
    const { hosts, segment } = this;
    const { step } = context;
    const { params, process, run } = this.flow;
    const known = (step.params ?? []).filter((param) => factsOf(parseParam(param)).length === 0);
    for (const param of known) params.get(param);
    if (known.length === step.params?.length) testOf(step, params);
    if (step.kind === "in") this.pieces = await planInput(context as StepContext<InputStep>);
    if (step.kind === "sql") this.pieces = await hosts.sql(context as StepContext<SqlStep>);
    if (step.kind === "out")
      this.writers.set(step.name, await planOutput(context as StepContext<OutputStep>, hosts));
    if (!isThreaded(step) || segment.sizing === undefined || !isParallel(segment.sizing)) return;
    const { instances, alias } = segment.sizing;
    if (alias !== undefined && step.where !== undefined && usesEnv(step))
      throw new PlaypenError(
        "its where runs on the workers, and env parameters never cross the broker; use a var",
      );
    this.pool ??= await (alias === undefined
      ? hosts.threads(instances, run, true)
      : hosts.workers({ process: process.name, step: step.name, alias, instances }, run));
  }

  /** Runs the segment to its end. A failure goes to the run. */
  async run(): Promise<void> {
    try {
      const sides: Record<string, string> = {};
      const accounts = await Promise.all(
        this.contexts.map((context) => blamed(context, this.start(context, sides))),
      );
      await this.work(accounts, this.setUp(accounts, sides));
      for (const { context, writer } of accounts) {
        await writer?.close();
        await blamed(context, (async () => judgeCounts(context))());
      }
      for (const { step } of this.contexts) this.flow.keys.end(step);
      for (const context of this.contexts) context.end();
    } catch (error) {
      this.fail(error);
    }
  }

  private async start(context: StepContext, sides: Record<string, string>): Promise<Account> {
    const { step } = context;
    await context.start();
    // Every instance gets every row of a side input, so each is kept in a file for them to read.
    const stage = async (inbox: Inbox): Promise<void> => {
      const target = new LocalTarget(this.flow.run.newPath("side"), `the side input ${inbox.name}`);
      const writer = frameWriter(target);
      for await (const { batch } of context.read(inbox)) await writer.write(batch);
      await writer.close();
      sides[inbox.name] = target.path;
    };
    if (isThreaded(step)) await Promise.all(context.sides.map(stage));
    return { context, reject: rejecterOf(context), writer: await this.writers.get(step.name)?.() };
  }

  private setUp(accounts: readonly Account[], sides: Setup["sides"]): Setup {
    const [{ steps, exits }, { trace }] = [this.segment, this.flow.run.settings];
    return {
      steps: steps.map(({ name }) => name),
      exits,
      trace,
      unread: new Map(trace ? [] : exits.map((queue) => [queue, unreadFields(this.flow.process, queue)])),
      rejecting: accounts.flatMap(({ context, reject }) => (reject ? context.step.name : [])),
      facts: steps.flatMap(awaitedFacts).map((name) => [name, this.flow.signals.fact(name) ?? "null"]),
      sides,
      styles: Object.fromEntries(accounts.map(({ context, writer }) => [context.step.name, writer?.style])),
    };
  }

  private async work(accounts: readonly Account[], setup: Setup): Promise<void> {
    const { flow, first, pool, segment } = this;
    const recorder = new Recorder(
      flow,
      new Map(accounts.map((account) => [account.context.step.name, account])),
    );
    const drain = (): Promise<void> => first.drain(segment.exits);
    const take = async (outcome: Outcome): Promise<void> => {
      if (outcome.asked) flow.run.resolved.add(outcome.asked);
      for (const event of unspill(outcome)) {
        await recorder.apply(event);
        if (event.kind === "sent" && event.exit !== undefined) await drain();
      }
    };
    const placed = (error: unknown): never => {
      throw error instanceof RowError ? recorder.failure(error.step, error.message, error.row) : error;
    };
    const { process, run, params } = flow;
    let held: StepEvent[] | undefined;
    const site = {
      process,
      run,
      params,
      instance: 0,
      peers: this.peers(),
      drain: async () => (held ? undefined : drain()),
      send: (event: StepEvent) => (held ? void held.push(event) : recorder.apply(event)),
    };
    const pipeline = new Pipeline(setup, site, this.hosts);
    const inline = (task: Task, events?: StepEvent[]): Promise<void> => {
      held = events;
      return pipeline.process(task).catch(placed);
    };
    const dispatcher = new Dispatcher(first.step.name, segment.sizing !== undefined, inline, take, (error) =>
      this.fail(error),
    );

    dispatcher.pool = pool;
    await (pool?.open(setup) ?? pipeline.init());
    const encodes = Object.values(setup.styles).some(Boolean);
    let [bytes, mayShare] = [0, this.codecThreads > 0];
    try {
      for await (const task of this.tasks(dispatcher)) {
        if (mayShare && (encodes || "bytes" in task)) bytes += taskSize(task);
        if (mayShare && bytes > 0 && Math.max(bytes, this.progress?.size || 0) >= WORTH_THREADS) {
          mayShare = false;
          this.shareThreads(setup, dispatcher).catch((error: unknown) => this.fail(error));
        }
        await dispatcher.submit(task);
      }
    } finally {
      // An earlier row's error comes before one in reading on.
      await dispatcher.awaitAll();
    }
    if (pool === undefined) await pipeline.term();
    for (const outcome of (await pool?.end()) ?? []) await take(outcome);
  }

  private async *tasks(dispatcher: Dispatcher): AsyncGenerator<Task> {
    const { first, pieces, segment } = this;
    const blockBytes = (): number => dispatcher.taskBytes;
    const [{ process, params, run }, queue] = [this.flow, first.step.outputs?.[0]];
    const { trace } = run.settings;
    const watch =
      trace && queue && canTest(trace, queueNamed(process, queue).table) ? watchOf(trace, params) : undefined;
    let done = 0;
    try {
      for await (const piece of pieces?.({ blockBytes }) ?? []) {
        const { size = 0, share = 0 } = this.progress ?? {};
        const weight = size * share - done;
        const whole =
          piece instanceof RawRows ? await first.timed(async () => piece.decode([], watch)) : piece;
        if (!("batch" in whole) || whole.batch.length > 0) done += weight;
        if (!("batch" in whole)) yield { ...whole, weight };
        else
          for (const part of splitDecoded(whole, blockBytes))
            yield {
              ...part,
              file: piece.file,
              weight: (weight * part.batch.length) / (whole.batch.length || 1),
            };
      }
    } catch (error) {
      throw inStep(first.step.name, error);
    }
    const [{ grouping }, input] = [first.step, this.input(dispatcher)];
    if (grouping !== undefined) return yield* wholeGroups(first, grouping, input, this.hosts, blockBytes);
    for await (const rows of input)
      for (const batch of segment.sizing ? splitBatch(rows.batch, Infinity, blockBytes) : [rows.batch])
        yield { ...rows, batch };
  }

  private async *input(dispatcher: Dispatcher): AsyncGenerator<Rows> {
    const { first, segment } = this;
    for await (const rows of first.read(first.input)) {
      yield rows;
      // Flush before waiting for input; otherwise a cycle of waits through this segment can deadlock.
      while (segment.exits.length > 0 && dispatcher.isBusy && first.input?.isEmpty)
        await dispatcher.awaitOldest();
    }
  }

  private get progress(): Source["progress"] {
    return this.flow.sources.get(this.first.step.name)?.progress;
  }

  /** Moves a segment that has no node to the threads that all such segments share. It goes on inline until they are up. */
  private async shareThreads(setup: Setup, dispatcher: Dispatcher): Promise<void> {
    const { run, process } = this.flow;
    const pool = await run.shared("codec threads", () => this.hosts.threads(this.codecThreads, run, false));
    await pool.open({ ...setup, outline: outlineOf(process, this.segment.steps) });
    dispatcher.pool = pool;
  }

  private peers(): Peers | undefined {
    const { first, flow } = this;
    const { name } = first.step;
    if (this.segment.sizing !== undefined) return undefined;
    return {
      gauge: first.input?.gauge,
      side: (index) => first.read(first.sides[index]),
      fact: (fact) => flow.signals.fact(fact),
      sendFact: (fact, json) => flow.signals.sendFact(name, fact, json),
      signal: (signal) => flow.signals.signal(name, signal),
      waitSignals: (names) => first.waitSignals(names),
    };
  }

  /** A failure that names no step, such as that of a thread, is its node's. */
  private fail(error: unknown): void {
    const [{ run, sources }, { step }] = [this.flow, this.first];
    try {
      sources.get(step.name)?.confirm?.();
      run.fail(inStep((this.segment.steps.find(isThreaded) ?? step).name, error));
    } catch (change) {
      run.fail(inStep(step.name, change));
    }
  }
}

function blamed<Result>({ step }: StepContext, work: Promise<Result>): Promise<Result> {
  return work.catch((error: unknown) => Promise.reject(inStep(step.name, error)));
}
