import { statSync } from "node:fs";
import { sizeOf } from "../../batch/batch.js";
import { free } from "../../batch/buffers.js";
import { SpillQueue } from "../../batch/spill-queue.js";
import { inStep, StepError } from "../../connect/errors.js";
import { awaitQuiet } from "../../engine/pending.js";
import type { Process } from "../../engine/process.js";
import type { Run, RunSettings } from "../../engine/run/run.js";
import { isThreaded } from "../../engine/sizing.js";
import { factIn, type Outcome, type Setup, type StepEvent, type Task } from "../../engine/stages/messages.js";
import { processOf, type Outline } from "../../engine/stages/outline.js";
import { Pipeline, type Languages } from "../../engine/stages/pipeline.js";
import { RowError, type Site } from "../../engine/stages/stage.js";
import { unwrap, wrap, type Parcel } from "./parcel.js";

/** What a pool's thread is started with. */
export interface PoolThreadData {
  readonly number: number;
  readonly settings: RunSettings;
  /** Whether it loads the user's code. */
  readonly withCode: boolean;
}

/** What it is asked. Each request gets one answer, in order. */
export type ThreadRequest =
  | { readonly setup: Setup }
  | { readonly segment: string; readonly task: Parcel<Task> }
  | "end";

/** An outcome, as it comes from a thread. */
export type ThreadAnswer = Outcome & Parcel<StepEvent>;

/** The instances of segments in one thread. */
export class Instances {
  private readonly pipelines = new Map<
    string,
    { pipeline: Pipeline; events: SpillQueue<StepEvent>; ready: Promise<void> }
  >();
  private node: string | undefined;
  private failure: StepEvent | undefined;

  constructor(
    private readonly run: Run,
    private readonly number: number,
    private readonly code: Process | undefined,
    private readonly languages: Languages,
  ) {}

  /** What comes of a node's `init` is part of the next outcome. After a failure, every outcome is that failure. */
  async answer(request: ThreadRequest): Promise<ThreadAnswer> {
    if (request !== "end" && "setup" in request) return this.open(request.setup);
    const { run } = this;
    const [name = ""] = request === "end" ? this.pipelines.keys() : [request.segment];
    const instance = this.pipelines.get(name);
    let started = performance.now();
    const work = async (): Promise<void> => {
      await instance?.ready;
      started = performance.now();
      await (request === "end"
        ? instance?.pipeline.term().then(awaitQuiet)
        : instance?.pipeline.process(unwrap(request.task)[0] as Task));
    };
    if (!run.hasFailed) await Promise.race([run.failure, work()]).catch((error: unknown) => run.fail(error));
    if (run.hasFailed)
      this.failure ??= await run.failure.catch((error: unknown) => this.eventOf(name, error));
    const seconds = (performance.now() - started) / 1000;
    if (request === "end" || run.hasFailed) await run.cleanUp();
    if (this.failure !== undefined) instance?.events.push(this.failure, 0);
    const { size = 0 } = instance?.events ?? {};
    const { items = [], file } = instance?.events.take() ?? {};
    const parcel = wrap(items);
    if (request !== "end") free(request.task.bytes);
    return {
      ...parcel,
      file,
      size: file === undefined ? size : size + statSync(file).size,
      seconds,
      hasFailed: run.hasFailed,
      ...(request === "end" && { asked: run.resolved.list() }),
    };
  }

  private open(setup: Setup): ThreadAnswer {
    const { run } = this;
    const events = new SpillQueue<StepEvent>(() => run.newPath("outcome"));
    const site: Site = {
      process: this.code ?? processOf(setup.outline as Outline),
      run,
      params: run.params((name) => factIn(setup, name)),
      instance: this.number,
      send: (event) => events.push(event, sizeOfEvent(event)),
      drain: async () => {},
    };
    this.node = this.code?.steps.find((step) => isThreaded(step) && setup.steps.includes(step.name))?.name;
    const pipeline = new Pipeline(setup, site, this.languages);
    const ready = pipeline.init();
    ready.catch(() => {});
    this.pipelines.set(setup.steps[0] ?? "", { pipeline, events, ready });
    return wrap([]);
  }

  /** A failure that names no step, such as a stray exception, is that of the segment's node. */
  private eventOf(segment: string, error: unknown): StepEvent {
    const failure = inStep(this.node ?? segment, error);
    const step = failure instanceof StepError ? failure.step : segment;
    return {
      kind: "failure",
      step,
      message: this.run.describe(failure),
      row: failure instanceof RowError ? failure.row : undefined,
    };
  }
}

function sizeOfEvent(event: StepEvent): number {
  if (event.kind === "output") return "bytes" in event.rows ? event.rows.bytes.length : sizeOf(event.rows);
  if (event.kind === "sent") return event.exit ? sizeOf(event.exit.batch) : 0;
  return event.kind === "log" ? event.line.length : 0;
}
