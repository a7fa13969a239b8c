// Most values are spelt just like an earlier one, and can teach a guess nothing new.
import { EXACT_DIGITS } from "../../../runtime/entries/basics.js";
import {
  BOOL,
  DATE,
  DATETIME,
  EXACT_DECIMALS,
  parseNum,
  PLAIN_MARKS,
} from "../../../runtime/entries/data.js";

const [SPACE, COMMA, MINUS, POINT, ZERO, OPEN, CLOSE] = [0x20, 0x2c, 0x2d, 0x2e, 0x30, 0x5b, 0x5d];
const [A_DATE, A_TIME, A_BOOL, A_MEASURE, A_LIST, FIRST_CODE, FIRST_MARKED] = [1, 2, 3, 4, 5, 128, 2 ** 28];
/** A key from here on says nothing of a date, such as `31.03.2025`, that happens to have it. */
export const FIRST_NUMBER = 8;
const MARKS = ",. '%()-";
/** JSON keeps a number with a longer whole part as its digits. */
const LONGEST_WHOLE = 11;
const scratch = new DataView(new ArrayBuffer(8));

/** A number with a point and no more characters than this may be a code, such as 1.10. */
export const LONGEST_CODE = 7;

/**
 * A key that is equal for two plain values which a guess would take in the same way, or 0 for any other value.
 * With `tellsCodes`, each number that may be a code has a key of its own.
 */
export function spellingOf(text: Uint8Array, start: number, end: number, tellsCodes: boolean): number {
  if (text[start] === OPEN) return isPlainList(text, start, end) ? A_LIST : 0;
  if ((text[start] as number) > ZERO + 9)
    return end - start > 1 && BOOL.parse(text, start, end, scratch, 0, PLAIN_MARKS) ? A_BOOL : 0;
  if (end - start >= 10 && text[start + 4] === MINUS) {
    if (end - start === 10) return DATE.parse(text, start, end, scratch, 0, PLAIN_MARKS) ? A_DATE : 0;
    return DATETIME.parse(text, start, end, scratch, 0, PLAIN_MARKS) ? A_TIME : 0;
  }
  if (end - start <= EXACT_DIGITS)
    return plainNumber(text, start, end, tellsCodes) || markedNumber(text, start, end);
  return isMeasure(text, start, end) ? A_MEASURE : markedNumber(text, start, end);
}

function plainNumber(text: Uint8Array, start: number, end: number, tellsCodes: boolean): number {
  const first = text[start] === MINUS ? start + 1 : start;
  let digits = 0;
  let point = end;
  let lastNonZero = -1;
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

/** For digits among marks, the key has each mark with the digits before it, and whether the first digit is a zero. */
function markedNumber(text: Uint8Array, start: number, end: number): number {
  let key = 1;
  let run = 0;
  let digits = 0;
  let marks = 0;
  for (let at = start; at < end; at++) {
    const byte = text[at] as number;
    if ((byte - ZERO) >>> 0 < 10) {
      if (digits++ === 0) key = key * 2 + (byte === ZERO ? 1 : 0);
      run++;
      continue;
    }
    const mark = MARKS.indexOf(String.fromCharCode(byte));
    if (mark < 0 || ++marks > 5) return 0;
    key = key * 128 + run * 8 + mark;
    run = 0;
  }
  // A plain number that has come this far is told apart by its very digits.
  const isPlainOne = marks - (text[start] === MINUS ? 1 : 0) <= (text[end - run - 1] === POINT ? 1 : 0);
  return isPlainOne || digits === 0 || digits > EXACT_DIGITS ? 0 : FIRST_MARKED + key * 16 + run;
}

/** Whether a long number has more decimals than an amount, and a double gives its digits back. */
function isMeasure(text: Uint8Array, start: number, end: number): boolean {
  if (plainEnd(text, start, end) !== end || text[end - 1] === ZERO) return false;
  let point = start;
  while (text[point] !== POINT) point++;
  if (end - point <= EXACT_DECIMALS + 1 || end - point > 100) return false;
  return parseNum(text, start, end, scratch, 0, PLAIN_MARKS, true) !== false;
}

function isPlainList(text: Uint8Array, start: number, end: number): boolean {
  let at = text[start + 1] === CLOSE ? start + 1 : plainEnd(text, start + 1, end);
  while (at > 0 && text[at] === COMMA) at = plainEnd(text, text[at + 1] === SPACE ? at + 2 : at + 1, end);
  return at === end - 1 && text[at] === CLOSE;
}

/** Where a number such as `-12.5` ends. It is -1 if there is none, or its whole part is long or has a leading zero. */
function plainEnd(text: Uint8Array, start: number, end: number): number {
  const digitsFrom = (from: number): number => {
    let at = from;
    while (at < end && ((text[at] as number) - ZERO) >>> 0 < 10) at++;
    return at;
  };
  const first = text[start] === MINUS ? start + 1 : start;
  const point = digitsFrom(first);
  if (point === first || point - first > (text[first] === ZERO ? 1 : LONGEST_WHOLE)) return -1;
  return text[point] !== POINT || digitsFrom(point + 1) === point + 1 ? point : digitsFrom(point + 1);
}
