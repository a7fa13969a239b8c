import { attempt } from "../../connect/errors.js";
import { Decimal } from "../../core/decimal.js";

/** A number in units of `10 ** -scale`, rounded half away from zero. Nothing if it is none. */
export function unitsOf(text: string, scale: number): bigint | undefined {
  return attempt(() => BigInt(Decimal.from(text).round(scale).units));
}

/** A `decimal` on the wire: a sign, then the units with the lowest byte first. */
export function decimalBytes(units: bigint, precision: number): Buffer {
  const bytes = Buffer.alloc(precision <= 9 ? 5 : precision <= 19 ? 9 : precision <= 28 ? 13 : 17);
  bytes[0] = units < 0n ? 0 : 1;
  for (let at = 1, rest = units < 0n ? -units : units; rest > 0n; at += 4, rest >>= 32n)
    bytes.writeUInt32LE(Number(rest & 0xffff_ffffn), at);
  return bytes;
}

/** The digits of a `decimal` from the wire. */
export function decimalText(bytes: Buffer, scale: number): string {
  let units = 0n;
  for (let at = bytes.length - 4; at > 0; at -= 4) units = (units << 32n) | BigInt(bytes.readUInt32LE(at));
  return Decimal.fromUnits(bytes[0] === 1 ? units : -units, scale).toString();
}

/** A `money` on the wire, which has its high half first. */
export function moneyBytes(units: bigint): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeInt32LE(Number(units >> 32n));
  bytes.writeUInt32LE(Number(units & 0xffff_ffffn), 4);
  return bytes;
}

/** The digits of a `money` or `smallmoney` from the wire. */
export function moneyText(bytes: Buffer): string {
  const first = BigInt(bytes.readInt32LE());
  return Decimal.fromUnits(
    bytes.length === 4 ? first : (first << 32n) + BigInt(bytes.readUInt32LE(4)),
    4,
  ).toString();
}
