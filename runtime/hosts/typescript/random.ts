// `hosts/python/draws.py` is the same in Python. Both use only arithmetic that every machine rounds alike.
import { hash } from "node:crypto";
import { Decimal, isDecimal } from "../../core/decimal.js";
import { show } from "../../core/errors.js";
import { MisuseError } from "../../engine/failure.js";

/** A part of a generator's key. */
export type RandomKey = string | number | bigint | boolean | Decimal | null;

/** A stream of random numbers, from xoshiro128** by Blackman and Vigna. */
export class Random {
  private spare: number | undefined;

  constructor(
    private a: number,
    private b: number,
    private c: number,
    private d: number,
  ) {}

  /** The next 32 bits. */
  bits(): number {
    const { a, b } = this;
    const fifth = Math.imul(b, 5);
    const [c, d] = [this.c ^ a, this.d ^ b];
    this.a = a ^ d;
    this.b = b ^ c;
    this.c = c ^ (b << 9);
    this.d = (d << 11) | (d >>> 21);
    return Math.imul((fifth << 7) | (fifth >>> 25), 9) >>> 0;
  }

  /** A number between 0 and 1, and never either. */
  uniform(): number {
    return ((this.bits() >>> 6) * 2 ** 26 + (this.bits() >>> 6) + 0.5) / 2 ** 52;
  }

  /** A standard normal number, by Marsaglia's polar method. */
  normal(): number {
    const { spare } = this;
    this.spare = undefined;
    if (spare !== undefined) return spare;
    for (;;) {
      const x = 2 * this.uniform() - 1;
      const y = 2 * this.uniform() - 1;
      const square = x * x + y * y;
      if (square >= 1) continue;
      const factor = Math.sqrt((-2 * logarithm(square)) / square);
      this.spare = y * factor;
      return x * factor;
    }
  }
}

/** The generator of a node and a key. Its state is the start of their SHA-256. */
export function randomFor(seed: number, node: string, key: readonly unknown[]): Random {
  const digest = hash("sha256", [seed, node.toLowerCase(), ...key].map(spelt).join(""), "buffer");
  return new Random(
    digest.readInt32LE(0),
    digest.readInt32LE(4),
    digest.readInt32LE(8),
    digest.readInt32LE(12),
  );
}

/** Equal numbers are one key whatever their type, but for a `num` with a fraction. */
function spelt(part: unknown): string {
  if (typeof part === "string") return `t${Buffer.byteLength(part)}:${part}`;
  if (part === null || typeof part === "boolean") return `${part};`;
  if (typeof part === "bigint" || Number.isInteger(part)) return `n${BigInt(part as number)};`;
  if (isDecimal(part))
    return `n${part.places === 0 ? part.toString() : part.toString().replace(/\.?0*$/, "")};`;
  if (typeof part !== "number")
    throw new MisuseError(
      `a key of random must be text, a number, a date, true, false or null, got ${show(part)}`,
    );
  return Number.isNaN(part) ? "nan;" : `f${Buffer.from(Float64Array.of(part).buffer).toString("hex")};`;
}

/** Of a number below 1. `Math.log` may differ from Python's in its last digit. */
function logarithm(value: number): number {
  let [scaled, doublings] = [value, 0];
  for (; scaled < Math.SQRT1_2; doublings++) scaled *= 2;
  const ratio = (scaled - 1) / (scaled + 1);
  let sum = 0;
  for (let odd = 23; odd > 0; odd -= 2) sum = sum * (ratio * ratio) + 1 / odd;
  return 2 * ratio * sum - doublings * Math.LN2;
}
