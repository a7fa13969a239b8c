const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
const MOST_DIGITS = 38;

/** A number in units of `10 ** -scale`, rounded half away from zero. Nothing if no decimal could hold it. */
export function unitsOf(text: string, scale: number): bigint | undefined {
  const [, sign, whole = "", fraction = "", exponent = "0"] = NUMBER.exec(text) ?? [];
  if (whole + fraction === "") return undefined;
  const digits = (whole + fraction).replace(/^0+/, "");
  const kept = digits.length + Number(exponent) - fraction.length + scale;
  if (digits === "" || kept < 0) return 0n;
  if (kept > MOST_DIGITS) return undefined;
  const units = BigInt(digits.slice(0, kept).padEnd(kept, "0")) + ((digits[kept] ?? "0") >= "5" ? 1n : 0n);
  return sign === "-" ? -units : units;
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
  return pointed(bytes[0] === 1 ? units : -units, scale);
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
  return pointed(bytes.length === 4 ? first : (first << 32n) + BigInt(bytes.readUInt32LE(4)), 4);
}

function pointed(units: bigint, scale: number): string {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  return `${units < 0n ? "-" : ""}${scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`}`;
}
