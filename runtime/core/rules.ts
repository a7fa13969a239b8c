// The limits that a field puts on the values of its type.
import { Decimal, hasDigits } from "./decimal.js";
import { count, list, show } from "./errors.js";
import { fieldAt, type Field, type TableShape } from "./table.js";
import { typeName, type Typed } from "./types/types.js";

/** Whether a value of the right type keeps to its field's rules. */
export type Rule = (value: unknown) => boolean;

type Ordered = number | bigint | string;

/** The test of a field's `values`, `min` and `max`, if it has any. NaN is within no bounds. */
export function ruleOf({ type, values, min, max }: Field): Rule | undefined {
  if (values !== undefined) {
    const allowed = new Set<unknown>(values);
    return (value) => allowed.has(value);
  }
  if (min === undefined && max === undefined) return undefined;
  if (type === "decimal") {
    const [least, most] = [min, max].map((text) => (text === undefined ? text : Decimal.from(text)));
    return (value) =>
      (least === undefined || least.compare(value as Decimal) <= 0) &&
      (most === undefined || most.compare(value as Decimal) >= 0);
  }
  const read: (text: string) => Ordered = type === "num" ? Number : type === "int" ? BigInt : String;
  const [least, most] = [min, max].map((text) => (text === undefined ? text : read(text)));
  return (value) =>
    (least === undefined || (value as Ordered) >= least) &&
    (most === undefined || (value as Ordered) <= most);
}

/** For generated code: the test of the rules and digits of the field at `index`. */
export function ruleAt(table: TableShape, index: number): Rule {
  const field = fieldAt(table, index);
  const [rule = (): boolean => true, { type, precision = 0, scale = 0 }] = [ruleOf(field), field];
  return type === "decimal"
    ? (value): boolean => hasDigits(value as Decimal, precision, scale) && rule(value)
    : rule;
}

/** Says which of its field's rules a value breaks, or nothing if it breaks none. */
export function breach(field: Field, value: unknown): string | undefined {
  const { values, min, max, arraylen = Infinity } = field;
  if (Array.isArray(value) && value.length > arraylen)
    return `has ${count(value.length, "element")}, but its arraylen is ${arraylen}`;
  const excess = value instanceof Decimal ? excessOf(field, value) : undefined;
  if (excess !== undefined || (ruleOf(field)?.(value) ?? true)) return excess;
  if (values !== undefined) return `is ${show(value)}, which is not among its values: ${list(values)}`;
  const isLow = ruleOf({ ...field, max: undefined })?.(value) === false;
  return `is ${String(value)}, but its ${isLow ? `min is ${min}` : `max is ${max}`}`;
}

/** Says why a number does not fit a `decimal` type, or nothing if it does. */
export function excessOf(typed: Typed, value: Decimal): string | undefined {
  const { precision = 0, scale = 0 } = typed;
  if (hasDigits(value, precision, scale)) return undefined;
  const lack = hasDigits(value.round(scale, "down"), precision, scale)
    ? count(scale, "place")
    : `${count(precision - scale, "digit")} before the point`;
  return `is ${show(value)}, but ${typeName(typed)} has only ${lack}`;
}
