import type { z } from "zod";
import { didYouMean, PlaypenError, quote } from "../connect/errors.js";
import { factsOf, parseParam } from "../connect/params/template.js";
import type { StepContext } from "./flow/context.js";
import type { Step } from "./process.js";

/** A statement's options as text. */
export type RawOptions = Readonly<Record<string, string>>;

/** A step's options with their parameters filled in. Those of `select` are left to be bound. */
export function expandOptions({ step, flow }: StepContext): RawOptions {
  return Object.fromEntries(
    Object.entries(step.options ?? {}).map(([name, value]) => [
      name,
      name === "select" ? value : flow.params.expand(value).text,
    ]),
  );
}

/** The facts that a step waits for: those it declares, and those in its parameters. */
export function awaitedFacts({ getdyn = [], params = [] }: Step): string[] {
  return [...getdyn, ...params.map(parseParam).flatMap(factsOf)];
}

/** Whether the step's parameters can only be read once it has waited for a fact. */
export function usesFacts({ params = [] }: Step): boolean {
  return params.some((param) => factsOf(parseParam(param)).length > 0);
}

/** Reads the options that a schema declares, and passes over the others. */
export function parseOptions<Schema extends z.ZodObject>(
  schema: Schema,
  options: RawOptions,
): z.output<Schema> {
  const result = schema.safeParse(options);
  if (result.success) return result.data;
  throw new PlaypenError(
    result.error.issues.map(({ path, message }) => `the option ${path.join()} ${message}`).join("; "),
  );
}

/** Refuses an option that none of the schemas declares. `what` completes "does not apply to". */
export function refuseUnknown(options: RawOptions, schemas: readonly z.ZodObject[], what: string): void {
  const known = schemas.flatMap((schema) => Object.keys(schema.shape));
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new PlaypenError(
      `the option ${quote(unknown)} does not apply to ${what}${didYouMean(unknown, known)}`,
    );
  }
}

/** Whether the step waits for no signal or fact. */
export function startsAtOnce(step: Step): boolean {
  return step.getsig === undefined && awaitedFacts(step).length === 0;
}

/** Whether the step's statement reads the environment. */
export function usesEnv({ params = [] }: Step): boolean {
  return params.some((param) => parseParam(param).names.some((name) => name.startsWith("env.")));
}
