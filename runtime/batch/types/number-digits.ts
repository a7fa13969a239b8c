// Writes a double as the same digits that `String` gives, several times as fast. Each function writes
// into `out` from `at` and returns the new end, or `DECLINED` for a number that it leaves to `String`. They write
// four bytes at a time, and so may spoil some past the end.

/** What is returned in place of an end. */
export const DECLINED = -1;

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
/** Each power of ten that a double holds exactly. */
export const POWERS_OF_TEN = /* @__PURE__ */ Float64Array.from({ length: 23 }, (_, power) =>
  Number(`1e${power}`),
);
const ZEROS = 0x30303030;
/** The four digits of each number below ten thousand, as they are written. */
const QUADS = /* @__PURE__ */ quads();
/** Half a unit in the last place of a double of ordinary size, by the low bits of its exponent. */
const HALF_UNITS = /* @__PURE__ */ Float64Array.from(
  { length: 128 },
  (_, bits) => 2 ** (((bits + 65) & 127) - 64 - 53),
);
const SPLITTER = 0x800_0001;
/** Far more than the rounding error of the sums below. A choice any closer than this is declined. */
const DOUBT = 1e-5;

const words = /* @__PURE__ */ new ArrayBuffer(8);
const asDouble = /* @__PURE__ */ new Float64Array(words);
const asWords = /* @__PURE__ */ new Uint32Array(words);

function quads(): Int32Array {
  const all = new Int32Array(10_000);
  for (let value = 0; value < 10_000; value++)
    all[value] =
      value === 0 ? ZEROS : ((all[(value / 10) | 0] as number) >>> 8) | ((ZERO + (value % 10)) << 24);
  return all;
}

/** Writes text that is known to be ASCII, and gives its end. */
export function writeAscii(out: DataView, at: number, text: string): number {
  for (let index = 0; index < text.length; index++) out.setInt8(at + index, text.charCodeAt(index));
  return at + text.length;
}

/** Writes any number of ordinary size. */
export function writeNumber(out: DataView, at: number, value: number): number {
  const size = Math.abs(value);
  asDouble[0] = value;
  const start = at + ((asWords[1] as number) >>> 31);
  out.setInt8(at, MINUS);
  // No two decimals of 15 digits share a double, so one that reads back exactly is the shortest.
  const scaled = Math.floor(size * 1e6 + 0.5);
  if (size >= 1e9 || scaled / 1e6 !== size)
    return size >= 1e-5 && size < 1e15 ? writeLong(out, start) : DECLINED;
  const point = writeWhole(out, start, size | 0);
  const millionths = (scaled - (size | 0) * 1e6) | 0;
  if (millionths === 0) return point;
  out.setInt8(point, POINT);
  return writeEight(out, point + 1, millionths * 100);
}

/** Writes a whole number below a billion. */
export function writeWhole(out: DataView, at: number, value: number): number {
  if (value >= 10_000) {
    const upper = (value / 10_000) | 0;
    return writeQuad(out, writeWhole(out, at, upper), value - upper * 10_000);
  }
  const digits = QUADS[value] as number;
  const nonZero = (digits ^ ZEROS) | 0x01000000;
  const leading = (31 - Math.clz32(nonZero & -nonZero)) >> 3;
  out.setInt32(at, digits >>> (leading << 3), true);
  return at + 4 - leading;
}

/** Writes a whole number below ten thousand as four digits. */
export function writeQuad(out: DataView, at: number, value: number): number {
  out.setInt32(at, QUADS[value] as number, true);
  return at + 4;
}

/** Writes a mark, and a whole number below a hundred as two digits. */
export function writePair(out: DataView, at: number, mark: number, value: number): number {
  out.setInt32(at, (((QUADS[value] as number) >>> 16) << 8) | mark, true);
  return at + 3;
}

/** Writes four digits, and gives their end without the last zeros. */
function writeTrimmed(out: DataView, at: number, value: number): number {
  return writeQuad(out, at, value) - (Math.clz32((QUADS[value] as number) ^ ZEROS) >> 3);
}

/** The same for eight digits. */
function writeEight(out: DataView, at: number, value: number): number {
  const upper = (value / 10_000) | 0;
  const lower = (value - upper * 10_000) | 0;
  const early = writeTrimmed(out, at, upper);
  const late = writeTrimmed(out, at + 4, lower);
  return lower === 0 ? early : late;
}

/**
 * Scales the number in `asDouble` to 17 digits before the point, exactly, as the sum of two doubles. The shortest
 * decimal is then the nearest multiple of 100, of 10 or of 1 that is within half a unit in its last place.
 */
function writeLong(out: DataView, at: number): number {
  const size = Math.abs(asDouble[0] as number);
  const top = (asWords[1] as number) & 0x7fffffff;
  // Below a power of two the doubles are twice as dense, which this does not allow for.
  if (((top & 0xfffff) | (asWords[0] as number)) === 0) return DECLINED;
  let exponent = (((top >>> 20) - 1023) * 1233) >> 12;
  if (size * (POWERS_OF_TEN[16 - exponent] as number) >= 1e17) exponent++;
  const scale = POWERS_OF_TEN[16 - exponent] as number;
  const high = size * scale;
  if (!(high > 1e16 + 1e3 && high < 1e17 - 1e3)) return DECLINED;
  const reach = (HALF_UNITS[(top >>> 20) & 127] as number) * scale;

  let upper = Math.floor(high * 1e-8) | 0;
  const rest = high - upper * 1e8 + productError(size, scale, high);
  let lower = Math.floor(rest * 0.01 + 0.5) * 100;
  if (Math.abs(Math.abs(lower - rest) - reach) < DOUBT) return DECLINED;
  if (Math.abs(lower - rest) > reach) {
    lower = Math.floor(rest * 0.1 + 0.5) * 10;
    const miss = Math.abs(lower - rest);
    if (Math.abs(miss - reach) < DOUBT || miss > 5 - DOUBT) return DECLINED;
    if (miss > reach) lower = Math.floor(rest + 0.5);
    if (miss > reach && Math.abs(lower - rest) > 0.5 - DOUBT) return DECLINED;
  }
  const carry = lower < 0 ? -1 : lower >= 1e8 ? 1 : 0;
  upper = (upper + carry) | 0;
  lower = (lower - carry * 1e8) | 0;

  // The digits go one place to the right, and those before the point are then moved back.
  const first = exponent < 0 ? at + 1 - exponent : at + 1;
  const point = exponent < 0 ? at + 1 : first + exponent;
  const lead = (upper / 1e8) | 0;
  out.setInt32(at, ZEROS, true);
  out.setInt32(at + 4, ZEROS, true);
  out.setInt8(first, ZERO + lead);
  const early = writeEight(out, first + 1, (upper - lead * 1e8) | 0);
  const late = writeEight(out, first + 9, lower);
  for (let place = first; place <= point; place++) out.setInt8(place - 1, out.getInt8(place));
  out.setInt8(point, POINT);
  const end = lower === 0 ? early : late;
  return end > point + 1 ? end : point;
}

/**
 * The nearest double to the digits of `upper` and then those of `lower`, with `places` after the point. It is worked
 * out as the sum of two doubles. With `isStrict`, it must give the same digits when it is rounded to those places.
 */
export function readLong(
  upper: number,
  lower: number,
  lowerDigits: number,
  places: number,
  isStrict: boolean,
): number {
  if (places >= POWERS_OF_TEN.length || lowerDigits > 6) return DECLINED;
  const unit = POWERS_OF_TEN[lowerDigits] as number;
  const scale = POWERS_OF_TEN[places] as number;
  const high = upper * unit;
  const guess = high / scale;
  const back = guess * scale;
  const step =
    (high - back - productError(guess, scale, back) + productError(upper, unit, high) + lower) / scale;
  if (isStrict && Math.abs(guess + step - guess - step) * scale > 0.5 - DOUBT) return DECLINED;
  const doubt = guess * 2 ** -70;
  return guess + (step - doubt) === guess + (step + doubt) && guess < 2 ** 52 ? guess + step : DECLINED;
}

/** What rounding took from `a * b` to leave `product`, by Dekker's splitting of each factor in halves. */
function productError(a: number, b: number, product: number): number {
  const aHigh = SPLITTER * a - (SPLITTER * a - a);
  const bHigh = SPLITTER * b - (SPLITTER * b - b);
  return aHigh * bHigh - product + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}
