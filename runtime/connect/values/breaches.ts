import type { Column } from "../../batch/batch.js";
import { valuesOf } from "../../batch/rows.js";
import { PLAIN_MARKS, type ValueType } from "../../batch/types/type.js";
import { valueTypeOf } from "../../batch/types/value-type.js";
import { viewOf } from "../../core/bytes.js";
import { breach, ruleOf, type Rule } from "../../core/rules.js";
import type { Field } from "../../core/table.js";
import { didYouMean } from "../errors.js";

/** A field's test, and its bounds as a column stores them. */
const limits = new WeakMap<Field, { rule: Rule | undefined; least: number; most: number }>();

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
  const { rule, least, most } = limits.get(field) ?? limitsOf(field);
  if (rule === undefined) return;
  const [valueAt, view, { kind }] = [valuesOf(field, column), viewOf(data), valueTypeOf(field)];
  for (let row = 0; row < valid.length; row++) {
    // Most values are seen to be within bounds without being made.
    const near = storedAt(view, row, kind);
    if (valid[row] === 0 || (near >= least && near <= most)) continue;
    const value = valueAt(row);
    if (!rule(value))
      tell(
        row,
        `${breach(field, value)?.[1]}${field.values ? didYouMean(value as string, field.values) : ""}`,
      );
  }
}

function limitsOf(field: Field): NonNullable<ReturnType<typeof limits.get>> {
  const [type, view] = [valueTypeOf(field), new DataView(new ArrayBuffer(16))];
  const stored = (text: string): number =>
    type.width !== 0 && type.parse(Buffer.from(text), 0, text.length, view, 0, PLAIN_MARKS)
      ? storedAt(view, 0, type.kind)
      : NaN;
  const found = {
    rule: ruleOf(field),
    least: field.min ? stored(field.min) : -Infinity,
    most: field.max ? stored(field.max) : Infinity,
  };
  limits.set(field, found);
  return found;
}

/** The number that a column stores for a row, or NaN if a double does not hold that. */
function storedAt(column: DataView, row: number, kind: ValueType["kind"]): number {
  if (kind === "float64") return column.getFloat64(row * 8, true);
  if (kind === "int32") return column.getInt32(row * 4, true);
  const whole =
    kind === "int64" ? column.getInt32(row * 8 + 4, true) * 2 ** 32 + column.getUint32(row * 8, true) : NaN;
  return Math.abs(whole) < 2 ** 53 ? whole : NaN;
}
