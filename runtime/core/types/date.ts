import {
  dateFromDays,
  daysInBytes,
  digitsOfDay,
  epochDays,
  isDate,
  isKnownDay,
  NO_DAY,
  type IsoDate,
} from "../calendar.js";
import { writePair } from "./number-digits.js";
import type { FixedType } from "./type.js";

const DASH = 0x2d;

/** Writes the day that is `days` after 1970-01-01, in ten bytes. */
export function writeDay(out: Uint8Array, at: number, days: number): void {
  const digits = digitsOfDay(days);
  const year = (digits / 10_000) | 0;
  const month = ((digits - year * 10_000) / 100) | 0;
  writePair(out, at, (year / 100) | 0);
  writePair(out, at + 2, year % 100);
  writePair(out, at + 5, month);
  writePair(out, at + 8, digits - year * 10_000 - month * 100);
  out[at + 4] = out[at + 7] = DASH;
}

/** A day, held as its distance from 1970-01-01. */
export const DATE: FixedType<IsoDate> = {
  kind: "int32",
  width: 4,
  wanted: "a date as YYYY-MM-DD (see isoDate)",
  typeOf: "string",
  wireType: 2,
  is: isDate,
  load: (column, index) => dateFromDays(column.getInt32(index * 4, true)) as IsoDate,
  store: (column, index, value) => column.setInt32(index * 4, epochDays(value), true),
  isInRange: (column, index) => isKnownDay(column.getInt32(index * 4, true)),

  parse(text, start, end, column, index): boolean {
    const days = end - start === 10 ? daysInBytes(text, start) : NO_DAY;
    column.setInt32(index * 4, days, true);
    return days !== NO_DAY;
  },

  format(column, index, out, at): number {
    writeDay(out, at, column.getInt32(index * 4, true));
    return at + 10;
  },
};
