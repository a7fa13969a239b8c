import { MOST_DIGITS } from "../../batch/types/decimal.js";
import { Decimal, EXACT_DIGITS } from "../../core/decimal.js";

/** The marks that a number is written with. */
export interface NumberForm {
  readonly decimal: string;
  /** Each character here may group the digits before the decimal mark. */
  readonly thousands: string;
}

const SPACES = " \u00a0\u202f\u2009";

/** `1,234.5` */
export const POINT_FORM: NumberForm = { decimal: ".", thousands: `,'’${SPACES}` };

/** `1.234,5` */
export const COMMA_FORM: NumberForm = { decimal: ",", thousands: `.'’${SPACES}` };

/** The form that a user's `decimal=` and `thousands=` describe. */
export function formOf(decimal: string | undefined, thousands: string | undefined): NumberForm {
  const usual = (decimal ?? (thousands === "." ? "," : ".")) === "," ? COMMA_FORM : POINT_FORM;
  if (thousands === undefined) return usual;
  return { decimal: usual.decimal, thousands: thousands === " " ? SPACES : thousands };
}

const LONGEST_NUMBER = 1200;
const NUMBER = /^([^.,e]*)(?:([.,])(\d*))?(?:e([+-]?\d+))?$/i;
// Groups of three, or the Indian twos before a last three.
const GROUPS = /^[1-9]\d{0,2}(?:_\d{3})+(?![\d_])|^[1-9]\d?(?:_\d{2})+_\d{3}(?![\d_])/;

/** A number's exact value: its digits, times ten to the exponent. */
export interface Digits {
  readonly negative: boolean;
  readonly digits: string;
  readonly exponent: number;
}

/** Reads a finite number written in `form`. `(12.5)` and `12.5-` are negative. */
export function parseDecimal(text: string, form: NumberForm): Digits | undefined {
  if (text.length > LONGEST_NUMBER || text.includes("_")) return undefined;
  const signed = /^(?:[-−]\s?(.*)|\((.*)\)|(.*)-|\+?(.*))$/s.exec(text) ?? [];
  let body = signed[1] ?? signed[2] ?? signed[3] ?? signed[4] ?? "";
  const mark = /^\d{1,3}(\D)\d/.exec(body)?.[1];
  if (mark !== undefined && form.thousands.includes(mark)) {
    const groups = GROUPS.exec(body.replaceAll(mark, "_"))?.[0];
    if (groups === undefined) return undefined;
    body = groups.replaceAll("_", "") + body.slice(groups.length);
  }
  const [, whole = "", decimal = form.decimal, fraction = "", power = "0"] = NUMBER.exec(body) ?? [];
  if (decimal !== form.decimal || !/^\d+$/.test(whole + fraction)) return undefined;
  return {
    negative: signed[4] === undefined,
    digits: whole + fraction,
    exponent: Math.max(-1e6, Math.min(1e6, Number(power))) - fraction.length,
  };
}

/** The nearest `num`, or nothing if the value is too large to hold. */
export function toNum({ negative, digits, exponent }: Digits): number | undefined {
  const value = Number(`${negative ? "-" : ""}${digits}e${exponent}`);
  return Number.isFinite(value) ? value : undefined;
}

/** Whether the `num` that a number was read as is that very number, or is written as it. One with more than `decimals` passes. */
export function readsBack(decimal: Digits, value: number, decimals: number): boolean {
  if (decimal.digits.length <= EXACT_DIGITS) return true;
  const own = shortest(decimal);
  if (own.digits.length <= EXACT_DIGITS || own.exponent < -decimals) return true;
  const size = Math.abs(value);
  return [String(size), size < 2 ** 53 ? size.toFixed(20) : String(BigInt(size))].some((text) => {
    const { digits, exponent } = shortest(parseDecimal(text, POINT_FORM) as Digits);
    return digits === own.digits && exponent === own.exponent;
  });
}

/** A number that is not too large for a `decimal` field, cut to so many places. */
export function toDecimal({ negative, digits, exponent }: Digits, places: number): Decimal {
  const kept = Math.max(0, digits.length + exponent + places);
  const units = BigInt(digits.slice(0, kept).padEnd(Math.min(kept, digits.length + 2 * MOST_DIGITS), "0"));
  return Decimal.fromUnits(negative ? -units : units, places);
}

/** How many digits a number needs before and after its point. */
export function digitCounts(number: Digits): { whole: number; fraction: number } {
  const { digits, exponent } = shortest(number);
  return digits === ""
    ? { whole: 0, fraction: -Infinity }
    : { whole: digits.length + exponent, fraction: -exponent };
}

function shortest({ negative, digits, exponent }: Digits): Digits {
  const kept = digits.replace(/0+$/, "");
  return { negative, digits: kept.replace(/^0+/, ""), exponent: exponent + digits.length - kept.length };
}

/** The whole part, exactly, and whether a fraction was left over. It may not fit in 64 bits. */
export function toWhole({ negative, digits, exponent }: Digits): { whole: bigint; cut: boolean } {
  const kept = Math.max(0, digits.length + exponent);
  // Twenty zeros already overflow an int, and more would only cost time.
  const whole = BigInt(digits.slice(0, kept) + "0".repeat(Math.max(0, Math.min(exponent, 20))));
  return { whole: negative ? -whole : whole, cut: /[1-9]/.test(digits.slice(kept)) };
}

/** Reads the spellings of NaN and the infinities. */
export function parseNonFinite(text: string): number | undefined {
  const match = /^([+-]?)(?:(nan)|inf|infinity)$/i.exec(text);
  if (match === null) return undefined;
  if (match[2] !== undefined) return NaN;
  return match[1] === "-" ? -Infinity : Infinity;
}

/** A number's text without its percent sign. */
export function withoutPercent(text: string): string {
  return text.replace(/\s?%(\)?)$/, "$1");
}
