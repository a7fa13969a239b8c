// A field's reader takes more spellings than speak for its type, such as 007 for an int. A guessed type must not rest on those.
import { memoized } from "../../batch/compile.js";
import { DATE } from "../../batch/types/date.js";
import { DATETIME } from "../../batch/types/datetime.js";
import { NUM, parseNum } from "../../batch/types/num.js";
import type { FixedType, ValueType } from "../../batch/types/type.js";
import type { Typed } from "../../core/types.js";
import type { TextOptions } from "../options.js";
import { isMissingText } from "./missing-text.js";
import { COMMA_FORM, parseDecimal, POINT_FORM, toNum, type Digits } from "./number-text.js";
import type { Value } from "./source-value.js";

/** These read as numbers, but their spelling is a part of them: 00731, +4420, 12E3. */
export const CODE = /^[-(]?0\d|^\+\d+$|^\d+e\d+$|^\d+\.$/i;
/** The spellings that speak for a `num`, and for a `bool`. */
export const NON_FINITE = /^(?:NaN|-?Infinity|-?inf|-?Inf)$/;
export const TRUTH = /^(?:true|false)$/i;

const [MINUS, ZERO] = [0x2d, 0x30];

/** Whether a cell could be of no other type than the one guessed, if it can be read as that at all. `isText` says that its source has nothing but text. */
export function bearsOut({ type }: Typed, cell: Value, { na }: TextOptions, isText = false): boolean {
  if (typeof cell === "number") return type === "num" || (type === "int" && Number.isSafeInteger(cell));
  if (typeof cell === "boolean") return type === "bool";
  if (typeof cell !== "string" || cell !== cell.trim()) return cell === null;
  if (isMissingText(cell, na)) return true;
  if (type === "bool") return isText && TRUTH.test(cell);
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
    const parsed =
      type === NUM
        ? parseNum(text, start, end, column, index, marks, true)
        : type.parse(text, start, end, column, index, marks);
    if (parsed !== true) return parsed;
    if (type !== NUM) return false;
    const first = text[start] === MINUS ? start + 1 : start;
    const hasLeadingZero = text[first] === ZERO && first + 1 < end && isDigit(text[first + 1]);
    return !hasLeadingZero && isDigit(text[end - 1]);
  };
  return { ...type, parse };
});

function isDigit(byte = 0): boolean {
  return (byte - ZERO) >>> 0 < 10;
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
