import { ARRAY } from "./array.js";
import { BOOL } from "./bool.js";
import { CHAR } from "./char.js";
import { DATE } from "./date.js";
import { DATETIME } from "./datetime.js";
import { INT } from "./int.js";
import { NUM } from "./num.js";
import type { ValueType } from "./type.js";

/** The types that `dictionary.csv` can give a field. */
export const TYPES = {
  num: NUM,
  int: INT,
  char: CHAR,
  bool: BOOL,
  date: DATE,
  datetime: DATETIME,
  array: ARRAY,
} satisfies Record<string, ValueType>;

/** The name of one of those. */
export type FieldType = keyof typeof TYPES;

/** All their names. */
export const FIELD_TYPES = Object.keys(TYPES) as readonly FieldType[];
