import type { VariableType } from "./type.js";

/** Whether a value fits an `array` field of at most `arraylen` numbers. */
export function isArray(value: unknown, arraylen = Infinity): value is readonly number[] {
  if (!Array.isArray(value) || value.length > arraylen) return false;
  for (const element of value as unknown[]) if (typeof element !== "number") return false;
  return true;
}

/** A list of doubles. */
export const ARRAY: VariableType = {
  kind: "list",
  width: 0,
  typeOf: "object",
  is: isArray,
};
