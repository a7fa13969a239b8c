import type { Capacity } from "../../batch/batch.js";
import { SpillFile } from "../../batch/spill-queue.js";
import type { Process, Step } from "../process.js";
import type { Ports } from "./context.js";
import type { Flow } from "./flow.js";
import { Inbox } from "./inbox.js";
import { Queue } from "./queue.js";

/** Makes a process's queues, and returns the function that connects a step to them. */
export function linkQueues(process: Process, flow: Flow, capacity: Capacity): (step: Step) => Ports {
  const queues = new Map(process.queues.map((spec) => [spec.name, new Queue(spec)]));
  const queueNamed = (name: string): Queue => {
    const queue = queues.get(name);
    if (queue === undefined) throw new RangeError(`process ${process.name} has no queue ${name}`);
    return queue;
  };
  const inboxOf = (step: Step, names: readonly string[]): Inbox => {
    const writers = process.steps.filter(({ outputs = [] }) => outputs.some((name) => names.includes(name)));
    const spill = new SpillFile(() => flow.run.scratch.newPath("spill"));
    const inbox = new Inbox(
      step.name,
      names.join(" and "),
      writers.map(({ name }) => name),
      capacity,
      spill,
      flow.gaugeOf(step),
    );
    for (const name of names) queueNamed(name).connect(inbox);
    return inbox;
  };
  return (step) => ({
    input: step.input && inboxOf(step, step.input),
    sides: (step.sides ?? []).map((name) => inboxOf(step, [name])),
    outputs: (step.outputs ?? []).map(queueNamed),
  });
}
