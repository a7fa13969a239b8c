import type { Marks } from "../../batch/types/type.js";
import { dateFromDays, type IsoDate, type IsoDateTime } from "../../core/calendar.js";
import { instantOf, parseClear, parseWith, type Moment } from "../../core/date-text.js";
import { quote } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import type { TextOptions } from "../options.js";
import { CellError, FormError } from "./cells.js";
import { compilePattern, parseOrdered, shortYearPattern } from "./date-patterns.js";
import type { FieldForm } from "./forms.js";
import { isMissingText } from "./missing-text.js";

/** Reads the text of cells as days and times, in the pattern or the order that is settled for each field. */
export class TextDates {
  private readonly patterns: ReadonlyArray<{ text: string; regex: RegExp } | undefined>;

  constructor(
    table: TableShape,
    private readonly options: TextOptions,
    private readonly forms: readonly FieldForm[],
  ) {
    this.patterns = table.fields.map(({ type, format }) => {
      const text = type === "date" || type === "datetime" ? (options.dateformat ?? format) : undefined;
      return text === undefined ? undefined : { text, regex: compilePattern(text) };
    });
  }

  /** What the quick reading of a field's dates may rely on. */
  marksOf(index: number): Pick<Marks, "dayAt" | "dateMark"> {
    const [pattern, order] = [this.patterns[index]?.text, this.forms[index]?.dates];
    if (pattern === undefined)
      return { dayAt: order === undefined ? -1 : order === "day-first" ? 0 : 3, dateMark: -1 };
    const isUsual = /^(?:dd([-/.])mm\1|mm([-/.])dd\2)yyyy$/i.test(pattern);
    return { dayAt: isUsual ? pattern.search(/d/i) : -1, dateMark: pattern.charCodeAt(2) | 0 };
  }

  /** Whether `2025-03-01` means what it seems to: a pattern could put the day before the month. */
  readsIso(index: number): boolean {
    return !/^y+\W*d/i.test(this.patterns[index]?.text ?? "");
  }

  date(index: number, cell: string): IsoDate | null {
    const moment = this.moment(index, cell.trim());
    if (moment === null) return null;
    if ((moment.micros !== 0 || moment.tooFine) && !this.options.truncate) {
      throw new CellError(
        index,
        `expected a date, got the time ${quote(cell)}; use a datetime field, or the truncate flag`,
      );
    }
    return dateFromDays(moment.days) ?? this.outOfRange(index, cell);
  }

  datetime(index: number, cell: string): IsoDateTime | null {
    const moment = this.moment(index, cell.trim());
    if (moment === null) return null;
    if (moment.tooFine) this.allowTooFine(index, cell);
    return instantOf(moment) ?? this.outOfRange(index, cell);
  }

  /** Lets a time lose its digits past the microsecond, if the `truncate` flag is given. */
  allowTooFine(index: number, text: string): void {
    if (this.options.truncate) return;
    throw new CellError(
      index,
      `${quote(text)} is finer than a microsecond; the truncate flag drops the extra digits`,
    );
  }

  private moment(index: number, text: string): Moment | null {
    if (isMissingText(text, this.options.na)) return null;
    const pattern = this.patterns[index];
    if (pattern === undefined) return this.unpatterned(index, text);
    // ISO stays readable beside a pattern, since that is how outputs are written.
    const isIso = /^\d{4}-\d\d-/.test(text) && this.readsIso(index);
    const moment = parseWith(pattern.regex, text) ?? (isIso ? parseClear(text) : undefined);
    if (moment !== undefined) return moment;
    throw new CellError(index, `expected a date as ${pattern.text}, got ${quote(text)}`);
  }

  private unpatterned(index: number, text: string): Moment {
    const { dates: settled, oddCell } = this.forms[index] ?? {};
    const moment = (settled && parseOrdered(text, settled)) ?? parseClear(text);
    if (moment !== undefined) return moment;
    const [day, month] = [parseOrdered(text, "day-first"), parseOrdered(text, "month-first")];
    if (day === undefined && month === undefined) {
      const pattern = shortYearPattern(text);
      if (pattern !== undefined)
        throw new FormError(
          index,
          `${quote(text)} has a two-digit year; give its pattern, such as dateformat="${pattern}"`,
        );
      const zone = /\d:\d\d.* (?![AP]M$)[A-Z][A-Za-z/_]+$/.test(text)
        ? "; a zone must be Z, UTC or an offset such as +01:00"
        : "";
      throw new CellError(index, `expected a date such as 2025-03-30, got ${quote(text)}${zone}`);
    }
    if (day !== undefined && day.days === month?.days) return day;
    const mark = /[-/.]/.exec(text)?.[0] ?? "/";
    const settle = `say which with dateformat="dd${mark}mm${mark}yyyy" or dateformat="mm${mark}dd${mark}yyyy"`;
    const doubt =
      settled === undefined
        ? `the opening rows do not prove whether dates such as ${quote(text)} are day-first or month-first${oddCell ? `: ${oddCell}` : ""}`
        : `${quote(text)} contradicts the ${settled} dates of other rows`;
    throw new FormError(index, `${doubt}; ${settle}`);
  }

  private outOfRange(index: number, cell: string): never {
    throw new CellError(index, `${quote(cell)} is outside the years 1 to 9999`);
  }
}
