import { factsOf, parseParam } from "../../connect/params/template.js";
import { planNode } from "../../hosts/typescript/host.js";
import type { StepContext } from "../flow/context.js";
import type { Process, Step } from "../process.js";
import { isParallel } from "../sizing.js";
import { planInput } from "./input.js";
import { planOutput } from "./output.js";

/** A step that has passed the checks at the start of a run. Calling it does the step's work. */
export type Work = () => Promise<void>;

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
  if (isKind(context, "python")) return (await import("../../hosts/python/host.js")).planPython(context);
  if (isKind(context, "sql")) return (await import("../../hosts/sql/step.js")).planSql(context);
  throw new RangeError(`unknown kind of step: ${step.kind}`);
}

function isKind<Kind extends Step["kind"]>(
  context: StepContext,
  kind: Kind,
): context is StepContext<Extract<Step, { kind: Kind }>> {
  return context.step.kind === kind;
}
