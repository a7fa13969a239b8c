import {
  dateFromDays,
  daysInBytes,
  daysOf,
  digitsOfDay,
  epochDays,
  isDate,
  isKnownDay,
  NO_DAY,
  pairInBytes,
  type IsoDate,
} from "../../core/calendar.js";
import { writePair, writeQuad } from "./number-digits.js";
import { VERBATIM, type FixedType, type Marks, type Parsed } from "./type.js";

const [DASH, SLASH] = [0x2d, 0x2f];

/** Whether the day at `at` is spelt as ISO has it, if it is one. */
export function isYearFirst(text: Uint8Array, at: number): boolean {
  return text[at + 4] === DASH;
}

/** Days from 1970-01-01 to the day in the ten bytes at `at`, or else `NO_DAY`. */
export function readDay(text: Uint8Array, at: number, marks: Marks): number {
  if (isYearFirst(text, at)) return daysInBytes(text, at);
  const { dayAt, dateMark } = marks;
  const mark = text[at + 2] as number;
  // A point lies between those two.
  const isMark = dateMark < 0 ? mark >= DASH && mark <= SLASH : mark === dateMark;
  if (dayAt < 0 || !isMark || text[at + 5] !== mark) return NO_DAY;
  const year = pairInBytes(text, at + 6) * 100 + pairInBytes(text, at + 8);
  return daysOf(year, pairInBytes(text, at + 3 - dayAt), pairInBytes(text, at + dayAt));
}

/** Writes the day that is `days` after 1970-01-01, in ten bytes. */
export function writeDay(out: DataView, at: number, days: number): number {
  const digits = digitsOfDay(days);
  const months = (digits / 100) | 0;
  const year = (months / 100) | 0;
  return writePair(
    out,
    writePair(out, writeQuad(out, at, year), DASH, months - year * 100),
    DASH,
    digits - months * 100,
  );
}

/** A day, held as its distance from 1970-01-01. */
export const DATE: FixedType<IsoDate> = {
  kind: "int32",
  width: 4,
  typeOf: "string",
  is: isDate,
  load: (column, index) => dateFromDays(column.getInt32(index * 4, true)) as IsoDate,
  store: (column, index, value) => column.setInt32(index * 4, epochDays(value), true),
  isInRange: (column, index) => isKnownDay(column.getInt32(index * 4, true)),

  parse(text, start, end, column, index, marks): Parsed {
    const days = end - start === 10 ? readDay(text, start, marks) : NO_DAY;
    column.setInt32(index * 4, days, true);
    return days !== NO_DAY && (!isYearFirst(text, start) || VERBATIM);
  },

  format: (column, index, out, at) => writeDay(out, at, column.getInt32(index * 4, true)),
};
