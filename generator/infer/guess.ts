import { isMissingText } from "../../runtime/formats/text-values.js";
import { Exact, Time, Unusable, type Value } from "../../runtime/formats/source-value.js";
import type { Field, FieldType } from "../../runtime/table.js";
import { isDate } from "../../runtime/values/calendar.js";
import { isInt } from "../../runtime/values/check.js";
import { parseClear, parseOrdered, type DayOrder, type Moment } from "../../runtime/values/date-text.js";
import {
  COMMA_FORM,
  parseDecimal,
  parseNonFinite,
  POINT_FORM,
  toNum,
  toWhole,
  withoutPercent,
  type Decimal,
} from "../../runtime/values/number-text.js";

const PLAIN_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
const EXACT_DIGITS = 15;

// These read as numbers, but their spelling is a part of them: 00731, +4420, 12E3.
const CODE = /^[-(]?0\d|^\+\d+$|^\d+e\d+$|^\d+\.$/i;

type Kind = "number" | "percent" | "bool" | "time" | "array" | "text";

/** Works out, value by value, the narrowest type that every value of a column survives. */
export class TypeGuess {
  /** Whether a value had a form that the reader settles from the opening rows, so that only reading can tell if it fits. */
  needsProof = false;
  /** Whether a whole number was too long for a `num`. */
  isLong = false;

  private kind: Kind | undefined;
  private sawMissingText = false;
  private isWhole = true;
  private hasClock = false;
  private pointIsProven = false;
  private seen = 0;
  private orders: DayOrder[] = ["day-first", "month-first"];
  private readonly dateMarks = new Set<string>();

  /** In an untyped source, text may spell a number or a boolean. In any other, it is text or a date. */
  constructor(private readonly isUntyped: boolean) {}

  /** Whether no further value can change the result. */
  get isSettled(): boolean {
    return this.kind === "text";
  }

  get hasValues(): boolean {
    return this.kind !== undefined || this.sawMissingText;
  }

  add(value: Value): void {
    this.seen++;
    const kind = value === null ? undefined : this.kindOf(value);
    if (kind !== undefined) this.kind = (this.kind ?? kind) === kind ? kind : "text";
  }

  result(): Pick<Field, "type" | "format"> {
    const types: Record<Kind, FieldType> = {
      number: this.isWhole ? "int" : this.isLong ? "char" : "num",
      percent: "num",
      bool: "bool",
      time: this.hasClock ? "datetime" : "date",
      array: "array",
      text: "char",
    };
    const type = types[this.kind ?? "text"];
    if (this.kind === "percent") return { type, format: "percent" };
    const [[order, otherOrder], [mark, otherMark]] = [this.orders, [...this.dateMarks]];
    if (this.kind !== "time" || mark === undefined || otherOrder !== undefined || otherMark !== undefined)
      return { type };
    return { type, format: (order === "day-first" ? ["dd", "mm", "yyyy"] : ["mm", "dd", "yyyy"]).join(mark) };
  }

  private kindOf(value: NonNullable<Value>): Kind | undefined {
    if (typeof value === "string") return this.kindOfText(value);
    if (typeof value === "boolean") return "bool";
    if (typeof value === "number") {
      this.isWhole &&= Number.isSafeInteger(value) && !Object.is(value, -0);
      return "number";
    }
    if (typeof value === "bigint" || value instanceof Exact)
      return this.kindOfNumber(value instanceof Exact ? value.text : String(value));
    if (value instanceof Unusable) return "text";
    if (value instanceof Time) {
      this.hasClock ||= value.micros !== undefined;
      this.needsProof ||= value.tooFine;
      return "time";
    }
    return value.every(
      (element) =>
        element === null ||
        typeof element === "number" ||
        (typeof element === "string" && parseNonFinite(element) !== undefined),
    )
      ? "array"
      : "text";
  }

  private kindOfText(text: string): Kind | undefined {
    if (this.isUntyped && text.length <= EXACT_DIGITS && PLAIN_NUMBER.test(text))
      return this.plainNumber(text);
    if (isDate(text)) return "time";
    if (text !== text.trim()) return "text";
    if (isMissingText(text)) {
      this.sawMissingText = true;
      return undefined;
    }
    if (/^(?:NaN|-?Infinity|-?inf|-?Inf)$/.test(text)) {
      this.isWhole = false;
      return "number";
    }
    const time = /^\d+$/.test(text) ? undefined : this.kindOfTime(text);
    if (time !== undefined || !this.isUntyped) return time ?? "text";
    if (/^(?:true|false)$/i.test(text)) return "bool";
    if (!/^\[.*\]$/.test(text)) return this.kindOfNumber(text);
    this.needsProof = true;
    return text === "[]" ||
      text
        .slice(1, -1)
        .split(",")
        .every((element) => !CODE.test(element.trim()))
      ? "array"
      : "text";
  }

  private plainNumber(text: string): Kind {
    const point = text.indexOf(".");
    this.isWhole &&= point < 0 && text !== "-0";
    // Three digits after a point could be thousands, unless the reader has seen proof in time.
    if (point >= 0 && text.length - point !== 4) this.pointIsProven ||= this.seen <= 1000;
    else if (point >= 0 && !this.pointIsProven) this.needsProof = true;
    return "number";
  }

  private kindOfNumber(written: string): Kind {
    const text = withoutPercent(written);
    const readings = CODE.test(text)
      ? []
      : [POINT_FORM, COMMA_FORM].flatMap((form) => parseDecimal(text, form) ?? []);
    if (readings.length === 0) return "text";
    this.needsProof ||= !PLAIN_NUMBER.test(written) || !this.pointIsProven;
    const isWhole =
      !/e/i.test(text) &&
      readings.every((decimal) => decimal.exponent === 0 && isInt(toWhole(decimal).whole));
    const fitsNum = readings.every(survivesAsNum);
    if (!fitsNum && !(isWhole && text === written)) return "text";
    this.isWhole &&= isWhole;
    this.isLong ||= !fitsNum;
    return text === written ? "number" : "percent";
  }

  private kindOfTime(text: string): Kind | undefined {
    let moment: Moment | undefined = parseClear(text);
    if (moment === undefined) {
      const possible = this.orders.filter((order) => parseOrdered(text, order) !== undefined);
      if (possible[0] === undefined) return undefined;
      [this.orders, moment] = [possible, parseOrdered(text, possible[0])];
      this.dateMarks.add(/[-/.]/.exec(text)?.[0] ?? "");
    }
    this.hasClock ||= /\d:\d|\dT\d/.test(text) || moment?.micros !== 0;
    this.needsProof ||=
      !/^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d{1,6})?Z?$/.test(text) || this.dateMarks.size > 0;
    return "time";
  }
}

/** Whether the nearest double gives the number's own digits back. */
function survivesAsNum(decimal: Decimal): boolean {
  const value = toNum(decimal);
  const digits = decimal.digits.replace(/^0+/, "").replace(/0+$/, "");
  if (value === undefined || digits === "") return value !== undefined;
  if (value === 0 || digits.length > 100) return false;
  return Math.abs(value)
    .toExponential(digits.length - 1)
    .replace(".", "")
    .startsWith(digits);
}
