import { isBool } from "../../core/types.js";
import { writeAscii } from "./number-digits.js";
import { VERBATIM, type FixedType, type Parsed } from "./type.js";

const LETTERS = "ftny";

/** True or false. */
export const BOOL: FixedType<boolean> = {
  kind: "int8",
  width: 1,
  typeOf: "boolean",
  is: isBool,
  load: (column, index) => column.getInt8(index) !== 0,
  store: (column, index, value) => column.setInt8(index, value ? 1 : 0),

  parse(text, start, end, column, index): Parsed {
    // Setting this bit makes a capital letter small, and turns no other byte into a letter.
    const letter =
      end - start === 1 ? LETTERS.indexOf(String.fromCharCode((text[start] as number) | 0x20)) : -1;
    column.setInt8(index, letter & 1);
    if (letter >= 0) return true;
    const word = end - start === 4 ? "true" : "false";
    if (end - start !== word.length) return false;
    let small = 0x20;
    for (let at = 0; at < word.length; at++) {
      const byte = text[start + at] as number;
      if ((byte | 0x20) !== word.charCodeAt(at)) return false;
      small &= byte;
    }
    column.setInt8(index, end - start === 4 ? 1 : 0);
    return small === 0 || VERBATIM;
  },

  format: (column, index, out, at) => writeAscii(out, at, column.getInt8(index) === 0 ? "false" : "true"),
};
