import type { RawOptions } from "../connect/options.js";
import type { Params } from "../connect/params/params.js";
import { factsOf, parseParam } from "../connect/params/template.js";
import type { Field, TableShape } from "../core/table.js";
import type { SqlStep, Step } from "./process.js";

/** A step's options with their parameters filled in. Those of `select` are left to be bound. */
export function expandOptions(step: Step, params: Params): RawOptions {
  return Object.fromEntries(
    Object.entries(step.options ?? {}).map(([name, value]) => [
      name,
      name === "select" ? value : params.expand(value).text,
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

/** Whether the step waits for no signal or fact. */
export function startsAtOnce(step: Step): boolean {
  return step.getsig === undefined && awaitedFacts(step).length === 0;
}

/** Whether the step's statement reads the environment. */
export function usesEnv({ params = [] }: Step): boolean {
  return params.some((param) => parseParam(param).names.some((name) => name.startsWith("env.")));
}

/** The fields of a table that a query is given. It needs one, even if it only counts the rows. */
export function queriedFields(step: SqlStep, { fields }: TableShape): Field[] {
  const named = fields.filter(({ name }) => step.fields?.includes(name) ?? true);
  return named.length > 0 ? named : fields.slice(0, 1);
}
