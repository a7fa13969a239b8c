import { expected, ValueError } from "./errors.js";

/** What becomes of the digits that a result has no places for. `half-up` takes halves away from zero, and `down` cuts. */
export type Rounding = "half-up" | "half-even" | "down" | "floor" | "ceiling";

/** What can stand for a `Decimal` in arithmetic. A `number` cannot, since it may be inexact already. */
export type DecimalLike = Decimal | string | bigint;

/** A whole number. It is a `number` whenever that holds it exactly, which is several times quicker. */
type Units = number | bigint;

/** A double tells apart all numbers of so many digits, and holds every such integer. */
export const EXACT_DIGITS = 15;

const MOST_PLACES = 1000;
const TEXT = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
const TENS = Array.from({ length: 80 }, (_, power) => narrowed(10n ** BigInt(power)));

/** An exact decimal number. It never changes. Compare two with `equals` or `compare`. */
export class Decimal {
  /** Its digits as a whole number: 12.50 has 1250. */
  declare readonly units: number | bigint;
  /** How many of them stand after the point. */
  declare readonly places: number;

  private constructor(units: Units, places: number) {
    this.units = units;
    this.places = places;
  }

  /** The number that some text, such as `"-12.50"`, or a bigint stands for. */
  static from(value: DecimalLike): Decimal {
    if (value instanceof Decimal) return value;
    if (typeof value === "bigint") return new Decimal(narrowed(value), 0);
    if (typeof value !== "string") throw expected("a Decimal or its text (see Decimal.fromNumber)", value);
    const [, sign, whole = "", fraction = "", exponent = 0] = TEXT.exec(value) ?? [];
    const [digits, places] = [whole + fraction, fraction.length - Number(exponent)];
    if (digits === "" || Math.abs(places) > MOST_PLACES)
      throw expected('a decimal number such as "12.50"', value);
    const units = digits.length <= EXACT_DIGITS ? Number(sign + digits) + 0 : narrowed(BigInt(sign + digits));
    return places < 0 ? new Decimal(product(units, ten(-places)), 0) : new Decimal(units, places);
  }

  /** A number as it prints, rounded to so many places: 1.005 gives 1.01. */
  static fromNumber(value: number, places: number, mode: Rounding = "half-up"): Decimal {
    if (!Number.isFinite(value)) throw expected("a finite number", value);
    const scaled = value * Number(ten(checked(places)));
    const nearest = Math.floor(scaled + 0.5);
    // The product is so near the exact one that only a near tie could go the other way.
    if (mode === "half-up" && Math.abs(scaled - nearest) + Math.abs(scaled) * 2 ** -50 < 0.499)
      return new Decimal(nearest + 0, places);
    return Decimal.from(String(value)).round(places, mode);
  }

  /** The number with these digits: `fromUnits(1250n, 2)` is 12.50. */
  static fromUnits(units: number | bigint, places: number): Decimal {
    return new Decimal(
      Number.isSafeInteger(units) ? (units as number) + 0 : narrowed(BigInt(units)),
      checked(places),
    );
  }

  plus(other: DecimalLike): Decimal {
    return this.#add(Decimal.from(other), 1);
  }

  minus(other: DecimalLike): Decimal {
    return this.#add(Decimal.from(other), -1);
  }

  /** The exact product, which has the places of both. */
  times(other: DecimalLike): Decimal {
    const that = Decimal.from(other);
    return new Decimal(product(this.units, that.units), this.places + that.places);
  }

  dividedBy(other: DecimalLike, places: number, mode: Rounding = "half-up"): Decimal {
    const that = Decimal.from(other);
    if (that.units === 0) throw new ValueError(`cannot divide ${this.toString()} by zero`);
    const shift = checked(places) + that.places - this.places;
    const above = shift > 0 ? product(this.units, ten(shift)) : this.units;
    return new Decimal(
      quotient(above, shift < 0 ? product(that.units, ten(-shift)) : that.units, mode),
      places,
    );
  }

  /** The number with exactly so many places. */
  round(places: number, mode: Rounding = "half-up"): Decimal {
    if (checked(places) >= this.places) return new Decimal(this.#widened(places), places);
    return new Decimal(quotient(this.units, ten(this.places - places), mode), places);
  }

  negated(): Decimal {
    return new Decimal(product(this.units, -1), this.places);
  }

  abs(): Decimal {
    return this.units < 0 ? this.negated() : this;
  }

  /** -1 if it is less than the other, 0 if they are equal, and 1 if it is more. */
  compare(other: DecimalLike): -1 | 0 | 1 {
    const that = Decimal.from(other);
    const places = Math.max(this.places, that.places);
    return order(this.#widened(places), that.#widened(places));
  }

  /** Whether they are the same number, as 1.5 and 1.50 are. */
  equals(other: DecimalLike): boolean {
    return this.compare(other) === 0;
  }

  /** The nearest double. */
  toNumber(): number {
    const { units, places } = this;
    return typeof units === "number" && places <= EXACT_DIGITS
      ? units / (ten(places) as number)
      : Number(this.toString());
  }

  /** Its digits, with all its places and no exponent. */
  toString(): string {
    const { units, places } = this;
    const digits = String(units < 0 ? -units : units).padStart(places + 1, "0");
    return (
      (units < 0 ? "-" : "") +
      (places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`)
    );
  }

  toJSON(): string {
    return this.toString();
  }

  /** Throws, since `+` would join two as text and `<` would compare them as text. */
  valueOf(): never {
    throw new TypeError(
      `the Decimal ${this.toString()} cannot be used as a number; use plus, compare or toNumber`,
    );
  }

  get [Symbol.toStringTag](): string {
    return "Decimal";
  }

  /** How Node's `console.log` shows it. */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `Decimal(${this.toString()})`;
  }

  #add(that: Decimal, sign: number): Decimal {
    const places = Math.max(this.places, that.places);
    return new Decimal(sum(this.#widened(places), product(that.#widened(places), sign)), places);
  }

  #widened(places: number): Units {
    return places === this.places ? this.units : product(this.units, ten(places - this.places));
  }
}

/** Whether a value is a `Decimal`. */
export function isDecimal(value: unknown): value is Decimal {
  return value instanceof Decimal;
}

/** Whether a number has no more than `scale` places, not counting last zeros, and then no more than `precision` digits. */
export function hasDigits(value: Decimal, precision: number, scale: number): boolean {
  const { units, places } = value.places === scale ? value : atScale(value, scale);
  return (
    places === scale &&
    ((typeof units === "number" && precision > 15) || (units < 0 ? -units : units) < ten(precision))
  );
}

/** The same number with so many places, unless that would change it. */
export function atScale(value: Decimal, scale: number): Decimal {
  const cut = value.round(scale, "down");
  return value.places <= scale || cut.equals(value) ? cut : value;
}

function checked(places: number): number {
  if (Number.isInteger(places) && places >= 0 && places <= MOST_PLACES) return places;
  throw expected(`0 to ${MOST_PLACES} places`, places);
}

function narrowed(units: bigint): Units {
  const near = Number(units);
  return Number.isSafeInteger(near) ? near : units;
}

function ten(power: number): Units {
  return TENS[power] ?? 10n ** BigInt(power);
}

function order(a: Units, b: Units): -1 | 0 | 1 {
  return a < b ? -1 : a > b ? 1 : 0;
}

function sum(a: Units, b: Units): Units {
  const near = typeof a === "number" && typeof b === "number" ? a + b : Infinity;
  return Math.abs(near) < 2 ** 53 ? near : narrowed(BigInt(a) + BigInt(b));
}

function product(a: Units, b: Units): Units {
  // Adding zero turns -0 into 0.
  const near = typeof a === "number" && typeof b === "number" ? a * b + 0 : Infinity;
  return Math.abs(near) < 2 ** 53 ? near : narrowed(BigInt(a) * BigInt(b));
}

function quotient(a: Units, b: Units, mode: Rounding): Units {
  // Dividing two whole doubles never rounds up to the next whole number.
  const whole =
    typeof a === "number" && typeof b === "number" ? Math.trunc(a / b) + 0 : narrowed(BigInt(a) / BigInt(b));
  const rest = sum(a, product(product(whole, b), -1));
  const sign = a < 0 === b < 0 ? 1 : -1;
  const half = order(product(rest, rest < 0 ? -2 : 2), b < 0 ? -b : b);
  return goesOut(mode, half, sign, whole) && rest !== 0 ? sum(whole, sign) : whole;
}

/** Whether a quotient moves away from zero, given how its rest compares with a half. */
function goesOut(mode: Rounding, half: number, sign: number, whole: Units): boolean {
  if (mode === "half-up") return half >= 0;
  if (mode === "half-even") return half > 0 || (half === 0 && BigInt(whole) % 2n !== 0n);
  if (mode === "down" || mode === "floor" || mode === "ceiling")
    return mode === (sign < 0 ? "floor" : "ceiling");
  throw expected("half-up, half-even, down, floor or ceiling", mode);
}
