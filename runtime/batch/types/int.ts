import { readText } from "../../core/bytes.js";
import { EXACT_DIGITS } from "../../core/decimal.js";
import { isInt } from "../../core/types.js";
import { DECLINED, writeAscii, writeNumber, writeWhole } from "./number-digits.js";
import { VERBATIM, type FixedType, type Parsed } from "./type.js";

const [MINUS, ZERO] = [0x2d, 0x30];

/** The most digits that an `int` has. */
export const INT_DIGITS = 19;

/** What the upper half of 64 bits counts. */
export const WORD = 0x1_0000_0000;

/** Stores a whole number that a double holds exactly. */
export function storeWhole(column: DataView, index: number, value: number): void {
  column.setInt32(index * 8, value | 0, true);
  column.setInt32(index * 8 + 4, Math.floor(value / WORD), true);
}

/** A signed integer of 64 bits. */
export const INT: FixedType<bigint> = {
  kind: "int64",
  width: 8,
  typeOf: "bigint",
  is: isInt,
  load: (column, index) => column.getBigInt64(index * 8, true),
  store: (column, index, value) => column.setBigInt64(index * 8, value, true),

  parse(text, start, end, column, index): Parsed {
    const first = text[start] === MINUS ? start + 1 : start;
    if (first === end || end - first > INT_DIGITS) return false;
    let value = 0;
    for (let at = first; at < end; at++) {
      const digit = (text[at] as number) - ZERO;
      if (digit >>> 0 > 9) return false;
      value = value * 10 + digit;
    }
    const long = end - first > EXACT_DIGITS ? BigInt(readText(text, start, end)) : undefined;
    if (long === undefined) storeWhole(column, index, first > start ? -value : value);
    else column.setBigInt64(index * 8, long, true);
    if (long !== undefined) return isInt(long);
    return text[first] !== ZERO || end - start === 1 ? VERBATIM : true;
  },

  format(column, index, out, at): number {
    const low = column.getInt32(index * 8, true);
    const isSmall = column.getInt32(index * 8 + 4, true) === 0 && low >>> 0 < 1e9;
    if (isSmall) return writeWhole(out, at, low);
    // A double that has rounded the value is too large to be written here.
    const end = writeNumber(out, at, column.getInt32(index * 8 + 4, true) * WORD + (low >>> 0));
    return end === DECLINED ? writeAscii(out, at, String(column.getBigInt64(index * 8, true))) : end;
  },
};
