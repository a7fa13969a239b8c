import { show } from "./errors.js";
import { breach } from "./rules.js";
import type { Field, TableShape } from "./table.js";
import { RULES } from "./types/types.js";

/** Says why a value does not fit a field, or nothing if it does. */
export function misfit(field: Field, value: unknown): string | undefined {
  if (value === undefined) return "is undefined; use null for a missing value";
  if (value === null) return field.required ? "is required, but is missing" : undefined;
  const { is, wanted } = RULES[field.type];
  if (!is(value)) return `must be ${wanted}, got ${show(value)}`;
  if (field.required && Number.isNaN(value)) return "is required, but is NaN";
  return breach(field, value);
}

/** Says which of a row's values do not fit their fields. */
export function misfits({ fields }: TableShape, row: object): string {
  const problems = fields.flatMap((field) => {
    const problem = misfit(field, Reflect.get(row, field.name));
    return problem === undefined ? [] : [`field "${field.name}" ${problem}`];
  });
  return problems.slice(0, 3).join("; ");
}
