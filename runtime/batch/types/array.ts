import { isArray } from "../../core/types.js";
import type { VariableType } from "./type.js";

/** A list of doubles. */
export const ARRAY: VariableType = {
  kind: "list",
  width: 0,
  typeOf: "object",
  is: isArray,
};
