import { ColumnMatcher } from "../../connect/columns.js";
import type { Query, SqlParam } from "../../connect/database/database.js";
import type { Piece } from "../../connect/format.js";
import type { TextOptions } from "../../connect/options.js";
import type { Cells } from "../../connect/values/cells.js";
import { plainValue } from "../../connect/values/field-reader.js";
import { readRecords } from "../../connect/values/records.js";
import { Exact, Time, Unusable, type Value } from "../../connect/values/source-value.js";
import { DAY_MS } from "../../core/calendar.js";
import { PlaypenError, quote } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import type { Bound, Client, Rows } from "./client.js";
import { decimalBytes, decimalText, moneyText, unitsOf } from "./decimal.js";
import { encodedType, isExact, tedious, type Metadata } from "./driver.js";

/** Streams a query's result as a table's rows. */
export async function* readRows(
  client: Client,
  query: Query,
  table: TableShape,
  options: TextOptions,
): AsyncGenerator<Piece> {
  const stream = client.stream(query.sql, query.params.map(boundOf));
  try {
    const first = (await stream.next()).value as Rows;
    const headers = first.columns.map(({ colName }) => colName);
    const placements = new ColumnMatcher(table, options.columns).require(headers, query.name);
    const decoders = first.columns.map(decoderOf);
    let seen = 0;
    const blockOf = ({ rows, bytes }: Rows): Cells => {
      const start = (seen += rows.length) - rows.length + 1;
      const value = (row: number, column: number): Value => {
        const cell = rows[row]?.[column] ?? null;
        return cell === null ? null : (decoders[column] as Decode)(cell as never);
      };
      return { size: rows.length, bytes, place: (row) => start + row, value };
    };
    async function* blocks(): AsyncGenerator<Cells> {
      yield blockOf(first);
      for await (const rows of stream) yield blockOf(rows);
    }
    const describe = (row: number, column?: number): string =>
      `${query.place(row)}${column === undefined ? "" : `, column ${quote(headers[column] ?? "")}`}`;
    yield* readRecords({ headers, placements, blocks: blocks(), describe }, table, options);
  } finally {
    await stream.return(undefined);
  }
}

/** SQL Server rounds text to the type of what it is compared with, so a number is bound as its literal would be. */
export function boundOf({ text, isQuoted }: SqlParam): Bound {
  const { NVarChar, Int, Float } = tedious.TYPES;
  // Digits with a leading zero are a code.
  if (isQuoted || /^0\d+$/.test(text) || !/^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i.test(text))
    return { type: NVarChar, value: text };
  if (/e/i.test(text) && Number.isFinite(Number(text))) return { type: Float, value: Number(text) };
  if (/^[+-]?\d+$/.test(text) && Math.abs(Number(text)) < 2 ** 31) return { type: Int, value: Number(text) };
  const scale = text.split(".")[1]?.length ?? 0;
  const units = scale > 38 ? undefined : unitsOf(text, scale);
  if (units === undefined)
    throw new PlaypenError(`a parameter of select= has over 38 digits: ${quote(text)}`);
  const precision = Math.max(scale, String(units).replace("-", "").length);
  const type = encodedType({ base: "decimal", kind: "decimal" });
  return { type, value: decimalBytes(units, precision), precision, scale };
}

/** Writes a column's values, other than missing ones, as text. */
export function valueText(column: Metadata): (value: unknown) => string {
  const decode = decoderOf(column);
  return (value) => String(plainValue(decode(value as never)));
}

type Decode = (value: never) => Value;

function decoderOf(column: Metadata): Decode {
  const { type, dataLength, scale = 0, collation } = column;
  const unusable =
    (what: string): Decode =>
    () =>
      new Unusable(`${what}; cast it in select=`);
  if (isExact(column)) {
    return (bytes: unknown) => {
      if (!(bytes instanceof Buffer))
        throw new PlaypenError("this version of tedious is not supported: it would round decimals");
      return new Exact(type.name.includes("Money") ? moneyText(bytes) : decimalText(bytes, scale));
    };
  }
  if (/Int/.test(type.name)) return (whole: number | string) => BigInt(whole);
  if (type.name === "Real" || (type.name === "FloatN" && dataLength === 4)) return shortestReal;
  if (type.name === "Date") return (date: Date) => new Time(date.getTime() / DAY_MS);
  if (/Time/.test(type.name)) return instantOf;
  if (type.name === "Variant") return unusable("a sql_variant");
  if (/Binary|Image|UDT/.test(type.name)) return unusable("binary data");
  if (/^(?:VarChar|Char|Text)$/.test(type.name) && collation?.codepage === undefined)
    return unusable("text in an unknown code page");
  return (value: Value) => value;
}

/** A `real` as it was written: 0.1, not 0.10000000149. A long whole number keeps all its digits. */
function shortestReal(value: number): number {
  for (let digits = 6; digits <= (Number.isInteger(value) ? 6 : 9); digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

/** Despite its name, `nanosecondsDelta` is in seconds. */
function instantOf(date: Date & { nanosecondsDelta?: number }): Time {
  const days = Math.floor(date.getTime() / DAY_MS);
  const ticks = Math.round((date.nanosecondsDelta ?? 0) * 1e7);
  return new Time(days, (date.getTime() - days * DAY_MS) * 1000 + Math.floor(ticks / 10), ticks % 10 !== 0);
}
