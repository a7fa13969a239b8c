import { availableParallelism } from "node:os";
import { memoized } from "../../batch/compile.js";
import { inStep, StepError } from "../../connect/errors.js";
import type { Hosts } from "../hosts.js";
import { codecThreads, planSegments } from "../planner.js";
import type { OutputStep, Step } from "../process.js";
import { sizingOf, type Sizing } from "../sizing.js";
import { emptyTrace } from "../trace/collect.js";
import { watchOf } from "../trace/tracer.js";
import { planDisabledOutput } from "./endpoints.js";
import type { Flow } from "./flow.js";
import { SegmentDriver } from "./segment-driver.js";
import { StepContext } from "./step-context.js";

/** Checks every step. The function that it gives runs them all to their end, and rejects as soon as one fails. */
export async function planFlow(flow: Flow, hosts: Hosts): Promise<() => Promise<void>> {
  const { process, run, scheduler, params } = flow;
  for (const { name } of process.queues) run.countRows(name, 0);
  for (const step of process.steps) run.startRecord(step);
  if (run.settings.trace) run.state.trace = emptyTrace(process, run.settings.trace);

  // A parameter of the test that has no value is told before any step starts.
  if (run.settings.trace) watchOf(run.settings.trace, params);

  const problems: StepError[] = [];
  const note = (step: Step, error: unknown): undefined => {
    const problem = inStep(step.name, error);
    if (!(problem instanceof StepError)) throw problem;
    problems.push(problem);
  };
  const sizing = memoized((step: Step): Sizing => {
    try {
      return sizingOf(step, run.settings, params);
    } catch (error) {
      return note(step, error) ?? { instances: 1 };
    }
  });
  const isEnabled = (step: Step): boolean =>
    step.kind !== "out" || (step.execWhen?.some((flag) => run.job.flags.includes(flag)) ?? true);
  const disabled = process.steps
    .filter((step) => !isEnabled(step))
    .map((step) => new StepContext(step as OutputStep, flow, false));
  const segments = planSegments({ ...process, steps: process.steps.filter(isEnabled) }, sizing);
  for (const steps of [...segments.map((segment) => segment.steps), ...disabled.map(({ step }) => [step])])
    scheduler.add(steps.map(({ name }) => name));
  const drivers = segments.map(
    (segment) =>
      new SegmentDriver(segment, flow, hosts, codecThreads(segment, segments, availableParallelism())),
  );
  const planned = new Map(
    drivers.flatMap((driver) => driver.contexts.map((context) => [context.step, () => driver.plan(context)])),
  );
  for (const context of disabled) planDisabledOutput(context);
  for (const step of process.steps)
    await planned
      .get(step)?.()
      .catch((error: unknown) => note(step, error));
  if (problems[0] !== undefined) {
    const messages = new Set(problems.map(({ message }) => message));
    throw new StepError(problems[0].step, [...messages].join("\nerror: "));
  }
  return () => {
    for (const context of disabled) context.end();
    return runSegments(flow, drivers);
  };
}

async function runSegments({ run, scheduler }: Flow, drivers: readonly SegmentDriver[]): Promise<void> {
  // The event loop only empties if a node awaits a promise of its own that nothing will settle.
  const onIdle = (): void => void setImmediate(() => scheduler.unstick());
  process.on("beforeExit", onIdle);
  try {
    await Promise.race([run.failure, Promise.all(drivers.map((driver) => driver.run()))]);
  } finally {
    process.off("beforeExit", onIdle);
    scheduler.stop();
    for (const context of drivers.flatMap(({ contexts }) => contexts)) context.close();
  }
}
