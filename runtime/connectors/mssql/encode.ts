import { epochDays, microsOfDay, type IsoDateTime } from "../../core/calendar.js";
import { grouped, PlaypenError, quote, show, ValueError } from "../../core/errors.js";
import type { MsColumn } from "./columns.js";
import { decimalBytes, moneyBytes, unitsOf } from "./decimal.js";
import { iconv } from "./driver.js";

/** Gives the bytes of a value that has passed `fitOf`, or throws why SQL Server cannot hold it. */
export type Encode = (value: never) => Buffer;

/** A row's values as the wire has them. */
export type WireRow = Array<Buffer | null>;

const DAYS_FROM_YEAR_1 = 719_162;
const DAYS_FROM_1900 = 25_567;
const LEAST = { double: 2 ** -1022, real: 2 ** -126 };
const GUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** A column's encoder. The driver's own round decimals, drop digits of times and turn text into `?`. */
export function encoderOf(column: MsColumn, truncate: boolean): Encode {
  const { base, kind, size = 64 } = column;
  const unwritable = (why: string): PlaypenError =>
    new PlaypenError(`the column ${quote(column.name)} cannot be written: ${why}`);
  if (column.isComputed) throw unwritable("it is computed");
  if (kind === "text" && !base.startsWith("n") && column.collation?.codepage === undefined)
    throw unwritable(`the code page of ${column.collationName} is not known`);

  if (kind === "text") return textEncoder(column, truncate);
  if (kind === "decimal") return decimalEncoder(column);
  if (kind === "date" || kind === "time" || kind === "timestamp") return timeEncoder(column, truncate);
  if (kind === "bool") return (value: boolean) => Buffer.of(Number(value));
  if (kind === "integer") return (value: number | bigint) => wholeBytes(BigInt(value), Math.abs(size) / 8);
  if (kind === "double" || kind === "real") {
    return (value: number | bigint) => {
      let number = Number(value);
      if (!Number.isFinite(number)) refuse(column, value);
      if (number !== 0 && Math.abs(number) < LEAST[kind]) {
        if (!truncate) refuseCut(column, "would round", value);
        number = 0;
      }
      const bytes = Buffer.allocUnsafe(kind === "real" ? 4 : 8);
      if (kind === "real") bytes.writeFloatLE(number);
      else bytes.writeDoubleLE(number);
      return bytes;
    };
  }
  if (base !== "uniqueidentifier") throw unwritable(`the type ${column.type} is not supported`);
  return (text: string) => {
    if (!GUID.test(text)) refuse(column, text);
    const bytes = Buffer.from(text.replaceAll("-", ""), "hex");
    bytes.subarray(0, 4).swap32();
    bytes.subarray(4, 8).swap16();
    return bytes;
  };
}

function decimalEncoder(column: MsColumn): Encode {
  const { base, size = 38, scale = 0 } = column;
  const limit = base === "money" ? 2n ** 63n : base === "smallmoney" ? 2n ** 31n : 10n ** BigInt(size);
  const least = base.endsWith("money") ? -limit : 1n - limit;
  return (value: number | bigint | string) => {
    const units = unitsOf(String(value), scale);
    if (units === undefined || units < least || units >= limit) refuse(column, value);
    if (base === "smallmoney") return wholeBytes(units, 4);
    return base === "money" ? moneyBytes(units) : decimalBytes(units, size);
  };
}

function textEncoder(column: MsColumn, truncate: boolean): Encode {
  const { size = Infinity, base, collation } = column;
  const codePage = base.startsWith("n") ? undefined : collation?.codepage;
  const [width, unit] = codePage === undefined ? [2, "UTF-16 units"] : [1, "bytes"];
  const encode = (text: string): Buffer =>
    codePage === undefined ? Buffer.from(text, "utf16le") : iconv.encode(text, codePage);
  return (text: string) => {
    const bytes = encode(text);
    // A single-byte code page writes U+FFFD as one of the bytes that it does not define.
    const isHeld =
      codePage === undefined ||
      (iconv.decode(bytes, codePage, { stripBOM: false }) === text &&
        (codePage === "utf-8" || !text.includes("\ufffd")));
    if (!isHeld) refuse(column, text, `: its code page, ${codePage}, lacks some of the characters`);
    if (bytes.length <= size * width) return bytes;
    if (!truncate) refuseCut(column, `would cut the ${grouped(bytes.length / width)} ${unit} of`, text);
    let length = 0;
    for (const character of text) {
      const next = length + encode(character).length;
      if (next > size * width) break;
      length = next;
    }
    return bytes.subarray(0, length);
  };
}

function timeEncoder(column: MsColumn, truncate: boolean): Encode {
  const { base, scale = 0 } = column;
  const clockBytes = scale <= 2 ? 3 : scale <= 4 ? 4 : 5;
  return (value: IsoDateTime) => {
    const [day, days] = [value.slice(0, 10), epochDays(value)];
    const micros = value === day ? 0 : microsOfDay(value);
    if (base === "date") return packed([days + DAYS_FROM_YEAR_1, 3]);
    if (base === "smalldatetime") {
      if (day < "1900-01-01" || day > "2079-06-06")
        refuse(column, value, ": it holds 1900-01-01 to 2079-06-06");
      if (micros % 60e6 !== 0 && !truncate) refuseCut(column, "would drop the seconds of", value);
      return packed([days + DAYS_FROM_1900, 2], [Math.floor(micros / 60e6), 2]);
    }
    if (base === "datetime") {
      if (day < "1753-01-01") refuse(column, value, ": it starts at 1753-01-01");
      // It counts in 1/300 s, and shows that to the nearest millisecond: .000, .003, .007.
      const nearest = Math.round((micros * 3) / 10_000);
      const isKept = Math.round((nearest * 10) / 3) * 1000 === micros;
      if (!isKept && !truncate) refuseCut(column, "counts in 1/300 s, and would round", value);
      const ticks = isKept ? nearest : Math.floor((micros * 3) / 10_000);
      return packed([(days + DAYS_FROM_1900) >>> 0, 4], [ticks, 4]);
    }
    const clock = [Math.floor((micros * 10) / 10 ** (7 - scale)), clockBytes] as const;
    if (base === "time") return packed(clock);
    const date = [days + DAYS_FROM_YEAR_1, 3] as const;
    return base === "datetime2" ? packed(clock, date) : packed(clock, date, [0, 2]);
  };
}

function packed(...parts: ReadonlyArray<readonly [value: number, length: number]>): Buffer {
  const bytes = Buffer.allocUnsafe(parts.reduce((sum, [, length]) => sum + length, 0));
  parts.reduce((at, [value, length]) => bytes.writeUIntLE(value, at, length), 0);
  return bytes;
}

function wholeBytes(value: bigint, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigInt64LE(value);
  return length === 8 ? bytes : bytes.subarray(0, length);
}

function refuse({ type }: MsColumn, value: unknown, why = ""): never {
  throw new ValueError(`${type} cannot hold ${typeof value === "bigint" ? value : show(value)}${why}`);
}

function refuseCut({ type }: MsColumn, how: string, value: unknown): never {
  throw new ValueError(`${type} ${how} ${show(value)}; the truncate flag allows that`);
}
