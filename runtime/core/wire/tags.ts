import type { Field } from "../table.js";
import { RULES } from "../types/types.js";

/** The tag of a batch's `rows`. */
export const ROW_TAG = 0x0a;

/** The number of a batch's `schema`. */
export const SCHEMA = 2;

/** The protobuf tag of a row's field at `index`: eight times its number, plus its wire type. */
export function tagOf(field: Field, index: number): number {
  return (index + 1) * 8 + RULES[field.type].wireType;
}
