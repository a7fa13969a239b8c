import { readText } from "../../core/bytes.js";
import { Decimal, EXACT_DIGITS, hasDigits, isDecimal } from "../../core/decimal.js";
import { storeWhole, WORD } from "./int.js";
import { NUM } from "./num.js";
import { POWERS_OF_TEN, writeAscii, writeNumber, writeWhole } from "./number-digits.js";
import type { FixedType } from "./type.js";

/** The most digits of a `decimal` field. */
export const MOST_DIGITS = 38;

/** A spreadsheet saves a number from this size on in scientific form, with its last digits lost. */
export const ROUNDED_FROM = 1e11;

const [MINUS, POINT, E] = [0x2d, 0x2e, 0x65];

/** A decimal number, held as a count of its last place's units. */
export function decimalType(precision: number, scale: number): FixedType<Decimal> {
  const isWide = precision > 18;
  const words = isWide ? 2 : 1;
  const [unit, quickLimit] = [
    POWERS_OF_TEN[scale] ?? NaN,
    POWERS_OF_TEN[Math.min(precision, EXACT_DIGITS)] as number,
  ];
  const is = (value: unknown): boolean => isDecimal(value) && hasDigits(value, precision, scale);

  /** The units, if they are few enough for a double, and otherwise NaN. */
  const fewUnits = (column: DataView, index: number): number => {
    const at = index * words * 8;
    const high = column.getInt32(at + 4, true);
    const isFew =
      (high + 2 ** 17) >>> 18 === 0 &&
      (!isWide ||
        (column.getInt32(at + 8, true) === high >> 31 && column.getInt32(at + 12, true) === high >> 31));
    return isFew ? high * WORD + column.getUint32(at, true) : NaN;
  };
  const load = (column: DataView, index: number): Decimal => {
    const few = fewUnits(column, index);
    if (few === few) return Decimal.fromUnits(few, scale);
    const top = column.getBigInt64((index + 1) * words * 8 - 8, true);
    return Decimal.fromUnits(isWide ? (top << 64n) | column.getBigUint64(index * 16, true) : top, scale);
  };
  const storeUnits = (column: DataView, index: number, units: number | bigint): void => {
    if (typeof units === "number") {
      storeWhole(column, index * words, units);
      if (isWide) storeWhole(column, index * 2 + 1, units < 0 ? -1 : 0);
    } else {
      column.setBigInt64(index * words * 8, units, true);
      if (isWide) column.setBigInt64(index * 16 + 8, units >> 64n, true);
    }
  };
  const store = (column: DataView, index: number, value: Decimal): void =>
    storeUnits(column, index, (value.places === scale ? value : value.round(scale)).units);

  return {
    kind: isWide ? "int128" : "int64",
    width: isWide ? 16 : 8,
    typeOf: "object",
    scale,
    is,
    load,
    store,
    isInRange: (column, index) => Math.abs(fewUnits(column, index)) < quickLimit || is(load(column, index)),

    parse(text, start, end, column, index, marks): boolean {
      // No two numbers of 15 digits share a double, so units that give the same double are the very number.
      if (end - start <= EXACT_DIGITS + 1 && NUM.parse(text, start, end, column, index * words, marks)) {
        const value = column.getFloat64(index * words * 8, true);
        const units = Math.floor(value * unit + 0.5);
        if (
          Math.abs(units) < quickLimit &&
          units / unit === value &&
          ((value !== 0 && Math.abs(value) < ROUNDED_FROM) || !hasExponent(text, start, end))
        ) {
          storeUnits(column, index, units);
          return true;
        }
      }
      const digits = end - start <= MOST_DIGITS + 3 ? readText(text, start, end) : "";
      const value = (marks.decimal === POINT ? /^-?\d+(?:\.\d+)?$/ : /^-?\d+$/).test(digits)
        ? Decimal.from(digits)
        : undefined;
      if (value === undefined || !is(value)) return false;
      store(column, index, value);
      return true;
    },

    format(column, index, out, at): number {
      const units = fewUnits(column, index);
      if (units !== units || scale > 8) return writeAscii(out, at, load(column, index).toString());
      const whole = Math.floor(Math.abs(units) / unit);
      out.setInt8(at, MINUS);
      const first = units < 0 ? at + 1 : at;
      const point = whole < 1e9 ? writeWhole(out, first, whole | 0) : writeDigits(out, first, whole);
      if (scale === 0) return point;
      // With a 1 before it, the fraction keeps its first zeros, and the point then takes that place.
      const end = writeWhole(out, point, (Math.abs(units) - whole * unit + unit) | 0);
      out.setInt8(point, POINT);
      return end;
    },
  };
}

function writeDigits(out: DataView, at: number, whole: number): number {
  const end = writeNumber(out, at, whole);
  return end < 0 ? writeAscii(out, at, String(whole)) : end;
}

/** In scientific form, a tiny number becomes 0 as a double, and a large one may have been rounded. */
export function hasExponent(text: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (((text[at] as number) | 0x20) === E) return true;
  return false;
}
