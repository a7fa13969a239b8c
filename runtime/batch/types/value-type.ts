import { typeName, type Typed } from "../../core/types.js";
import { ARRAY } from "./array.js";
import { BOOL } from "./bool.js";
import { CHAR } from "./char.js";
import { DATE } from "./date.js";
import { DATETIME } from "./datetime.js";
import { decimalType } from "./decimal.js";
import { INT } from "./int.js";
import { NUM } from "./num.js";
import type { ValueType } from "./type.js";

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
