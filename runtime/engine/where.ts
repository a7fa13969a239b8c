// What compiled `where` expressions call. `null` is a missing value: it equals nothing, is neither
// less nor greater than anything, and makes any other result missing.
import { notAValue } from "../connect/errors.js";
import { midnight, type IsoDate, type IsoDateTime } from "../core/calendar.js";
import { Decimal, isDecimal, type Rounding } from "../core/decimal.js";
import { PlaypenError } from "../core/errors.js";

/** More than any field has, so that a quotient which one could hold is exact. */
const QUOTIENT_PLACES = 40;

/** A value of any number type. */
export type Numeric = number | bigint | Decimal;
type Ordered = Numeric | string;

function lift<Value, Result>(apply: (value: Value) => Result): (value: Value | null) => Result | null {
  return (value) => (value === null ? null : apply(value));
}

function lift2<Value, Result>(
  apply: (a: Value, b: Value) => Result,
): (a: Value | null, b: Value | null) => Result | null {
  return (a, b) => (a === null || b === null ? null : apply(a, b));
}

function toNumber(value: Numeric): number {
  return isDecimal(value) ? value.toNumber() : Number(value);
}

/** A pair as decimals, if one is and the other is finite. A `num` stands for the digits that it prints as. */
function decimals(a: unknown, b: unknown): [Decimal, Decimal] | undefined {
  if (!isDecimal(a) && !isDecimal(b)) return undefined;
  const [first, second] = [a, b].map((value) =>
    typeof value === "number"
      ? Number.isFinite(value) && Decimal.from(String(value))
      : Decimal.from(value as Decimal | bigint),
  );
  return first && second ? [first, second] : undefined;
}

/** Beside a decimal any finite number stays exact, and beside an `int` a whole one does. Any other pair is worked out in doubles. */
function arithmetic(
  inDoubles: (a: number, b: number) => number,
  exactly: (a: Decimal, b: Decimal) => Decimal | null,
): (a: Numeric | null, b: Numeric | null) => Numeric | null {
  const isWhole = (value: Numeric): value is number | bigint =>
    typeof value === "bigint" || Number.isInteger(value);
  return lift2((a: Numeric, b: Numeric) => {
    if (typeof a === "number" && typeof b === "number") return inDoubles(a, b);
    if (isWhole(a) && isWhole(b)) {
      const result = exactly(Decimal.fromUnits(a, 0), Decimal.fromUnits(b, 0));
      return result && BigInt(result.units);
    }
    const pair = decimals(a, b);
    return pair ? exactly(...pair) : inDoubles(toNumber(a), toNumber(b));
  });
}

function rounding(
  round: (value: number) => number,
  mode: Rounding,
): (value: Numeric | null) => Numeric | null {
  return lift((value: Numeric) =>
    typeof value === "number" ? round(value) : isDecimal(value) ? value.round(0, mode) : value,
  );
}

/** Below zero if `a` is less, zero if they are equal, above if it is more, and NaN if it is none of those. */
function order(a: Ordered | boolean | null, b: Ordered | boolean | null): number {
  if (a === null || b === null) return NaN;
  if (typeof a !== "object" && typeof b !== "object") return a < b ? -1 : a > b ? 1 : a >= b ? 0 : NaN;
  const pair = decimals(a, b);
  return pair ? pair[0].compare(pair[1]) : order(toNumber(a as Numeric), toNumber(b as Numeric));
}

/** A number that stands beside a decimal. */
export function decimal(text: string): Decimal {
  return Decimal.from(text);
}

/** Refuses a parameter that a field's `values` rule out, since the test would have the same answer for every row. */
export function requireValue(text: string, field: string, values: readonly string[]): void {
  if (!values.includes(text)) throw new PlaypenError(`in where, ${notAValue(text, field, values)}`);
}

export function eq(a: Ordered | boolean | null, b: Ordered | boolean | null): boolean {
  return typeof a === "string" ? a === b : order(a, b) === 0;
}

export function ne(a: Ordered | boolean | null, b: Ordered | boolean | null): boolean {
  return !eq(a, b);
}

export function lt(a: Ordered | null, b: Ordered | null): boolean {
  return order(a, b) < 0;
}

export function le(a: Ordered | null, b: Ordered | null): boolean {
  return order(a, b) <= 0;
}

export function gt(a: Ordered | null, b: Ordered | null): boolean {
  return lt(b, a);
}

export function ge(a: Ordered | null, b: Ordered | null): boolean {
  return le(b, a);
}

export function isNil(value: unknown): boolean {
  return value === null;
}

export function and(...values: Array<boolean | null>): boolean | null {
  return values.includes(false) ? false : values.includes(null) ? null : true;
}

export function or(...values: Array<boolean | null>): boolean | null {
  return values.includes(true) ? true : values.includes(null) ? null : false;
}

export const not = lift((value: boolean) => !value);

export const add = arithmetic(
  (a, b) => a + b,
  (a, b) => a.plus(b),
);
export const subtract = arithmetic(
  (a, b) => a - b,
  (a, b) => a.minus(b),
);
export const multiply = arithmetic(
  (a, b) => a * b,
  (a, b) => a.times(b),
);
export const remainder = arithmetic(
  (a, b) => a % b,
  (a, b) => (b.units === 0 ? null : a.minus(b.times(a.dividedBy(b, 0, "down")))),
);
export const divide = lift2((a: Numeric, b: Numeric) => {
  const pair = decimals(a, b);
  if (pair === undefined) return toNumber(a) / toNumber(b);
  return pair[1].units === 0 ? null : pair[0].dividedBy(pair[1], QUOTIENT_PLACES);
});
export const negate = lift((value: Numeric) => (isDecimal(value) ? value.negated() : -value));
export const abs = lift((value: Numeric) => (lt(value, 0) ? negate(value) : value));
export const floor = rounding(Math.floor, "floor");
export const ceil = rounding(Math.ceil, "ceiling");
/** Halves go away from zero, as in Go. */
export const round = rounding((value) => Math.sign(value) * Math.round(Math.abs(value)), "half-up");

export function min<Value extends Ordered>(...values: Array<Value | null>): Value | null {
  return values.reduce(lift2((a: Value, b: Value) => (Number.isNaN(b) || lt(b, a) ? b : a)));
}

export function max<Value extends Ordered>(...values: Array<Value | null>): Value | null {
  return values.reduce(lift2((a: Value, b: Value) => (Number.isNaN(b) || gt(b, a) ? b : a)));
}

export const concat = lift2((a: string, b: string) => a + b);
export const lower = lift((text: string) => text.toLowerCase());
export const upper = lift((text: string) => text.toUpperCase());
export const trim = lift((text: string) => text.trim());
export const contains = lift2((text: string, part: string) => text.includes(part));
export const hasPrefix = lift2((text: string, part: string) => text.startsWith(part));
export const hasSuffix = lift2((text: string, part: string) => text.endsWith(part));
/** The code points of text, or the elements of an array. */
export const len = lift(
  (value: string | readonly number[]) => (typeof value === "string" ? Array.from(value) : value).length,
);

export const year = lift((date: IsoDate | IsoDateTime) => Number(date.slice(0, 4)));
export const month = lift((date: IsoDate | IsoDateTime) => Number(date.slice(5, 7)));
export const day = lift((date: IsoDate | IsoDateTime) => Number(date.slice(8, 10)));
export const startOfDay = lift(midnight);
