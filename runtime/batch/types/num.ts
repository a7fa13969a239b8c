import { readText } from "../../core/bytes.js";
import { EXACT_DIGITS } from "../../core/decimal.js";
import { isNum } from "../../core/types.js";
import { DECLINED, POWERS_OF_TEN, readLong, writeAscii, writeNumber } from "./number-digits.js";
import { VERBATIM, type FixedType, type Marks, type Parsed } from "./type.js";

/** A number with no more decimals than this is an amount, which must not change. One with more is a measure. */
export const EXACT_DECIMALS = 4;

const [MINUS, POINT, ZERO, E] = [0x2d, 0x2e, 0x30, 0x65];

/** The shortest text that reads back as the same number, including -0. */
export function numText(value: number): string {
  return Object.is(value, -0) ? "-0" : String(value);
}

/** A double. */
export const NUM: FixedType<number> = {
  kind: "float64",
  width: 8,
  typeOf: "number",
  is: isNum,
  load: (column, index) => column.getFloat64(index * 8, true),
  store: (column, index, value) => column.setFloat64(index * 8, value, true),

  parse: parseNum,

  format(column, index, out, at): number {
    const value = column.getFloat64(index * 8, true);
    const end = writeNumber(out, at, value);
    return end === DECLINED ? writeAscii(out, at, numText(value)) : end;
  },
};

/** With `isStrict`, it also declines a number whose digits may not come back from its double. */
export function parseNum(
  text: Uint8Array,
  start: number,
  stop: number,
  column: DataView,
  index: number,
  { decimal, group }: Marks,
  isStrict = false,
): Parsed {
  // As plain integers these stay untagged in the loop below.
  const first = (start + (text[start] === MINUS ? 1 : 0)) | 0;
  const end = stop | 0;
  let value = 0;
  // The digits that come after the first 15.
  let rest = 0;
  let restDigits = 0;
  let point = end;
  let lastGroup = -1;
  let digits = end - first;
  for (let at = first; at < end; at++) {
    const byte = text[at] as number;
    if ((byte - ZERO) >>> 0 < 10) {
      // The first test is the quicker, and implies the second.
      if (at - first < 14 || value < 1e14) value = value * 10 + (byte - ZERO);
      else {
        rest = rest * 10 + (byte - ZERO);
        restDigits++;
      }
      continue;
    }
    if ((byte | 0x20) === E)
      return (
        lastGroup < 0 &&
        (point === end || decimal === POINT) &&
        parseScientific(readText(text, start, end), column, index, isStrict)
      );
    if (point < end) return false;
    if (byte === decimal) point = at;
    else if (
      byte === group &&
      (lastGroup < 0 ? at - first <= 3 && text[first] !== ZERO && at > first : at - lastGroup === 4)
    )
      lastGroup = at;
    else return false;
    digits--;
  }
  if (digits === 0 || (lastGroup >= 0 && point - lastGroup !== 4)) return false;
  if (digits > EXACT_DIGITS) {
    // A long amount has to read back the same, which the general reader looks into.
    if (lastGroup >= 0 || end - point <= EXACT_DECIMALS + 1 || text[end - 1] === ZERO) return false;
    value = readLong(value, rest, restDigits, end - point - 1, isStrict);
    if (value === DECLINED) return false;
  } else if (point < end) {
    // Both are exact, so one division rounds right.
    value /= POWERS_OF_TEN[end - point - 1] as number;
  }
  column.setFloat64(index * 8, first > start ? -value : value, true);
  if (digits > EXACT_DIGITS || lastGroup >= 0 || (text[first] === ZERO && point > first + 1)) return true;
  // Below a millionth, a number is written with an exponent.
  const isShortest =
    point === end ||
    (decimal === POINT && point > first && (text[end - 1] as number) > ZERO && value >= 1e-6);
  return isShortest ? VERBATIM : true;
}

function parseScientific(text: string, column: DataView, index: number, isStrict: boolean): boolean {
  const value = Number(text);
  column.setFloat64(index * 8, value, true);
  if (isStrict) return text.includes("e-") && text.replace("e-0", "e-") === value.toExponential();
  return text.length < 100 && Number.isFinite(value) && /\d$/.test(text);
}
