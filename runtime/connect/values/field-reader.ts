import { numText } from "../../batch/types/num.js";
import {
  dateFromDays,
  dateTimeFrom,
  shortDateTime,
  type IsoDate,
  type IsoDateTime,
} from "../../core/calendar.js";
import { Decimal } from "../../core/decimal.js";
import { count, quote, show } from "../../core/errors.js";
import { fieldAt, type TableShape } from "../../core/table.js";
import { isInt } from "../../core/types.js";
import type { Placement } from "../columns.js";
import { CellError, type Cells } from "./cells.js";
import type { Digits } from "./number-text.js";
import { Exact, Percentage, Time, Unusable, type Value } from "./source-value.js";
import type { TextValues } from "./text-values.js";

const MOST_KNOWN = 50_000;

/** Reads one cell at a time as a field's value. Each value goes to its field whole, or is an error. */
export class FieldReader {
  private cells: Cells | undefined;
  private row = 0;
  /** Days and truths have few spellings, so each is read once for each field. */
  private readonly known: Array<Map<string, unknown>> = [];
  private knownCount = 0;

  constructor(
    readonly table: TableShape,
    /** For each field, where its values are. A field with no place is always missing. */
    private readonly placements: ReadonlyArray<Placement | undefined>,
    readonly texts: TextValues,
  ) {}

  /** The value of the field at `index` in a row. Throws a `CellError` or a `FormError` if it does not fit. */
  read(cells: Cells, row: number, index: number): unknown {
    this.cells = cells;
    this.row = row;
    const { type } = fieldAt(this.table, index);
    const text = type === "date" || type === "bool" ? this.raw(index) : undefined;
    if (typeof text !== "string") return this[type](index);
    const known = (this.known[index] ??= new Map<string, unknown>());
    const found = known.get(text);
    if (found !== undefined) return found;
    const value = this[type](index);
    if (text.length < 32 && this.knownCount++ < MOST_KNOWN) known.set(text, value);
    return value;
  }

  num(index: number): number | null {
    return this.asNum(index, this.raw(index));
  }

  int(index: number): bigint | null {
    const value = this.present(this.raw(index));
    if (value === null || isInt(value)) return value;
    if (typeof value === "string") return this.texts.int(index, value);
    if (typeof value === "number" && Number.isSafeInteger(value)) return BigInt(value);
    if (typeof value === "number" && !(Math.abs(value) < 2 ** 53)) {
      throw new CellError(
        index,
        `expected a whole number, got ${numText(value)}, which a double cannot hold to the last digit`,
      );
    }
    return this.texts.exactInt(index, digitsOf(value) ?? this.refuse(index, "a whole number", value));
  }

  decimal(index: number): Decimal | null {
    const [number, value] = [this.number(index), this.raw(index)];
    return number && this.texts.decimal(index, number, digitsOf(value) ?? (value as string));
  }

  /** The digits of a row's number, whatever its field can hold. */
  digits(cells: Cells, row: number, index: number): Digits | null {
    [this.cells, this.row] = [cells, row];
    return this.number(index);
  }

  char(index: number): string | null {
    const value = this.raw(index);
    if (value === null || typeof value === "string") return value;
    if (typeof value === "boolean") return String(value);
    if (Array.isArray(value) || (value instanceof Unusable && value.text))
      return jsonOf(value) ?? this.refuse(index, "text", new Unusable("a value that holds binary data"));
    if (!(value instanceof Time)) return digitsOf(value) ?? this.refuse(index, "text", value);
    return value.micros === undefined
      ? this.asDate(index, value)
      : shortDateTime(this.asInstant(index, value));
  }

  bool(index: number): boolean | null {
    const value = this.present(this.raw(index));
    if (value === null || typeof value === "boolean") return value;
    return this.texts.bool(
      index,
      typeof value === "string" ? value : (digitsOf(value) ?? this.refuse(index, "true or false", value)),
    );
  }

  date(index: number): IsoDate | null {
    const value = this.present(this.raw(index));
    if (value instanceof Time) return this.asDate(index, value);
    return value === null ? null : this.texts.dates.date(index, this.dateText(index, value));
  }

  datetime(index: number): IsoDateTime | null {
    const value = this.present(this.raw(index));
    if (value instanceof Time) return this.asInstant(index, value);
    return value === null ? null : this.texts.dates.datetime(index, this.dateText(index, value));
  }

  array(index: number): readonly number[] | null {
    const values = this.elements(index);
    const { arraylen = Infinity } = fieldAt(this.table, index);
    if (values === null || values.length <= arraylen) return values;
    if (this.texts.options.truncate) return values.slice(0, arraylen);
    throw new CellError(
      index,
      `has ${count(values.length, "element")}, but its arraylen is ${arraylen}; the truncate flag drops the rest`,
    );
  }

  /** Where an array has a column for each element, a missing one is NaN, and with none present the array is missing. */
  private elements(index: number): number[] | null {
    const spread = this.placements[index]?.spread?.map((column) => this.asNum(index, this.valueAt(column)));
    if (spread !== undefined)
      return spread.every((each) => each === null) ? null : spread.map((each) => each ?? NaN);
    const value = this.raw(index);
    if (value === null) return null;
    if (typeof value === "string") return this.texts.array(index, value);
    if (!Array.isArray(value)) return this.refuse(index, "an array of numbers", value);
    return value.map((element: Value) => this.asNum(index, element) ?? NaN);
  }

  private valueAt(column: number): Value {
    return (this.cells as Cells).value(this.row, column);
  }

  private raw(index: number): Value {
    const placement = this.placements[index];
    return placement === undefined ? null : this.valueAt(placement.column);
  }

  /** A number that `na=` names is missing, as its text would be. */
  private present(value: Value): Value {
    const { na } = this.texts.options;
    return na !== undefined && na.includes(digitsOf(value) ?? "\0") ? null : value;
  }

  private asNum(index: number, value: Value): number | null {
    if (this.present(value) === null) return null;
    const points = this.isPoints(index, value) ? digitsOf(value) : undefined;
    if (points !== undefined) return this.texts.exactNum(index, points, -2);
    if (typeof value === "number") return value;
    if (typeof value === "string") return this.texts.num(index, value);
    return this.texts.exactNum(index, digitsOf(value) ?? this.refuse(index, "a number", value));
  }

  private number(index: number): Digits | null {
    const value = this.present(this.raw(index));
    if (value === null || typeof value === "string")
      return value === null ? null : this.texts.number(index, value);
    const text = digitsOf(value) ?? this.refuse(index, "a number", value);
    const isDouble = value instanceof Percentage || (typeof value === "number" && !this.cells?.spellsNumbers);
    const number = isDouble ? this.texts.double(index, Number(text)) : this.texts.plain(index, text);
    return this.isPoints(index, value) ? { ...number, exponent: number.exponent - 2 } : number;
  }

  /** Whether 5 stands for 5%. */
  private isPoints(index: number, value: Value): boolean {
    return (
      this.texts.options.percent === "points" &&
      this.table.fields[index]?.format === "percent" &&
      !(value instanceof Percentage)
    );
  }

  private asDate(index: number, time: Time): IsoDate {
    if (time.micros !== undefined)
      return this.texts.dates.date(index, this.asInstant(index, time)) as IsoDate;
    return dateFromDays(time.days) ?? this.outOfRange(index);
  }

  private asInstant(index: number, { days, micros = 0, tooFine }: Time): IsoDateTime {
    const instant = dateTimeFrom(days, micros) ?? this.outOfRange(index);
    if (tooFine) this.texts.dates.allowTooFine(index, instant);
    return instant;
  }

  /** Text, or a number such as 20250331. Any other number has no epoch to count from. */
  private dateText(index: number, value: Value): string {
    if (typeof value === "string") return value;
    const digits = digitsOf(value) ?? "";
    return /^\d{8}$/.test(digits) ? digits : this.refuse(index, "a date", value);
  }

  private outOfRange(index: number): never {
    throw new CellError(index, "the date is outside the years 1 to 9999");
  }

  private refuse(index: number, wanted: string, value: Value): never {
    throw new CellError(index, `expected ${wanted}, got ${describe(value)}`);
  }
}

function digitsOf(value: Value): string | undefined {
  if (typeof value === "number") return numText(value);
  return typeof value === "bigint" ? String(value) : value instanceof Exact ? value.text : undefined;
}

/** A value as JSON text, unless a part of it has none. */
export function jsonOf(value: Value): string | undefined {
  if (value instanceof Unusable) return value.text?.();
  if (!Array.isArray(value)) return digitsOf(value) ?? JSON.stringify(plainValue(value));
  const items = value.map(jsonOf);
  return items.includes(undefined) ? undefined : `[${items.join(",")}]`;
}

function describe(value: Value): string {
  if (value instanceof Unusable) return value.what;
  if (value instanceof Time) return `the date ${dateFromDays(value.days) ?? ""}`;
  if (Array.isArray(value)) return "an array";
  return typeof value === "string" ? quote(value) : (digitsOf(value) ?? show(value));
}

/** A value as JSON can show it, for the record of a rejected row. */
export function plainValue(value: Value): unknown {
  if (Array.isArray(value)) return value.map(plainValue);
  if (value instanceof Time)
    return value.micros === undefined ? dateFromDays(value.days) : dateTimeFrom(value.days, value.micros);
  return value instanceof Exact ? value.text : value instanceof Unusable ? value.what : value;
}
