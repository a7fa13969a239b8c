// Writes a double as the same digits that `String` gives, several times as fast. Each function writes
// into `bytes` from `at` and returns the new end, or `DECLINED` for a number that it leaves to `String`.

/** What is returned in place of an end. */
export const DECLINED = -1;

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
/** Each power of ten that a double holds exactly. */
export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
const PAIRS = Uint16Array.from(
  { length: 100 },
  (_, pair) => ((ZERO + Math.floor(pair / 10)) << 8) | (ZERO + (pair % 10)),
);
const SPLITTER = 2 ** 27 + 1;
/** Far more than the rounding error of the sums below. A choice any closer than this is declined. */
const DOUBT = 1e-5;

const asDouble = new Float64Array(1);
const asWords = new Uint32Array(asDouble.buffer);

/** Writes any number of ordinary size. It needs room for 25 bytes. */
export function writeNumber(bytes: Uint8Array, at: number, value: number): number {
  const size = Math.abs(value);
  const isNegative = value < 0 || (value === 0 && 1 / value < 0);
  if (isNegative) bytes[at] = MINUS;
  const start = isNegative ? at + 1 : at;
  // No two decimals of 15 digits share a double, so one that reads back exactly is the shortest.
  const millionths = Math.floor(size * 1e6 + 0.5);
  if (size < 1e9 && millionths / 1e6 === size)
    return writeShort(bytes, start, size | 0, (millionths - (size | 0) * 1e6) | 0);
  return size >= 1e-5 && size < 1e15 ? writeLong(bytes, start, size) : DECLINED;
}

function writeShort(bytes: Uint8Array, at: number, whole: number, millionths: number): number {
  let width = 1;
  for (let next = 10; next <= whole; next = (next * 10) | 0) width++;
  writeDigits(bytes, at, whole, width);
  if (millionths === 0) return at + width;
  bytes[at + width] = POINT;
  writeDigits(bytes, at + width + 1, millionths, 6);
  return withoutZeros(bytes, at + width + 7);
}

/**
 * Scales the number to 17 digits before the point, exactly, as the sum of two doubles. The shortest
 * decimal is then the nearest multiple of 100, of 10 or of 1 that is within half a unit in its last place.
 */
function writeLong(bytes: Uint8Array, at: number, size: number): number {
  asDouble[0] = size;
  const top = asWords[1] as number;
  // Below a power of two the doubles are twice as dense, which this does not allow for.
  if ((top & 0xfffff) === 0 && asWords[0] === 0) return DECLINED;
  let exponent = (((top >>> 20) - 1023) * 1233) >> 12;
  if (size * (POWERS_OF_TEN[16 - exponent] as number) >= 1e17) exponent++;
  const scale = POWERS_OF_TEN[16 - exponent] as number;
  const high = size * scale;
  if (!(high > 1e16 + 1e3 && high < 1e17 - 1e3)) return DECLINED;
  asWords[0] = 0;
  asWords[1] = (top & 0x7ff00000) - (53 << 20);
  const reach = asDouble[0] * scale;

  let upper = Math.floor(high / 1e8) | 0;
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
  upper += carry;

  // The digits go one place to the right, and those before the point are then moved back.
  const first = exponent < 0 ? at + 1 - exponent : at + 1;
  writeDigits(bytes, first, upper, 9);
  writeDigits(bytes, first + 9, (lower - carry * 1e8) | 0, 8);
  for (let place = at; place < (exponent < 0 ? first : first + exponent); place++)
    bytes[place] = exponent < 0 ? ZERO : (bytes[place + 1] as number);
  bytes[exponent < 0 ? at + 1 : first + exponent] = POINT;
  const end = withoutZeros(bytes, first + 17);
  return bytes[end - 1] === POINT ? end - 1 : end;
}

/** What rounding took from `a * b` to leave `product`, by Dekker's splitting of each factor in halves. */
function productError(a: number, b: number, product: number): number {
  const aHigh = SPLITTER * a - (SPLITTER * a - a);
  const bHigh = SPLITTER * b - (SPLITTER * b - b);
  return aHigh * bHigh - product + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

/** Writes a whole number below a billion, with leading zeros up to a width. */
export function writeDigits(bytes: Uint8Array, at: number, value: number, width: number): void {
  let rest = value | 0;
  let place = (at + width) | 0;
  for (; place - at >= 2; place -= 2) {
    const higher = (rest / 100) | 0;
    writePair(bytes, place - 2, (rest - higher * 100) | 0);
    rest = higher;
  }
  if (place > at) bytes[at] = ZERO + rest;
}

/** Writes a whole number below a hundred as two digits. */
export function writePair(bytes: Uint8Array, at: number, value: number): void {
  const pair = PAIRS[value] as number;
  bytes[at] = pair >> 8;
  bytes[at + 1] = pair;
}

function withoutZeros(bytes: Uint8Array, end: number): number {
  let at = end;
  while (bytes[at - 1] === ZERO) at--;
  return at;
}
