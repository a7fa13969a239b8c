import { writeAscii } from "../bytes.js";
import type { FixedType } from "./type.js";

const LETTERS = "ftny";

/** Whether a value fits a `bool` field. */
export function isBool(value: unknown): value is boolean {
  return typeof value === "boolean";
}

/** True or false. */
export const BOOL: FixedType<boolean> = {
  kind: "int8",
  width: 1,
  typeOf: "boolean",
  is: isBool,
  load: (column, index) => column.getInt8(index) !== 0,
  store: (column, index, value) => column.setInt8(index, value ? 1 : 0),

  parse(text, start, end, column, index): boolean {
    // Setting this bit makes a capital letter small, and turns no other byte into a letter.
    const letter =
      end - start === 1 ? LETTERS.indexOf(String.fromCharCode((text[start] as number) | 0x20)) : -1;
    column.setInt8(index, letter & 1);
    if (letter >= 0) return true;
    const word = end - start === 4 ? "true" : "false";
    if (end - start !== word.length) return false;
    for (let at = 0; at < word.length; at++)
      if (((text[start + at] as number) | 0x20) !== word.charCodeAt(at)) return false;
    column.setInt8(index, end - start === 4 ? 1 : 0);
    return true;
  },

  format: (column, index, out, at) => writeAscii(out, at, column.getInt8(index) === 0 ? "false" : "true"),
};
