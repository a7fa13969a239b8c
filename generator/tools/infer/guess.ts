import {
  COMMA_FORM,
  compilePattern,
  EXACT_DIGITS,
  formOf,
  isDate,
  isInt,
  parseClear,
  parseDecimal,
  parseNonFinite,
  parseOrdered,
  parseWith,
  POINT_FORM,
  toWhole,
  withoutPercent,
  type DayOrder,
  type Field,
  type FieldType,
  type Moment,
  type NumberForm,
} from "../../../runtime/entries/basics.js";
import type { TextOptions } from "../../../runtime/entries/connectors.js";
import {
  CODE,
  ENOUGH_WITNESSES,
  Exact,
  isMissingText,
  isProof,
  NON_FINITE,
  Percentage,
  plainValue,
  SAMPLE_ROWS,
  survivesAsNum,
  Time,
  TRUTH,
  Unusable,
  type Value,
} from "../../../runtime/entries/data.js";
import { Oddities } from "./oddities.js";
import { FIRST_NUMBER, LONGEST_CODE, spellingOf } from "./spelling.js";

const MOST_DATES = 20_000;
const PLAIN_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;

type Kind = "number" | "percent" | "bool" | "time" | "array" | "text";

/** Works out, value by value, the narrowest type that every value of a column survives. */
export class TypeGuess {
  /** Whether a number was too long for a `num`. */
  isLong = false;
  /** Whether one was NaN or infinite. */
  hasNonFinite = false;
  /** Whether a value had a `%` sign, or was shown with one. */
  isPercent = false;
  readonly oddities = new Oddities();

  private kind: Kind | undefined;
  private firstKind: Kind | undefined;
  private sawMissingText = false;
  private isWhole = true;
  private hasClock = false;
  /** Whether a number has come that its source does not mark as text. */
  private hasNumber = false;
  /** Whether the numbers could all be grades, and one has a notch, as `2-` has. */
  private readonly grades = { areAll: true, hasNotch: false };
  private threeDigits = 0;
  private witnesses = 0;
  private isInDoubt = false;
  /** The number of the row at hand. */
  private seen = 0;
  /** The spellings that have come since the opening rows, and have had the column's first type. */
  private readonly spellings = new Set<number>();
  private spelling = 0;
  private lastKnown = -1;
  private orders: DayOrder[] = ["day-first", "month-first"];
  /** How many dates only one order can read, and how many the two read differently. */
  private readonly ordered = { witnesses: 0, ambiguous: 0 };
  private readonly dateMarks = new Set<string>();

  private readonly readings = new Map<string, ReturnType<typeof readingsOf>>();
  private readonly forms: readonly NumberForm[];
  /** The pattern that `dateformat=` gives, for as long as every value has been a date. */
  private pattern: RegExp | undefined;
  private hasPatterned = false;

  /** In an untyped source, text may spell a number or a boolean. In any other, it is text or a date, or a number among real ones. */
  constructor(
    private readonly isUntyped: boolean,
    private readonly options: TextOptions,
  ) {
    const { decimal, thousands, dateformat } = options;
    this.forms = decimal === undefined ? [POINT_FORM, COMMA_FORM] : [formOf(decimal, thousands)];
    this.pattern = dateformat === undefined ? undefined : compilePattern(dateformat);
    this.isInDoubt = (decimal ?? thousands ?? dateformat) !== undefined;
  }

  /** Whether no further value can change the result, or what there is to say about it. */
  get isSettled(): boolean {
    return this.oddities.isPlainText && this.pattern === undefined;
  }

  /** Whether a value had a form that the reader settles from the opening rows, so that only reading can tell if it fits. */
  get needsProof(): boolean {
    const isThin = this.threeDigits > 0 && this.witnesses < ENOUGH_WITNESSES;
    return (this.isInDoubt || isThin) && this.result().type !== "char";
  }

  /** Whether a number has had a fraction, so that the column is unlikely to be of codes. */
  get hasFractions(): boolean {
    return !this.isWhole;
  }

  /** Whether it has numbers that a `num` would change, and that are not all whole as long identifiers are. */
  get wantsDecimal(): boolean {
    return (
      this.isLong && !this.isWhole && (this.kind === "number" || this.kind === "percent") && this.hasNumber
    );
  }

  get hasValues(): boolean {
    return this.kind !== undefined || this.sawMissingText;
  }

  /** Whether it has had a value that no other type holds, or none but missing ones. */
  get textKind(): "text" | "blank" | undefined {
    return this.kind === "text" ? "text" : this.kind === undefined ? "blank" : undefined;
  }

  /** Whether `addKnown` can be tried from a row on. */
  isQuickFrom(row: number): boolean {
    return row > SAMPLE_ROWS && this.kind !== undefined && (this.options.na ?? this.pattern) === undefined;
  }

  /** Counts a value if one of its spelling has been added before. Otherwise it must go to `add` next. */
  addKnown(text: Uint8Array, start: number, end: number, isText: boolean): boolean {
    if (this.isSettled) return true;
    const spelling = spellingOf(text, start, end, this.oddities.wantsFractions) * 2 + (isText ? 0 : 1);
    if (spelling !== this.lastKnown && !this.spellings.has(spelling)) {
      this.spelling = spelling;
      return false;
    }
    this.lastKnown = spelling;
    this.oddities.addTyped();
    return true;
  }

  /** Looks at the value of a row, which is counted from 1. */
  add(value: Value, row: number): void {
    const { spelling } = this;
    [this.seen, this.spelling] = [row, 0];
    if (value === null) return;
    const { na } = this.options;
    if (na !== undefined || this.pattern !== undefined) {
      const text = textOf(value).trim();
      const isMissing = text !== "" && (na?.includes(text) ?? false);
      this.sawMissingText ||= isMissing;
      if (isMissing) return;
      if (!(value instanceof Time)) this.tryPattern(text);
    }
    const kind = this.kindOf(value);
    if (kind === undefined) return;
    this.hasNumber ||=
      (kind === "number" || kind === "percent") && (this.isUntyped || typeof value !== "string");
    if (kind === "number" && this.grades.areAll) {
      this.grades.areAll = /^\d\d?-?$/.test(textOf(value));
      this.grades.hasNotch ||= typeof value === "string" && value.endsWith("-");
    }
    this.isPercent ||= kind === "percent" || value instanceof Percentage;
    // Whether a bare number among percentages may be read is for the reader to say.
    const isMixed =
      (kind === "number" && this.kind === "percent") || (kind === "percent" && this.kind === "number");
    this.isInDoubt ||= isMixed;
    this.firstKind ??= kind === "text" ? undefined : kind;
    if (kind === this.firstKind && spelling > 1 && (kind !== "time" || spelling < 2 * FIRST_NUMBER))
      this.spellings.add(spelling);
    if (kind === this.firstKind || isMixed) this.oddities.addTyped();
    else this.oddities.addText(textOf(value), this.seen);
    this.kind = isMixed ? "percent" : (this.kind ?? kind) === kind ? kind : "text";
  }

  result(): Pick<Field, "type" | "format"> {
    if (this.pattern !== undefined && this.hasPatterned) return { type: this.hasClock ? "datetime" : "date" };
    if (this.kind === "number" && (!this.hasNumber || (this.grades.areAll && this.grades.hasNotch)))
      return { type: "char" };
    const types: Record<Kind, FieldType> = {
      number: this.isWhole ? "int" : this.isLong ? "char" : "num",
      percent: "num",
      bool: "bool",
      time: this.hasClock ? "datetime" : "date",
      array: "array",
      text: "char",
    };
    const type = types[this.kind ?? "text"];
    if (this.kind === "percent") return this.isLong ? { type: "char" } : { type, format: "percent" };
    const [[order, otherOrder], [mark, otherMark]] = [this.orders, [...this.dateMarks]];
    const { witnesses, ambiguous } = this.ordered;
    if (
      this.kind !== "time" ||
      !isProof(witnesses, witnesses + ambiguous) ||
      mark === undefined ||
      otherOrder !== undefined ||
      otherMark !== undefined
    )
      return { type };
    return { type, format: (order === "day-first" ? ["dd", "mm", "yyyy"] : ["mm", "dd", "yyyy"]).join(mark) };
  }

  private tryPattern(text: string): void {
    if (this.pattern === undefined || isMissingText(text)) return;
    const moment = parseWith(this.pattern, text);
    this.hasPatterned ||= moment !== undefined;
    this.hasClock ||= moment !== undefined && /h/i.test(this.options.dateformat ?? "");
    if (moment === undefined && !(/^\d{4}-/.test(text) && parseClear(text))) this.pattern = undefined;
  }

  private kindOf(value: NonNullable<Value>): Kind | undefined {
    if (typeof value === "string") return this.kindOfText(value);
    if (typeof value === "boolean") return "bool";
    if (typeof value === "number") {
      this.isWhole &&= Number.isSafeInteger(value) && !Object.is(value, -0);
      return "number";
    }
    if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return "number";
    if (typeof value === "bigint" || value instanceof Exact)
      return this.kindOfNumber(value instanceof Exact ? value.text : String(value), [POINT_FORM]);
    if (value instanceof Unusable) return "text";
    if (value instanceof Time) {
      this.hasClock ||= value.micros !== undefined;
      this.isInDoubt ||= value.tooFine;
      return "time";
    }
    return value.every(
      (element) =>
        element === null ||
        typeof element === "number" ||
        (element instanceof Exact && /\.\d{5}/.test(element.text)) ||
        (typeof element === "string" && parseNonFinite(element) !== undefined),
    )
      ? "array"
      : "text";
  }

  private kindOfText(text: string): Kind | undefined {
    if (text.length <= EXACT_DIGITS && PLAIN_NUMBER.test(text)) return this.plainNumber(text);
    if (isDate(text)) return "time";
    if (text !== text.trim()) return "text";
    if (isMissingText(text)) {
      this.sawMissingText = true;
      return undefined;
    }
    if (NON_FINITE.test(text)) {
      [this.isWhole, this.hasNumber, this.hasNonFinite] = [false, true, true];
      return "number";
    }
    const time = /^\d+$/.test(text) ? undefined : this.kindOfTime(text);
    if (time !== undefined) return time;
    if (!this.isUntyped)
      return /\d/.test(text) && !text.includes("%") ? this.kindOfNumber(text, this.forms) : "text";
    if (TRUTH.test(text)) return "bool";
    if (!/^\[.*\]$/.test(text)) return this.kindOfNumber(text, this.forms);
    this.isInDoubt = true;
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
    if (point >= 0 && text.length <= LONGEST_CODE) this.oddities.addFraction(text, this.seen);
    // Three digits after a point could be thousands, which only the reader can settle.
    this.threeDigits += point >= 0 && text.length - point === 4 ? 1 : 0;
    this.witnesses += point >= 0 && text.length - point !== 4 && this.seen <= SAMPLE_ROWS ? 1 : 0;
    return "number";
  }

  private kindOfNumber(written: string, forms: readonly NumberForm[]): Kind {
    const text = withoutPercent(written);
    const readings = CODE.test(text) ? [] : forms.flatMap((form) => parseDecimal(text, form) ?? []);
    if (readings.length === 0) return "text";
    // A long measure is the one kind of value here that the reader cannot doubt.
    const isMeasure = PLAIN_NUMBER.test(written) && /\.\d{4,}[1-9]$/.test(written);
    this.isInDoubt ||= !isMeasure;
    this.witnesses += isMeasure && this.seen <= SAMPLE_ROWS ? 1 : 0;
    const isWhole =
      !/e/i.test(text) &&
      readings.every((decimal) => decimal.exponent === 0 && isInt(toWhole(decimal).whole));
    const fitsNum = readings.every(survivesAsNum);
    const isFraction = !/e/i.test(text) && readings.every(({ exponent }) => exponent < 0);
    if (!fitsNum && !isFraction && !(isWhole && text === written)) return "text";
    this.isWhole &&= isWhole;
    this.isLong ||= !fitsNum;
    return text === written ? "number" : "percent";
  }

  private kindOfTime(text: string): Kind | undefined {
    const [clear, day, month] = this.readings.get(text) ?? readingsOf(text);
    if (this.readings.size < MOST_DATES && text.length <= 12 && (clear ?? day ?? month))
      this.readings.set(text, [clear, day, month]);
    let moment = clear;
    if (moment === undefined) {
      if (day?.days !== month?.days) this.ordered[day && month ? "ambiguous" : "witnesses"]++;
      const possible = this.orders.filter((order) => (order === "day-first" ? day : month) !== undefined);
      if (possible[0] === undefined) return undefined;
      [this.orders, moment] = [possible, possible[0] === "day-first" ? day : month];
      this.dateMarks.add(/[-/.]/.exec(text)?.[0] ?? "");
    }
    this.hasClock ||= /\d:\d|\dT\d/.test(text) || moment?.micros !== 0;
    this.isInDoubt ||=
      !/^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d{1,6})?Z?$/.test(text) || this.dateMarks.size > 0;
    return "time";
  }
}

/** A date in a form that leaves no doubt, or else with its day first and with its month first. */
function readingsOf(text: string): Array<Moment | undefined> {
  const clear = parseClear(text);
  return clear ? [clear] : [undefined, parseOrdered(text, "day-first"), parseOrdered(text, "month-first")];
}

function textOf(value: Value): string {
  return typeof value === "string" ? value : String(plainValue(value));
}
