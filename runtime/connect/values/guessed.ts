// A field's reader takes more spellings than speak for its type, such as 007 for an int. A guessed type must not rest on those.
import { memoized } from "../../batch/compile.js";
import { DATE } from "../../batch/types/date.js";
import { DATETIME } from "../../batch/types/datetime.js";
import { hasExponent } from "../../batch/types/decimal.js";
import { NUM } from "../../batch/types/num.js";
import { LONGEST_TEXT, type FixedType, type ValueType } from "../../batch/types/type.js";
import { readText, viewOf } from "../../core/bytes.js";
import { EXACT_DIGITS } from "../../core/decimal.js";
import type { Typed } from "../../core/types.js";
import type { TextOptions } from "../options.js";
import { COMMA_FORM, parseDecimal, POINT_FORM, toNum, type Digits } from "./number-text.js";
import type { Value } from "./source-value.js";
import { isMissingText } from "./text-values.js";

/** These read as numbers, but their spelling is a part of them: 00731, +4420, 12E3. */
export const CODE = /^[-(]?0\d|^\+\d+$|^\d+e\d+$|^\d+\.$/i;
/** The spellings that speak for a `num`, and for a `bool`. */
export const NON_FINITE = /^(?:NaN|-?Infinity|-?inf|-?Inf)$/;
export const TRUTH = /^(?:true|false)$/i;

const [MINUS, ZERO] = [0x2d, 0x30];
const written = new Uint8Array(LONGEST_TEXT);
const writtenView = viewOf(written);

/** Whether a cell could be of no other type than the one guessed, if it can be read as that at all. */
export function bearsOut({ type }: Typed, cell: Value, { na }: TextOptions): boolean {
  if (typeof cell === "number") return type === "num" || (type === "int" && Number.isSafeInteger(cell));
  if (typeof cell === "boolean") return type === "bool";
  if (typeof cell !== "string" || cell !== cell.trim()) return cell === null;
  if (isMissingText(cell) || na?.includes(cell)) return true;
  if (type === "bool") return TRUTH.test(cell);
  if (type === "date") return !/^\d+$|^\d{8}|\d[:T]\d/i.test(cell);
  if (type === "datetime") return !/^\d+$/.test(cell);
  if (type !== "num" || CODE.test(cell) || cell.endsWith("-")) return false;
  const readings = [POINT_FORM, COMMA_FORM].flatMap((form) => parseDecimal(cell, form) ?? []);
  return readings.length === 0 ? NON_FINITE.test(cell) : readings.every(survivesAsNum);
}

/** A type whose quick reading takes only cells that plainly bear it out. */
export const plainOnly = memoized((type: ValueType): ValueType => {
  if (type.width === 0 || type === DATE || type === DATETIME) return type;
  const parse: FixedType["parse"] = (text, start, end, column, index, marks) => {
    const parsed = type.parse(text, start, end, column, index, marks);
    if (parsed !== true) return parsed;
    if (type !== NUM) return false;
    if (hasExponent(text, start, end)) {
      const shortest = NUM.load(column, index).toExponential();
      return shortest.includes("e-") && readText(text, start, end).replace("e-0", "e-") === shortest;
    }
    if (end - start > EXACT_DIGITS) return isShortest(text, start, end, column, index);
    const first = text[start] === MINUS ? start + 1 : start;
    const hasLeadingZero = text[first] === ZERO && first + 1 < end && isDigit(text[first + 1]);
    return !hasLeadingZero && isDigit(text[end - 1]);
  };
  return { ...type, parse };
});

function isDigit(byte = 0): boolean {
  return (byte - ZERO) >>> 0 < 10;
}

/** Whether text is just what the `num` at an index of a column is written as. */
export function isShortest(
  text: Uint8Array,
  start: number,
  end: number,
  column: DataView,
  index: number,
): boolean {
  if (NUM.format(column, index, writtenView, 0) !== end - start) return false;
  for (let at = start; at < end; at++) if (text[at] !== written[at - start]) return false;
  return true;
}

/** Whether the nearest double gives the number's own digits back. */
export function survivesAsNum(decimal: Digits): boolean {
  const value = toNum(decimal);
  const digits = decimal.digits.replace(/^0+/, "").replace(/0+$/, "");
  if (value === undefined || digits === "") return value !== undefined;
  if (value === 0 || digits.length > 100) return false;
  // Where the double lies half-way between two last digits, its shortest form has the even one.
  const size = Math.abs(value);
  return [size.toExponential(digits.length - 1), size.toExponential()].some((text) =>
    text.replace(".", "").startsWith(`${digits}e`),
  );
}
