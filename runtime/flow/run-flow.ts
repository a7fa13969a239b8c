import { Fusion } from "../parallel/fusion.js";
import { Params } from "../params/params.js";
import { factsOf, parseParam } from "../params/template.js";
import type { Run } from "../run/run.js";
import { inStep, StepError } from "../steps/failure.js";
import { planInput } from "../steps/input.js";
import { planNode } from "../steps/node.js";
import { parseOptions } from "../steps/options.js";
import { planOutput } from "../steps/output.js";
import { isParallel, threadOptions, type Sizing } from "../steps/threads.js";
import type { Table } from "../table.js";
import type { JsonValue } from "../values/json.js";
import { Board } from "./board.js";
import { StepContext, type Flow, type Ports } from "./context.js";
import { linkQueues } from "./link.js";
import type { Process, Step } from "./process.js";
import { Scheduler } from "./scheduler.js";

const QUEUE_BYTES = 1024 * 1024;
const BATCH_BYTES = 256 * 1024;
const BATCH_ROWS = 1024;

/** A step that has passed the checks at the start of a run. Calling it does the step's work. */
export type Work = () => Promise<void>;

/** What the steps of a run are to share. */
export function createFlow(process: Process, run: Run): Flow {
  const { bufferlen, vars, opts, nodes } = run.job;
  const scheduler = new Scheduler(
    process.steps.map(({ name }) => name),
    (error) => run.fail(error),
  );
  const board = new Board(process.steps, scheduler);
  const fact = (name: string): JsonValue => JSON.parse(board.fact(name) ?? "null") as JsonValue;
  const params = new Params({ vars, opts, secrets: run.secrets, fact });
  const sizingOf = ({ kind, name, options = {} }: Step): Sizing => {
    if (kind === "sql" || options.threads === undefined) return { instances: 1 };
    const [key = "", resized] =
      Object.entries(nodes).findLast(
        ([node]) => node.replace(/@.*/, "").toLowerCase() === name.toLowerCase(),
      ) ?? [];
    const instances =
      resized ?? parseOptions(threadOptions, { threads: params.expand(options.threads).text }).threads;
    // With no broker, a placed node runs here.
    return { instances, alias: run.settings.broker && key.split("@")[1] };
  };
  return {
    run,
    scheduler,
    board,
    params,
    batchSize: { rows: Math.min(bufferlen, BATCH_ROWS), bytes: BATCH_BYTES },
    fusion: new Fusion(process, sizingOf),
    sizingOf,
    tableOf: (queue) => process.queues.find(({ name }) => name === queue)?.table as Table,
  };
}

/** Runs every step to its end, and rejects as soon as one fails. Nothing is published here. */
export async function runFlow(process: Process, run: Run): Promise<void> {
  const flow = createFlow(process, run);
  const { scheduler } = flow;
  const connect = linkQueues(process, run, { rows: run.job.bufferlen, bytes: QUEUE_BYTES });

  const contexts: StepContext[] = [];
  const works: Work[] = [];
  const problems: StepError[] = [];
  for (const step of process.steps) {
    const isEnabled =
      step.kind !== "out" || (step.execWhen?.some((flag) => run.job.flags.includes(flag)) ?? true);
    const context = new StepContext(step, flow, isEnabled ? connect(step) : NO_PORTS);
    contexts.push(context);
    try {
      if (!isEnabled) context.record.disabled = true;
      const work = isEnabled ? await planStep(context, process) : undefined;
      works.push(() => perform(context, work));
    } catch (error) {
      const problem = inStep(step.name, error);
      if (!(problem instanceof StepError)) throw problem;
      problems.push(problem);
    }
  }
  if (problems[0] !== undefined) {
    const messages = new Set(problems.map(({ message }) => message));
    throw new StepError(problems[0].step, [...messages].join("\nerror: "));
  }

  // The event loop only empties if a node awaits a promise of its own that nothing will settle.
  const onIdle = (): void => void setImmediate(() => scheduler.unstick());
  globalThis.process.on("beforeExit", onIdle);
  try {
    await Promise.race([run.failure, Promise.all(works.map((work) => work()))]);
  } finally {
    globalThis.process.off("beforeExit", onIdle);
    scheduler.stop();
    for (const context of contexts) context.close();
  }
}

const NO_PORTS: Ports = { input: undefined, sides: [], outputs: [] };

/** Checks a step at the start of a run. */
export async function planStep(context: StepContext, process: Process): Promise<Work> {
  const { step, flow } = context;
  const known = (step.params ?? []).filter((param) => factsOf(parseParam(param)).length === 0);
  for (const param of known) flow.params.get(param);
  if (known.length === step.params?.length) context.filter();
  const sizing = context.instance === undefined ? flow.sizingOf(step) : { instances: 1 };
  if (isParallel(sizing))
    return (await import("../parallel/step.js")).planParallel(context, sizing, process.name);
  if (isKind(context, "in")) return planInput(context, process);
  if (isKind(context, "out")) return planOutput(context, process);
  if (isKind(context, "node")) return planNode(context);
  if (isKind(context, "python")) return (await import("../python/step.js")).planPython(context);
  if (isKind(context, "sql")) return (await import("../sql/step.js")).planSql(context);
  throw new RangeError(`unknown kind of step: ${step.kind}`);
}

function isKind<Kind extends Step["kind"]>(
  context: StepContext,
  kind: Kind,
): context is StepContext<Extract<Step, { kind: Kind }>> {
  return context.step.kind === kind;
}

async function perform(context: StepContext, work: Work | undefined): Promise<void> {
  try {
    if (work !== undefined) {
      await context.start();
      await work();
    }
    context.end();
  } catch (error) {
    context.flow.run.fail(inStep(context.step.name, error));
  }
}
