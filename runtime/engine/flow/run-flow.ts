import { inStep, StepError } from "../failure.js";
import type { OutputStep, Process } from "../process.js";
import type { Run } from "../run/run.js";
import { planDisabledOutput } from "../steps/output.js";
import { planStep, type Work } from "../steps/plan.js";
import { judgeRejects } from "../steps/rejects.js";
import { NO_PORTS, StepContext } from "./context.js";
import { createFlow, type Flow } from "./flow.js";
import { linkQueues } from "./link.js";

const QUEUE_BYTES = 1024 * 1024;

/** Checks every step. The function that it gives runs them all to their end, and rejects as soon as one fails. */
export async function planFlow(process: Process, run: Run): Promise<() => Promise<void>> {
  const flow = createFlow(process, run);
  const connect = linkQueues(process, flow, { rows: run.job.bufferlen, bytes: QUEUE_BYTES });

  for (const { name } of process.queues) run.countRows(name, 0);

  const contexts: StepContext[] = [];
  const works: Work[] = [];
  const problems: StepError[] = [];
  for (const step of process.steps) {
    const isEnabled =
      step.kind !== "out" || (step.execWhen?.some((flag) => run.job.flags.includes(flag)) ?? true);
    const context = new StepContext(step, flow, isEnabled ? connect(step) : NO_PORTS);
    contexts.push(context);
    try {
      if (!isEnabled) planDisabledOutput(context as StepContext<OutputStep>);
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
  return () => runSteps(flow, contexts, works);
}

async function runSteps(
  { run, scheduler }: Flow,
  contexts: readonly StepContext[],
  works: readonly Work[],
): Promise<void> {
  // The event loop only empties if a node awaits a promise of its own that nothing will settle.
  const onIdle = (): void => void setImmediate(() => scheduler.unstick());
  process.on("beforeExit", onIdle);
  try {
    await Promise.race([run.failure, Promise.all(works.map((work) => work()))]);
  } finally {
    process.off("beforeExit", onIdle);
    scheduler.stop();
    for (const context of contexts) context.close();
  }
}

async function perform(context: StepContext, work: Work | undefined): Promise<void> {
  try {
    if (work !== undefined) {
      await context.start();
      await work();
      judgeRejects(context);
    }
    context.end();
  } catch (error) {
    context.flow.run.fail(inStep(context.step.name, error));
  }
}
