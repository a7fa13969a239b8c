// What compiled `where` expressions call. `null` is a missing value: it equals nothing, is neither
// less nor greater than anything, and makes any other result missing.
import { midnight, type IsoDate, type IsoDateTime } from "../core/calendar.js";

type Numeric = number | bigint;
type Ordered = Numeric | string;

function lift<Value, Result>(apply: (value: Value) => Result): (value: Value | null) => Result | null {
  return (value) => (value === null ? null : apply(value));
}

function lift2<Value, Result>(
  apply: (a: Value, b: Value) => Result,
): (a: Value | null, b: Value | null) => Result | null {
  return (a, b) => (a === null || b === null ? null : apply(a, b));
}

/** Whole numbers stay exact beside an `int`. Any other pair is worked out in doubles. */
function arithmetic(
  inDoubles: (a: number, b: number) => number,
  exactly: (a: bigint, b: bigint) => bigint | null,
): (a: Numeric | null, b: Numeric | null) => Numeric | null {
  const isWhole = (value: Numeric): boolean => typeof value === "bigint" || Number.isInteger(value);
  return lift2((a: Numeric, b: Numeric) => {
    if (typeof a === "number" && typeof b === "number") return inDoubles(a, b);
    return isWhole(a) && isWhole(b) ? exactly(BigInt(a), BigInt(b)) : inDoubles(Number(a), Number(b));
  });
}

function rounding(round: (value: number) => number): (value: Numeric | null) => Numeric | null {
  return lift((value: Numeric) => (typeof value === "bigint" ? value : round(value)));
}

export function eq(a: Ordered | boolean | null, b: Ordered | boolean | null): boolean {
  // oxlint-disable-next-line eqeqeq -- only == compares a bigint with a number, and it does so exactly
  return a !== null && a == b;
}

export function ne(a: Ordered | boolean | null, b: Ordered | boolean | null): boolean {
  return !eq(a, b);
}

export function lt(a: Ordered | null, b: Ordered | null): boolean {
  return a !== null && b !== null && a < b;
}

export function le(a: Ordered | null, b: Ordered | null): boolean {
  return a !== null && b !== null && a <= b;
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
  (a, b) => a + b,
);
export const subtract = arithmetic(
  (a, b) => a - b,
  (a, b) => a - b,
);
export const multiply = arithmetic(
  (a, b) => a * b,
  (a, b) => a * b,
);
export const remainder = arithmetic(
  (a, b) => a % b,
  (a, b) => (b === 0n ? null : a % b),
);
export const divide = lift2((a: Numeric, b: Numeric) => Number(a) / Number(b));
export const negate = lift((value: Numeric) => -value);
export const abs = lift((value: Numeric) => (value < 0 ? -value : value));
export const floor = rounding(Math.floor);
export const ceil = rounding(Math.ceil);
/** Halves go away from zero, as in Go. */
export const round = rounding((value) => Math.sign(value) * Math.round(Math.abs(value)));

export function min<Value extends Ordered>(...values: Array<Value | null>): Value | null {
  return values.reduce(lift2((a: Value, b: Value) => (Number.isNaN(b) || b < a ? b : a)));
}

export function max<Value extends Ordered>(...values: Array<Value | null>): Value | null {
  return values.reduce(lift2((a: Value, b: Value) => (Number.isNaN(b) || b > a ? b : a)));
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
