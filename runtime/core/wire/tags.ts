import type { Field } from "../table.js";
import { RULES } from "../types.js";

/** The tag of a batch's `rows`. */
export const ROW_TAG = 0x0a;

/** The number of a batch's `schema`. */
export const SCHEMA = 2;

/** A field that is added to a table gets a number from here on. Its last three bits stand for its type, and the others for its name. */
export const FIRST_ADDED = 20_000;

/** The protobuf tag of a row's field at `index`: eight times its number, plus its wire type. */
export function tagOf({ number, type }: Field, index: number): number {
  return (number ?? index + 1) * 8 + RULES[type][2];
}
