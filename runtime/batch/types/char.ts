import { isChar } from "../../core/types.js";
import type { VariableType } from "./type.js";

/** Text. */
export const CHAR: VariableType = {
  kind: "text",
  width: 0,
  typeOf: "string",
  is: isChar,
};
