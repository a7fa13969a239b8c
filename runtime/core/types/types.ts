import { isDate, isDateTime } from "../calendar.js";
import { isDecimal } from "../decimal.js";
import { ARRAY, isArray } from "./array.js";
import { BOOL, isBool } from "./bool.js";
import { CHAR, isChar } from "./char.js";
import { DATE } from "./date.js";
import { DATETIME } from "./datetime.js";
import { decimalType } from "./decimal.js";
import { INT, isInt } from "./int.js";
import { isNum, NUM } from "./num.js";
import type { ValueType } from "./type.js";

/** The types that `dictionary.csv` can give a field. */
export type FieldType = "num" | "int" | "decimal" | "char" | "bool" | "date" | "datetime" | "array";

/** A type, with its digits if it is `decimal`. */
export interface Typed {
  readonly type: FieldType;
  readonly precision?: number | undefined;
  readonly scale?: number | undefined;
}

const PLAIN_TYPES = {
  num: NUM,
  int: INT,
  char: CHAR,
  bool: BOOL,
  date: DATE,
  datetime: DATETIME,
  array: ARRAY,
};
const decimalTypes: Record<string, ValueType> = {};

/** How a column holds the values of a field. */
export function valueTypeOf(field: Typed): ValueType {
  const { type, precision = 0, scale = 0 } = field;
  return type === "decimal"
    ? (decimalTypes[typeName(field)] ??= decimalType(precision, scale))
    : PLAIN_TYPES[type];
}

/** A type as `dictionary.csv` spells it. */
export function typeName({ type, precision, scale }: Typed): string {
  return type === "decimal" ? `decimal(${precision},${scale})` : type;
}

/** All that marshalling needs of each, which keeps the rest out of a browser's bundle. `wanted` completes "must be …". */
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
