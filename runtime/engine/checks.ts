import { memoized } from "../batch/compile.js";
import { StepError } from "../connect/errors.js";
import type { Process, Step } from "./process.js";
import { describeCheck, type RunState } from "./run/record.js";
import { startsAtOnce } from "./step-options.js";

/** Throws if any check has failed that is not merely to warn. */
export function judgeChecks({ checks = [] }: RunState, folder: string): void {
  const failed = checks.filter(({ status, severity }) => status === "failed" && severity === "error");
  if (failed[0] !== undefined)
    throw new StepError(
      failed[0].name,
      failed.map((check) => describeCheck(check, folder)).join("\nerror: "),
    );
}

/** The checks that can end while a step waits: those whose rows come neither through it nor through any other that has to wait. */
export function checksBefore(
  waiting: Step,
  { steps }: Process,
  hasEnded: (name: string) => boolean,
): string[] {
  const isFree = memoized((step: Step): boolean => {
    const queues = [...(step.input ?? []), ...(step.sides ?? [])];
    const writers = steps.filter(({ outputs }) => outputs?.some((queue) => queues.includes(queue)));
    return hasEnded(step.name) || (step !== waiting && startsAtOnce(step) && writers.every(isFree));
  });
  return steps.flatMap((step) => (step.kind === "sql" && step.isCheck && isFree(step) ? step.name : []));
}
