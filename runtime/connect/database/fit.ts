import { dayOf, midnight, type IsoDateTime } from "../../core/calendar.js";
import { Decimal } from "../../core/decimal.js";
import { count, PlaypenError, quote, show, ValueError } from "../../core/errors.js";
import type { Field } from "../../core/table.js";
import { isInt, typeName, type FieldType } from "../../core/types.js";
import { digitCounts, parseDecimal, POINT_FORM } from "../values/number-text.js";
import type { DbColumn } from "./database.js";

/** Passes a value on, cut if that is allowed, or throws why the column cannot hold it. */
export type Fit = (value: never) => unknown;

type Kind = DbColumn["kind"];

/** The columns that each type can be written to. Text may also go to a type of the database's own, such as a UUID. */
const TARGETS: Readonly<Record<FieldType, readonly Kind[]>> = {
  num: ["double", "real", "decimal", "integer"],
  int: ["integer", "decimal", "double", "real"],
  decimal: ["decimal", "double", "real", "integer"],
  char: ["text", "decimal", "other"],
  bool: ["bool"],
  date: ["date", "timestamp"],
  datetime: ["timestamp", "date", "time"],
  array: ["array"],
};

/**
 * Databases round and cut what does not fit a column, and say nothing. This gives the check that stops
 * them, or nothing if the column holds every value of the field.
 */
export function fitOf(field: Field, column: DbColumn, truncate: boolean): Fit | undefined {
  const { kind, size, scale, element } = column;
  if (element !== undefined && /^(?:array|char)$/.test(field.type))
    return elementsFit(field, { ...column, ...element, element: undefined }, truncate);
  if (!TARGETS[field.type].includes(kind) || (kind === "integer" && field.scale)) {
    throw new PlaypenError(
      `the ${typeName(field)} field ${field.name} cannot be written to the column ${quote(column.name)}, which is ${column.type}`,
    );
  }
  const refuse = (value: unknown, why = "cannot hold", remedy = ""): never => {
    throw new ValueError(`${column.type} ${why} ${typeof value === "bigint" ? value : show(value)}${remedy}`);
  };
  const cut = <Value>(value: unknown, shortened: Value, why = "would round"): Value =>
    truncate ? shortened : refuse(value, why, "; the truncate flag allows that");

  if (field.type === "decimal") {
    const { precision = 0, scale: places = 0 } = field;
    if (
      kind === "decimal" &&
      (scale ?? places) >= places &&
      (size ?? Infinity) - (scale ?? 0) >= precision - places
    )
      return undefined;
    const fit = fitOf(
      { name: field.name, type: kind === "decimal" ? "char" : kind === "integer" ? "int" : "num" },
      column,
      truncate,
    );
    return (value: Decimal) => {
      const near =
        kind === "decimal" ? value.toString() : kind === "integer" ? BigInt(value.units) : value.toNumber();
      if (typeof near === "number" && !value.equals(String(near))) cut(value, value);
      if (typeof near === "bigint" && size === 64 && !isInt(near)) refuse(value);
      fit?.(near as never);
      return value;
    };
  }
  if (kind === "text" && size !== undefined) {
    return (text: string) => {
      const characters = text.length <= size ? undefined : Array.from(text);
      if (characters === undefined || characters.length <= size) return text;
      return cut(
        text,
        characters.slice(0, size).join(""),
        `would cut the ${count(characters.length, "character")} of`,
      );
    };
  }
  if (kind === "integer" && !(field.type === "int" && size === 64)) {
    const bits = size ?? 64;
    return (value: number | bigint) => {
      if (typeof value === "number" && !Number.isFinite(value)) return refuse(value);
      const whole =
        typeof value === "bigint" || Number.isInteger(value) ? value : cut(value, Math.trunc(value));
      const exact = BigInt(whole);
      const fits = (bits < 0 ? BigInt.asUintN(-bits, exact) : BigInt.asIntN(bits, exact)) === exact;
      return fits && (typeof whole === "bigint" || Number.isSafeInteger(whole))
        ? typeof whole === "number"
          ? whole + 0
          : whole
        : refuse(value);
    };
  }
  if (kind === "real" || (kind === "double" && field.type === "int")) {
    return (value: number | bigint) => {
      const stored = kind === "real" ? Math.fround(Number(value)) : Number(value);
      if (!Number.isFinite(Number(value))) return value;
      if (!Number.isFinite(stored)) return refuse(value);
      // A real gives back any number of six digits as it was written.
      const isKept =
        typeof value === "bigint"
          ? BigInt(stored) === value
          : stored === value || Number(stored.toPrecision(6)) === value;
      return isKept ? value : cut(value, value);
    };
  }
  if (kind === "decimal") {
    return (value: number | bigint | string) => {
      if (typeof value === "number" && !Number.isFinite(value)) return value;
      const decimal = parseDecimal(String(value), { ...POINT_FORM, thousands: "" });
      if (decimal === undefined || !/^[+-]?[\d.]+(?:e[+-]?\d+)?$/i.test(String(value))) return refuse(value);
      const { whole, fraction } = digitCounts(decimal);
      if (size !== undefined && whole > size - (scale ?? 0)) return refuse(value);
      return scale === undefined || fraction <= scale ? value : cut(value, value);
    };
  }
  if (field.type !== "datetime") return undefined;
  if (kind === "date")
    return (instant: IsoDateTime) =>
      instant === midnight(dayOf(instant))
        ? instant
        : cut(instant, midnight(dayOf(instant)), "would drop the time of");
  if (kind === "timestamp" && (scale ?? 6) >= 6) return undefined;
  return (instant: IsoDateTime) => {
    const kept = `${instant.slice(0, 20 + Math.min(6, scale ?? 6)).padEnd(26, "0")}Z`;
    const timed = kept === instant ? instant : cut(instant, kept);
    return kind === "timestamp" || instant.startsWith("1970-01-01")
      ? timed
      : cut(instant, timed, "would drop the date of");
  };
}

/** Checks each element of an array, which a `char` field gives as text such as `{1.5,NULL}`. */
function elementsFit(field: Field, element: DbColumn, truncate: boolean): Fit {
  const [asNum, asInt, asText] = (["num", "int", "char"] as const).map((type) =>
    TARGETS[type].includes(element.kind) ? fitOf({ ...field, type }, element, truncate) : undefined,
  );
  if (field.type === "array")
    return (values: readonly number[]) => values.map((value) => asNum?.(value as never) ?? value);
  const fit = (text: string): unknown =>
    asText
      ? asText(text as never)
      : /^-?\d+$/.test(text)
        ? asInt?.(BigInt(text) as never)
        : asNum?.(Number(text) as never);
  return (text: string) =>
    text.replaceAll(/[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/gi, (number) =>
      String((fit(number) as number | undefined) ?? number),
    );
}
