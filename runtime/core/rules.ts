// The limits that a field puts on the values of its type.
import { Decimal, hasDigits } from "./decimal.js";
import { count, list, show, type ErrorCode } from "./errors.js";
import type { Field, TableShape } from "./table.js";
import { typeName, type Typed } from "./types.js";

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
  const read: (text: string) => unknown =
    type === "decimal"
      ? (text): Decimal => Decimal.from(text)
      : type === "num"
        ? Number
        : type === "int"
          ? BigInt
          : String;
  const [least, most] = [min, max].map((text) => text && read(text));
  const isOrdered = (a: unknown, b: unknown): boolean =>
    a === undefined ||
    b === undefined ||
    (type === "decimal" ? (a as Decimal).compare(b as Decimal) <= 0 : (a as Ordered) <= (b as Ordered));
  return (value) => isOrdered(least, value) && isOrdered(value, most);
}

/** For generated code: the test of the rules and digits of the field at `index`. */
export function ruleAt(table: TableShape, index: number): Rule {
  const field = table.fields[index] as Field;
  const [rule = (): boolean => true, { type, precision = 0, scale = 0 }] = [ruleOf(field), field];
  return type === "decimal"
    ? (value): boolean => hasDigits(value as Decimal, precision, scale) && rule(value)
    : rule;
}

/** Says which of its field's rules a value breaks, or nothing if it breaks none. */
export function breach(field: Field, value: unknown): [ErrorCode, string] | undefined {
  const { values, min, max, arraylen = Infinity } = field;
  if (Array.isArray(value) && value.length > arraylen)
    return ["too_long", `has ${count(value.length, "element")}, but its arraylen is ${arraylen}`];
  const excess = value instanceof Decimal && excessOf(field, value);
  if (excess) return ["too_many_digits", excess];
  if (ruleOf(field)?.(value) !== false) return undefined;
  if (values) return ["not_in_values", `is ${show(value)}, which is not among its values: ${list(values)}`];
  const but = `is ${String(value)}, but its `;
  return ruleOf({ ...field, max: undefined })?.(value) === false
    ? ["below_min", `${but}min is ${min}`]
    : ["above_max", `${but}max is ${max}`];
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
