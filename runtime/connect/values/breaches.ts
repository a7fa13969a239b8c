import type { Column } from "../../batch/batch.js";
import { valuesOf } from "../../batch/rows.js";
import { viewOf } from "../../core/bytes.js";
import { breach, ruleOf, type Rule } from "../../core/rules.js";
import type { Field } from "../../core/table.js";
import { didYouMean } from "../errors.js";

const rules = new WeakMap<Field, Rule | undefined>();

/** Tells of each row of a column that lacks a required value, or breaks a rule of its field. */
export function findBreaches(
  field: Field,
  column: Column,
  tell: (row: number, problem: string) => void,
): void {
  const { valid, data } = column;
  if (field.required) {
    const doubles = field.type === "num" ? viewOf(data) : undefined;
    for (let row = 0; row < valid.length; row++) {
      if (valid[row] === 0) tell(row, "is required, but the value is missing");
      else if (doubles && Number.isNaN(doubles.getFloat64(row * 8, true)))
        tell(row, "is required, but the value is NaN");
    }
  }
  const rule = (rules.has(field) ? rules : rules.set(field, ruleOf(field))).get(field);
  if (rule === undefined) return;
  const valueAt = valuesOf(field, column);
  for (let row = 0; row < valid.length; row++) {
    const value = valueAt(row);
    if (value === null || rule(value)) continue;
    const problem = breach(field, value) ?? "";
    tell(
      row,
      problem +
        (field.values && !problem.includes("; it must") ? didYouMean(value as string, field.values) : ""),
    );
  }
}
