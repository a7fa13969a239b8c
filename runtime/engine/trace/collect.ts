// Gathering a trace, on the run's own thread.
import type { Watched } from "../../connect/values/raw-rows.js";
import { queueNamed, type Process, type Step } from "../process.js";
import type { TraceTest } from "../run/job.js";
import type { StepEvent } from "../stages/messages.js";
import { SAMPLE_SIZE, type Rejection, type Sample, type StepTrace, type Trace } from "./model.js";
import { canTest } from "./tracer.js";

/** A trace with nothing in it yet, in which each step comes after those that it reads from or waits for. */
export function emptyTrace(process: Process, test: TraceTest): Trace {
  const [ordered, seen] = [[] as Step[], new Set<Step>()];
  const visit = (step: Step): void => {
    if (seen.size === seen.add(step).size) return;
    const queues = [...(step.input ?? []), ...(step.sides ?? [])];
    for (const other of process.steps) {
      const isAwaited = step.getsig?.some((signal) => [other.name, ...(other.setsig ?? [])].includes(signal));
      if (isAwaited || other.outputs?.some((queue) => queues.includes(queue))) visit(other);
    }
    ordered.push(step);
  };
  process.steps.forEach(visit);
  const steps = ordered.map(({ name, kind, input = [], sides = [], outputs = [] }): StepTrace => ({
    step: name,
    kind,
    input,
    sides,
    received: 0,
    sent: Object.fromEntries(
      outputs.map((queue) => [
        queue,
        canTest(test, queueNamed(process, queue).table) ? { count: 0, rows: [] } : null,
      ]),
    ),
    filtered: { count: 0, rows: [] },
    rejected: { count: 0, rows: [] },
    untested: { count: 0, rows: [] },
    written: 0,
  }));
  return { test: test.source, steps };
}

/** Adds rows that a step has told of. */
export function addTraced(
  { steps }: Trace,
  { step, fate, queue, sample }: StepEvent & { kind: "traced" },
): void {
  const own = steps.find((each) => each.step === step) as StepTrace;
  if (fate === "received" || fate === "written") own[fate] += sample.count;
  else addSample(fate === "filtered" ? own.filtered : (own.sent[queue] as Sample), sample);
}

/** Adds a row that a step has rejected. */
export function addRejected({ steps }: Trace, step: string, watched: Watched, row: Rejection): void {
  const own = steps.find((each) => each.step === step) as StepTrace;
  if (watched === "untested") addSample(own.untested, { count: 1, rows: [row] });
  else if (watched === "passes") addSample(own.rejected, { count: 1, rows: [row] });
}

function addSample<Row>(whole: Sample<Row>, { count, rows }: Sample<Row>): void {
  whole.count += count;
  whole.rows.push(...rows.slice(0, SAMPLE_SIZE - whole.rows.length));
}
