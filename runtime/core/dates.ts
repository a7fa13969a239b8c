import {
  dateFromDays,
  dateOf,
  dateTimeFrom,
  DAY_MS,
  dayOf,
  daysInMonth,
  epochDays,
  isDate,
  isDateTime,
  type IsoDate,
  type IsoDateTime,
} from "./calendar.js";
import { instantOf, parseClear } from "./date-text.js";
import { show } from "./errors.js";

/** Makes a `datetime` from a `Date`, or from text such as `2025-03-30 02:30`. No zone means UTC. */
export function isoDateTime(value: string | Date): IsoDateTime {
  if (isDateTime(value)) return value;
  let instant: IsoDateTime | undefined;
  if (value instanceof Date) {
    const days = Math.floor(value.getTime() / DAY_MS);
    instant = dateTimeFrom(days, (value.getTime() - days * DAY_MS) * 1000);
  } else if (typeof value === "string") {
    const moment = parseClear(value.trim());
    instant = moment && instantOf(moment);
  }
  if (instant !== undefined) return instant;
  throw new RangeError(`${show(value)} is not a date such as 2025-03-30 or 2025-03-30T02:30:00Z`);
}

/** Makes a `date` from text such as `2025-03-30`, or takes the UTC day of a `Date` or a time. */
export function isoDate(value: string | Date): IsoDate {
  return isDate(value) ? value : dayOf(isoDateTime(value));
}

/** The day that is `days` later, or earlier if `days` is negative. */
export function addDays(date: IsoDate, days: number): IsoDate {
  return inRange(dateFromDays(epochDays(checked(date)) + whole(days)));
}

/** The same day `months` later, or that month's last day if it is shorter. */
export function addMonths(date: IsoDate, months: number): IsoDate {
  const [fromYear, fromMonth, day] = partsOf(date);
  const total = fromYear * 12 + fromMonth - 1 + whole(months);
  const [year, month] = [Math.floor(total / 12), (total % 12) + 1];
  return inRange(dateOf(year, month, Math.min(day, daysInMonth(year, month))));
}

/** The last day of the date's month. */
export function endOfMonth(date: IsoDate): IsoDate {
  const [year, month] = partsOf(date);
  return inRange(dateOf(year, month, daysInMonth(year, month)));
}

/** The days from `from` to `to`: negative if `to` is earlier. */
export function daysBetween(from: IsoDate, to: IsoDate): number {
  return epochDays(checked(to)) - epochDays(checked(from));
}

function partsOf(date: IsoDate): [number, number, number] {
  return [Number(checked(date).slice(0, 4)), Number(date.slice(5, 7)), Number(date.slice(8))];
}

function checked(date: unknown): IsoDate {
  if (isDate(date)) return date;
  throw new RangeError(`${show(date)} is not a date in the form YYYY-MM-DD`);
}

function whole(amount: number): number {
  if (Number.isInteger(amount)) return amount;
  throw new RangeError(`expected a whole number, got ${show(amount)}`);
}

function inRange(date: IsoDate | undefined): IsoDate {
  if (date !== undefined) return date;
  throw new RangeError("the result is outside the years 1 to 9999");
}
