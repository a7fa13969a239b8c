import { readText, viewOf } from "../../core/bytes.js";
import {
  epochDays,
  isDateTime,
  isKnownDay,
  microsOfDay,
  NO_DAY,
  pairInBytes,
  type IsoDateTime,
} from "../../core/calendar.js";
import { isYearFirst, readDay, writeDay } from "./date.js";
import { writePair, writeQuad } from "./number-digits.js";
import { LONGEST_TEXT, VERBATIM, type FixedType, type Parsed } from "./type.js";

const [SPACE, POINT, ZERO, COLON, T, Z] = [0x20, 0x2e, 0x30, 0x3a, 0x54, 0x5a];
const DAY_SECONDS = 86_400;

// A million is 15,625 times 64. With the low six bits set aside, every instant is exact in a double, so no bigint is made.
const ODD_PART = 15_625;
const HIGH_UNIT = 0x400_0000;

const spelling = /* @__PURE__ */ new Uint8Array(LONGEST_TEXT);
const spellingView = /* @__PURE__ */ viewOf(spelling);

/** An instant in UTC, held as microseconds from the start of 1970. */
export const DATETIME: FixedType<IsoDateTime> = {
  kind: "int64",
  width: 8,
  typeOf: "string",
  is: isDateTime,
  isInRange: (column, index) => isKnownDay(Math.floor(coarse(column, index) / (ODD_PART * DAY_SECONDS))),

  load(column, index): IsoDateTime {
    writeFull(column, index, spellingView, 0);
    return readText(spelling, 0, 27) as IsoDateTime;
  },

  store(column, index, value): void {
    storeInstant(column, index, epochDays(value), microsOfDay(value));
  },

  parse(text, start, end, column, index, marks): Parsed {
    const length = end - start - (text[end - 1] === Z ? 1 : 0);
    if (length < 19 || length === 20 || length > 26 || (length > 19 && text[start + 19] !== POINT))
      return false;
    const joint = text[start + 10];
    if ((joint !== T && joint !== SPACE) || text[start + 13] !== COLON || text[start + 16] !== COLON)
      return false;
    const days = readDay(text, start, marks);
    const hour = pairInBytes(text, start + 11);
    const minute = pairInBytes(text, start + 14);
    const second = pairInBytes(text, start + 17);
    if (days === NO_DAY || hour >>> 0 > 23 || minute >>> 0 > 59 || second >>> 0 > 59) return false;
    let micros = 0;
    for (let at = length > 19 ? 20 : 26; at < 26; at++) {
      const digit = at < length ? (text[start + at] as number) - ZERO : 0;
      if (digit >>> 0 > 9) return false;
      micros = micros * 10 + digit;
    }
    storeParts(column, index, days, hour * 3600 + minute * 60 + second, micros);
    const isIso = joint === T && end - start === length + 1 && isYearFirst(text, start);
    return isIso && length === lengthOf(micros) ? VERBATIM : true;
  },

  format(column, index, out, at): number {
    const end = at + lengthOf(writeFull(column, index, out, at));
    out.setInt8(end, Z);
    return end + 1;
  },
};

/** Up to its Z, an instant is written with no more digits of a second than it needs: none, three or six. */
function lengthOf(micros: number): number {
  return micros === 0 ? 19 : micros % 1000 === 0 ? 23 : 26;
}

/** The instant in units of 64 microseconds. */
function coarse(column: DataView, index: number): number {
  return column.getInt32(index * 8 + 4, true) * HIGH_UNIT + (column.getInt32(index * 8, true) >>> 6);
}

/** Stores the instant that is some microseconds into a day. */
export function storeInstant(column: DataView, index: number, days: number, micros: number): void {
  const second = Math.floor(micros / 1e6) | 0;
  storeParts(column, index, days, second, (micros - second * 1e6) | 0);
}

function storeParts(column: DataView, index: number, days: number, second: number, micros: number): void {
  const units = (days * DAY_SECONDS + second) * ODD_PART + (micros >> 6);
  const high = Math.floor(units / HIGH_UNIT);
  column.setInt32(index * 8, ((units - high * HIGH_UNIT) << 6) | (micros & 63), true);
  column.setInt32(index * 8 + 4, high, true);
}

/** Writes an instant with six digits of a second, and gives those as a number. */
function writeFull(column: DataView, index: number, out: DataView, at: number): number {
  const units = coarse(column, index);
  const days = Math.floor(units / (ODD_PART * DAY_SECONDS)) | 0;
  const rest = (units - days * (ODD_PART * DAY_SECONDS)) | 0;
  const second = (rest / ODD_PART) | 0;
  const micros = ((rest - second * ODD_PART) << 6) | (column.getInt32(index * 8, true) & 63);
  writePair(out, writeDay(out, at, days), T, (second / 3600) | 0);
  writePair(out, at + 13, COLON, ((second / 60) | 0) % 60);
  writePair(out, at + 16, COLON, second % 60);
  writePair(out, at + 19, POINT, (micros / 10_000) | 0);
  out.setInt8(writeQuad(out, at + 22, micros % 10_000), Z);
  return micros;
}
