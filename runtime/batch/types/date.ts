import {
  dateFromDays,
  daysInBytes,
  digitsOfDay,
  epochDays,
  isDate,
  isKnownDay,
  NO_DAY,
  type IsoDate,
} from "../../core/calendar.js";
import { writePair, writeQuad } from "./number-digits.js";
import { VERBATIM, type FixedType, type Parsed } from "./type.js";

const DASH = 0x2d;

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

  parse(text, start, end, column, index): Parsed {
    const days = end - start === 10 ? daysInBytes(text, start) : NO_DAY;
    column.setInt32(index * 4, days, true);
    return days !== NO_DAY && VERBATIM;
  },

  format: (column, index, out, at) => writeDay(out, at, column.getInt32(index * 4, true)),
};
