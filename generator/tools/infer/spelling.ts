// Most values are spelt just like an earlier one, and can teach a guess nothing new.
import { BOOL, DATE, DATETIME, PLAIN_MARKS } from "../../../runtime/entries/data.js";

const [MINUS, POINT, ZERO] = [0x2d, 0x2e, 0x30];
const [A_DATE, A_TIME, A_BOOL, FIRST_NUMBER, FIRST_CODE] = [1, 2, 3, 4, 128];
const scratch = new DataView(new ArrayBuffer(8));

/** A number of this many characters or fewer is exact in a `num`. */
export const EXACT_DIGITS = 15;
/** A number with a point and no more characters than this may be a code, such as 1.10. */
export const LONGEST_CODE = 7;

/**
 * A key that is equal for two plain values which a guess would take in the same way, or 0 for any other value.
 * With `tellsCodes`, each number that may be a code has a key of its own.
 */
export function spellingOf(text: Uint8Array, start: number, end: number, tellsCodes: boolean): number {
  if ((text[start] as number) > ZERO + 9)
    return end - start > 1 && BOOL.parse(text, start, end, scratch, 0, PLAIN_MARKS) ? A_BOOL : 0;
  if (end - start > EXACT_DIGITS)
    return DATETIME.parse(text, start, end, scratch, 0, PLAIN_MARKS) ? A_TIME : 0;
  if (end - start === 10 && text[start + 4] === MINUS)
    return DATE.parse(text, start, end, scratch, 0, PLAIN_MARKS) ? A_DATE : 0;
  const first = text[start] === MINUS ? start + 1 : start;
  let [digits, point, lastNonZero] = [0, end, -1];
  for (let at = first; at < end; at++) {
    const digit = (text[at] as number) - ZERO;
    if (digit >>> 0 < 10) digits = (digits * 10 + digit) | 0;
    else if (digit === POINT - ZERO && point === end) point = at;
    else return 0;
    if (digit > 0) lastNonZero = at;
  }
  if (point === first || point === end - 1 || (text[first] === ZERO && point > first + 1)) return 0;
  const sign = first - start;
  if (tellsCodes && point < end && end - start <= LONGEST_CODE)
    return FIRST_CODE + digits * 16 + (end - point) * 2 + sign;
  const whole = lastNonZero < 0 ? 0 : point - first <= 2 ? 2 : 4;
  const fraction = point === end ? 0 : (end - point === 4 ? 8 : 16) + (lastNonZero > point ? 32 : 0);
  return FIRST_NUMBER + sign + whole + fraction;
}
