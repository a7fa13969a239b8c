import type { Field, FieldType } from "../table.js";

const WIRE_TYPES: Readonly<Record<FieldType, number>> = {
  bool: 0,
  num: 1,
  int: 1,
  char: 2,
  date: 2,
  datetime: 2,
  array: 2,
};

/** The tag of a batch's `rows`. */
export const ROW_TAG = 0x0a;

/** The tag of a batch's `schema`. */
export const SCHEMA_TAG = 0x11;

/** The protobuf tag of a row's field at `index`: its number and wire type. */
export function tagOf(field: Field, index: number): number {
  return (index + 1) * 8 + WIRE_TYPES[field.type];
}
