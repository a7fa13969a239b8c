import { memoized } from "../../batch/compile.js";
import { MOST_DIGITS, ROUNDED_FROM } from "../../batch/types/decimal.js";
import { EXACT_DECIMALS } from "../../batch/types/num.js";
import type { Marks } from "../../batch/types/type.js";
import { Decimal, hasDigits } from "../../core/decimal.js";
import { count, PlaypenError, quote } from "../../core/errors.js";
import { fieldAt, type TableShape } from "../../core/table.js";
import { isInt, typeName } from "../../core/types.js";
import type { TextOptions } from "../options.js";
import { CellError, FormError } from "./cells.js";
import type { FieldForm } from "./forms.js";
import { isMissingText } from "./missing-text.js";
import {
  COMMA_FORM,
  digitCounts,
  formOf,
  parseDecimal,
  parseNonFinite,
  POINT_FORM,
  readsBack,
  toDecimal,
  toNum,
  toWhole,
  withoutPercent,
  type Digits,
  type NumberForm,
} from "./number-text.js";
import { TextDates } from "./text-dates.js";

const TRUE = /^(?:true|t|yes|y|1)$/i;
const FALSE = /^(?:false|f|no|n|0)$/i;
const BRACKETED = /^(?:\[(.*)\]|\{(.*)\})$/s;
const PLAIN_FORM: NumberForm = { decimal: ".", thousands: "" };

/** Refuses a `percent=` that has no field to apply to. */
export function checkPercent(table: TableShape, options: TextOptions): void {
  if (options.percent !== undefined && !table.fields.some(({ format }) => format === "percent")) {
    throw new PlaypenError(`percent= applies to fields with the format percent, and ${table.name} has none`);
  }
}

/** Reads the text of cells as typed values, in the forms settled for each field. */
export class TextValues {
  readonly dates: TextDates;

  private readonly givenForm: NumberForm | undefined;

  constructor(
    private readonly table: TableShape,
    readonly options: TextOptions,
    private readonly forms: readonly FieldForm[],
  ) {
    const { decimal, thousands } = options;
    checkPercent(table, options);
    const settles = decimal !== undefined || thousands === "," || thousands === "." || thousands === "";
    this.givenForm = settles ? formOf(decimal, thousands) : undefined;
    this.dates = new TextDates(table, options, forms);
  }

  /** The marks that are settled for a field. Nothing if even a value in its type's plainest form may not mean what it seems to. */
  readonly plainMarks = memoized((index: number): Marks | undefined => this.marksOf(index));

  private marksOf(index: number): Marks | undefined {
    const { type, format } = fieldAt(this.table, index);
    const isPlain =
      format !== "percent" &&
      !(type === "decimal" && this.forms[index]?.native === "double") &&
      this.dates.readsIso(index) &&
      !this.options.na?.some((word) => /\d|^(?:true|false|[tfyn]|nan|-?infinity)$|^\[/i.test(word));
    if (!isPlain && type !== "char") return undefined;
    const [{ numbers, pointIsDecimal, mayGroup } = {}, given] = [this.forms[index], this.formGiven(index)];
    const form = given ?? numbers;
    const decimal = (form ?? (pointIsDecimal ? POINT_FORM : undefined))?.decimal;
    const group = decimal === "." ? "," : ".";
    const groups =
      form?.thousands.includes(group) &&
      (given !== undefined || (mayGroup && !(group === "." && pointIsDecimal)));
    return {
      decimal: decimal?.charCodeAt(0) ?? -1,
      group: groups ? group.charCodeAt(0) : -1,
      ...this.dates.marksOf(index),
    };
  }

  num(index: number, cell: string): number | null {
    const text = cell.trim();
    if (this.isMissing(text)) return null;
    return parseNonFinite(text) ?? this.numOf(index, text, this.scaled(index, text));
  }

  int(index: number, cell: string): bigint | null {
    const text = cell.trim();
    if (this.isMissing(text)) return null;
    const decimal = this.digits(index, text, "a whole number");
    const whole = this.intOf(index, text, decimal);
    refuseRounded(index, text, decimal, "a whole number");
    return whole;
  }

  /** The digits of a cell that holds a finite number. */
  number(index: number, cell: string): Digits | null {
    const text = cell.trim();
    if (this.isMissing(text)) return null;
    if (this.forms[index]?.native === "double") return this.double(index, Number(text));
    const number = this.scaled(index, text);
    refuseRounded(index, text, number, "a decimal");
    return number;
  }

  /** A double's first 15 digits, since any others are noise. In a large amount they would be its cents, so that is refused. */
  double(index: number, value: number): Digits {
    const digits = this.plain(index, value.toPrecision(15));
    const places = Math.min(EXACT_DECIMALS, fieldAt(this.table, index).scale ?? 0);
    const isCoarse = digits.exponent > -places && Math.abs(value) < 10 ** MOST_DIGITS;
    if (
      isCoarse &&
      !this.options.truncate &&
      !toDecimal(digits, places).equals(Decimal.fromNumber(value, places))
    )
      throw new CellError(
        index,
        `the source holds ${value} as a double, which is sure of only 15 digits; the truncate flag keeps those`,
      );
    return digits;
  }

  /** A number as the value of a `decimal` field. `written` is for messages. */
  decimal(index: number, number: Digits, written: string): Decimal {
    const field = fieldAt(this.table, index);
    const { precision = 0, scale = 0 } = field;
    const { whole, fraction } = digitCounts(number);
    const problem = `is ${quote(written)}, but ${typeName(field)} has only`;
    if (whole > precision - scale)
      throw new CellError(index, `${problem} ${count(precision - scale, "digit")} before the point`);
    if (fraction > scale && !this.options.truncate)
      throw new CellError(
        index,
        `${problem} ${count(scale, "place")}; round it first, or the truncate flag drops the others`,
      );
    if (fraction <= scale) return toDecimal(number, scale);
    // 100.30 - 100 is 0.29999999999999716 in doubles, and cutting that would lose a cent.
    const near = toDecimal(number, scale + 7)
      .round(scale + 6)
      .round(scale, "down");
    return hasDigits(near, precision, scale) ? near : toDecimal(number, scale);
  }

  /** Reads the digits of a source's own number type, which no option or form bears on. */
  exactNum(index: number, digits: string, powerOfTen = 0): number {
    const nonFinite = parseNonFinite(digits);
    if (nonFinite !== undefined) return nonFinite;
    const decimal = this.plain(index, digits);
    return this.numOf(index, digits, { ...decimal, exponent: decimal.exponent + powerOfTen });
  }

  /** The same for an `int` field. */
  exactInt(index: number, digits: string): bigint {
    return this.intOf(index, digits, this.plain(index, digits));
  }

  bool(index: number, cell: string): boolean | null {
    const text = cell.trim();
    if (TRUE.test(text)) return true;
    if (FALSE.test(text)) return false;
    if (this.isMissing(text)) return null;
    throw new CellError(index, `expected true/false, yes/no or 1/0, got ${quote(text)}`);
  }

  /** Reads `[1,2.5]` or `{1,2.5}`. Commas separate there, so a point is always decimal. */
  array(index: number, cell: string): number[] | null {
    const text = cell.trim();
    if (this.isMissing(text)) return null;
    const refuse = (): never => {
      throw new CellError(index, `expected numbers in brackets, such as [1,2.5], got ${quote(text)}`);
    };
    const match = BRACKETED.exec(text) ?? refuse();
    const body = match[1] ?? match[2] ?? "";
    if (body.trim() === "") return [];
    return body.split(",").map((part) => {
      const element = part.trim();
      if (this.isMissing(element)) return NaN;
      return (
        parseNonFinite(element) ?? this.numOf(index, element, parseDecimal(element, PLAIN_FORM) ?? refuse())
      );
    });
  }

  private isMissing(text: string): boolean {
    return isMissingText(text, this.options.na);
  }

  /** The digits of a finite number as a program writes it. */
  plain(index: number, digits: string): Digits {
    const decimal = parseDecimal(digits, PLAIN_FORM);
    if (decimal === undefined) throw new CellError(index, `expected a finite number, got ${quote(digits)}`);
    return decimal;
  }

  private numOf(index: number, text: string, decimal: Digits): number {
    const value = toNum(decimal);
    if (value === undefined) throw new CellError(index, `${quote(text)} is too large for a num`);
    // A long whole number is most likely an identifier, whose neighbours would become equal, and an amount would lose a cent.
    if (!/e/i.test(text) && !this.options.truncate && !readsBack(decimal, value, EXACT_DECIMALS)) {
      const others = toWhole(decimal).cut ? "a decimal or" : "an int, decimal or";
      throw new CellError(
        index,
        `a num would round ${quote(text)}; use ${others} char field, or the truncate flag`,
      );
    }
    return value;
  }

  private intOf(index: number, text: string, decimal: Digits): bigint {
    const { whole, cut } = toWhole(decimal);
    if (cut && !this.options.truncate) {
      throw new CellError(
        index,
        `expected a whole number, got ${quote(text)}; the truncate flag drops fractions`,
      );
    }
    if (!isInt(whole)) throw new CellError(index, `${quote(text)} does not fit in a 64-bit int`);
    return whole;
  }

  private scaled(index: number, text: string): Digits {
    const bare = withoutPercent(text);
    const isPercent = fieldAt(this.table, index).format === "percent";
    if (bare !== text && !isPercent) {
      throw new CellError(
        index,
        `expected a number, got ${quote(text)}; to read 5% as 0.05, give the field the format percent`,
      );
    }
    const decimal = this.digits(index, bare, "a number");
    if (!isPercent) return decimal;
    const scale = bare === text ? this.options.percent : "points";
    if (scale === undefined && /[1-9]/.test(decimal.digits)) {
      throw new FormError(
        index,
        `${quote(text)} has no % sign; add percent=points if 5 means 5%, or percent=fraction if 0.05 does`,
      );
    }
    return scale === "points" ? { ...decimal, exponent: decimal.exponent - 2 } : decimal;
  }

  private formGiven(index: number): NumberForm | undefined {
    return this.forms[index]?.native ? PLAIN_FORM : this.givenForm;
  }

  private digits(index: number, text: string, wanted: string): Digits {
    const { numbers, pointIsDecimal, mayGroup, oddCell } = this.forms[index] ?? {};
    const givenForm = this.formGiven(index);
    const settled = givenForm ?? numbers;
    const value = settled && parseDecimal(text, settled);
    const isComma = settled?.decimal === ",";
    const contradicts = !givenForm && isComma && pointIsDecimal && /^[^,]*\.[^,]*$/.test(text);
    const isUnproven =
      !givenForm && !mayGroup && (isComma ? /^[^.,]*\.[^.,]*$/ : /^[^.,]*,[^.,]*$/).test(text);
    if (value !== undefined && !contradicts && !isUnproven) return value;
    const [point, comma] = [parseDecimal(text, POINT_FORM), parseDecimal(text, COMMA_FORM)];
    if (givenForm !== undefined || (point === undefined && comma === undefined)) {
      const given = givenForm ? ` with decimal="${givenForm.decimal}"` : "";
      throw new CellError(index, `expected ${wanted}${given}, got ${quote(text)}`);
    }
    const settle = 'say which with decimal="." or decimal=","';
    if (settled !== undefined && (value === undefined || contradicts)) {
      const mark = settled.decimal === "," ? "comma" : "point";
      throw new FormError(index, `${quote(text)} contradicts the decimal ${mark} of other rows; ${settle}`);
    }
    if (
      settled === undefined &&
      point !== undefined &&
      !text.includes(",") &&
      (pointIsDecimal || !comma || !text.includes("."))
    )
      return point;
    throw new FormError(
      index,
      `in ${quote(text)} the mark could be decimal or thousands, and the opening rows do not prove which${oddCell ? `: ${oddCell}` : ""}; ${settle}, or thousands=`,
    );
  }
}

function refuseRounded(index: number, text: string, number: Digits, wanted: string): void {
  if (number.exponent > 0 && 10 ** digitCounts(number).whole > ROUNDED_FROM)
    throw new CellError(index, `expected every digit of ${wanted}, got the rounded ${quote(text)}`);
}
