import { compile } from "../../batch/compile.js";
import type { Process, Step, Where } from "../process.js";

/** Steps that run no node, as plain data. A thread that only decodes and encodes must not load the user's modules. */
export interface Outline extends Omit<Process, "steps"> {
  readonly steps: ReadonlyArray<
    Pick<Step, "kind" | "name" | "input" | "outputs"> & {
      where?: { fields: readonly string[]; test: string };
    }
  >;
}

/** The outline of some steps of a process. */
export function outlineOf({ name, queues }: Process, steps: readonly Step[]): Outline {
  const used = steps.flatMap(({ input = [], outputs = [] }) => [...input, ...outputs]);
  return {
    name,
    queues: queues.flatMap(({ name, table }) =>
      used.includes(name) ? { name, table: { name: table.name, fields: table.fields } } : [],
    ),
    steps: steps.map(({ kind, name, input = [], outputs = [], where }) => ({
      kind,
      name,
      input,
      outputs,
      ...(where && { where: { fields: where.fields, test: String(where.test) } }),
    })),
  };
}

/** As much of the process as their stages need. */
export function processOf(outline: Outline): Process {
  const steps = outline.steps.map(({ where, ...step }) => ({
    ...step,
    ...(where && { where: { ...where, test: compile<() => Where["test"]>([], `return ${where.test};`)() } }),
  }));
  return { ...outline, steps: steps as Step[] };
}
