import type { VariableType } from "./type.js";

/** Whether a value fits a `char` field. */
export function isChar(value: unknown): value is string {
  return typeof value === "string";
}

/** Text. */
export const CHAR: VariableType = {
  kind: "text",
  width: 0,
  typeOf: "string",
  is: isChar,
};
