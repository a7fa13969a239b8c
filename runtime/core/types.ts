import { isDate, isDateTime } from "./calendar.js";
import { isDecimal } from "./decimal.js";

/** The types that `dictionary.csv` can give a field. */
export type FieldType = "num" | "int" | "decimal" | "char" | "bool" | "date" | "datetime" | "array";

/** A type, with its digits if it is `decimal`. */
export interface Typed {
  readonly type: FieldType;
  readonly precision?: number | undefined;
  readonly scale?: number | undefined;
}

/** Whether a value fits a `num` field. */
export function isNum(value: unknown): value is number {
  return typeof value === "number";
}

/** Whether a value fits a required `num` field, which refuses NaN. */
export function isKnownNum(value: unknown): value is number {
  return typeof value === "number" && !Number.isNaN(value);
}

/** Whether a value fits an `int` field. */
export function isInt(value: unknown): value is bigint {
  return typeof value === "bigint" && BigInt.asIntN(64, value) === value;
}

/** Whether a value fits a `char` field. */
export function isChar(value: unknown): value is string {
  return typeof value === "string";
}

/** Whether a value fits a `bool` field. */
export function isBool(value: unknown): value is boolean {
  return typeof value === "boolean";
}

/** Whether a value fits an `array` field of at most `arraylen` numbers. */
export function isArray(value: unknown, arraylen = Infinity): value is readonly number[] {
  if (!Array.isArray(value) || value.length > arraylen) return false;
  for (const element of value as unknown[]) if (typeof element !== "number") return false;
  return true;
}

/** A type as `dictionary.csv` spells it. */
export function typeName({ type, precision, scale }: Typed): string {
  return type === "decimal" ? `decimal(${precision},${scale})` : type;
}

/** What checking and marshalling need of each. `wanted` completes "must be …". */
export const RULES: Record<FieldType, [is: (value: unknown) => boolean, wanted: string, wireType: number]> = {
  num: [isNum, "a number", 1],
  int: [isInt, "a bigint that fits in 64 bits, such as 42n", 1],
  decimal: [isDecimal, "a Decimal, or its digits as a string in JSON", 2],
  char: [isChar, "a string", 2],
  bool: [isBool, "true or false", 0],
  date: [isDate, "a date as YYYY-MM-DD (see isoDate)", 2],
  datetime: [isDateTime, "a time as YYYY-MM-DDThh:mm:ss.ffffffZ (see isoDateTime)", 2],
  array: [isArray, "an array of numbers", 2],
};

/** All their names. */
export const FIELD_TYPES = /* @__PURE__ */ Object.keys(RULES) as readonly FieldType[];
