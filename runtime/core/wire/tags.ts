import type { Field } from "../table.js";
import { TYPES } from "../types/types.js";

/** The tag of a batch's `rows`. */
export const ROW_TAG = 0x0a;

/** The tag of a batch's `schema`. */
export const SCHEMA_TAG = 0x11;

/** The protobuf tag of a row's field at `index`: its number and wire type. */
export function tagOf(field: Field, index: number): number {
  return (index + 1) * 8 + TYPES[field.type].wireType;
}
