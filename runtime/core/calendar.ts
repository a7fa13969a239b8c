/** A calendar day from year 1 to 9999, written `YYYY-MM-DD`. */
export type IsoDate = `${number}-${number}-${number}`;

/** An instant in UTC, written `YYYY-MM-DDThh:mm:ss.ffffffZ`. */
export type IsoDateTime = `${IsoDate}T${number}:${number}:${number}.${number}Z`;

/** The milliseconds in a day. */
export const DAY_MS = 86_400_000;

/** The microseconds in a day. */
export const DAY_MICROS = 86_400_000_000n;

const MOST_KNOWN_DATES = 50_000;
const datesByNumber = new Map<number, IsoDate>();
const knownDates = new Set<string>();

const DASH = 0x2d;
const TIME = /^.{10}T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{6}Z$/;

/** How many days a month (1 to 12) has. */
export function daysInMonth(year: number, month: number): number {
  if (month !== 2) return 30 + ((month + (month >> 3)) & 1);
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

function isDay(year: number, month: number, day: number): boolean {
  if (!(year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1)) return false;
  return day <= 28 || day <= daysInMonth(year, month);
}

/** The two digits at `at`, or a large negative number that spoils any sum it is part of. */
function twoDigits(text: string, at: number): number {
  const tens = text.charCodeAt(at) - 48;
  const ones = text.charCodeAt(at + 1) - 48;
  return tens >>> 0 < 10 && ones >>> 0 < 10 ? tens * 10 + ones : -100_000;
}

function startsWithDate(text: string): boolean {
  return (
    text.charCodeAt(4) === DASH &&
    text.charCodeAt(7) === DASH &&
    isDay(twoDigits(text, 0) * 100 + twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8))
  );
}

/** Whether a value is a real day in the `IsoDate` form. */
export function isDate(value: unknown): value is IsoDate {
  return (
    typeof value === "string" && (knownDates.has(value) || (value.length === 10 && startsWithDate(value)))
  );
}

/** The day that the ten bytes at `at` spell, if they do. Data has few days, so each gets one string. */
export function dateInBytes(bytes: Uint8Array, at: number): IsoDate | undefined {
  if (bytes[at + 4] !== DASH || bytes[at + 7] !== DASH) return undefined;
  let key = 0;
  for (let place = 0; place < 10; place += place === 3 || place === 6 ? 2 : 1) {
    const digit = (bytes[at + place] as number) - 48;
    if (digit >>> 0 > 9) return undefined;
    key = key * 10 + digit;
  }
  return datesByNumber.get(key) ?? rememberDate(key);
}

function rememberDate(key: number): IsoDate | undefined {
  const date = dateOf(Math.floor(key / 10_000), Math.floor(key / 100) % 100, key % 100);
  if (date !== undefined && knownDates.size < MOST_KNOWN_DATES) {
    datesByNumber.set(key, date);
    knownDates.add(date);
  }
  return date;
}

/** Whether a value is a real instant in the `IsoDateTime` form. */
export function isDateTime(value: unknown): value is IsoDateTime {
  return typeof value === "string" && TIME.test(value) && startsWithDate(value);
}

/** Writes a whole number with leading zeros. */
export function pad(value: number, width: number): string {
  return String(value).padStart(width, "0");
}

/** The day with these parts, if the calendar has one. */
export function dateOf(year: number, month: number, day: number): IsoDate | undefined {
  if (!isDay(year, month, day)) return undefined;
  return `${pad(year, 4)}-${pad(month, 2)}-${pad(day, 2)}` as IsoDate;
}

/** Days from 1970-01-01 to the day that starts `text`. */
export function epochDays(text: IsoDate | IsoDateTime): number {
  // Years are counted from March, which puts the leap day last.
  const month = twoDigits(text, 5);
  const year = twoDigits(text, 0) * 100 + twoDigits(text, 2) - (month <= 2 ? 1 : 0);
  const dayOfYear = Math.floor((153 * ((month + 9) % 12) + 2) / 5) + twoDigits(text, 8) - 1;
  const leapDays = (year >> 2) - Math.floor(year / 100) + Math.floor(year / 400);
  return year * 365 + leapDays + dayOfYear - 719_468;
}

/** The day that is `days` after 1970-01-01, if it falls in years 1 to 9999. */
export function dateFromDays(days: number): IsoDate | undefined {
  const time = new Date(days * DAY_MS);
  return dateOf(time.getUTCFullYear(), time.getUTCMonth() + 1, time.getUTCDate());
}

/** Microseconds from midnight to the instant. */
export function microsOfDay(instant: IsoDateTime): number {
  const seconds = twoDigits(instant, 11) * 3600 + twoDigits(instant, 14) * 60 + twoDigits(instant, 17);
  const micros = twoDigits(instant, 20) * 10_000 + twoDigits(instant, 22) * 100 + twoDigits(instant, 24);
  return seconds * 1e6 + micros;
}

/** Microseconds from the start of 1970-01-01 to the instant. */
export function epochMicros(instant: IsoDateTime): bigint {
  return BigInt(epochDays(instant)) * DAY_MICROS + BigInt(microsOfDay(instant));
}

/** The instant `micros` after the start of day `days`; `micros` may lie outside that day. */
export function dateTimeFrom(days: number, micros: number): IsoDateTime | undefined {
  const carried = Math.floor(micros / (DAY_MS * 1000));
  const date = dateFromDays(days + carried);
  if (date === undefined) return undefined;
  const rest = micros - carried * DAY_MS * 1000;
  const seconds = Math.floor(rest / 1e6);
  const clock = `${pad(Math.floor(seconds / 3600), 2)}:${pad(Math.floor(seconds / 60) % 60, 2)}`;
  return `${date}T${clock}:${pad(seconds % 60, 2)}.${pad(rest % 1e6, 6)}Z` as IsoDateTime;
}

/** The instant at which a day starts. */
export function midnight(date: IsoDate): IsoDateTime {
  return `${date}T00:00:00.000000Z`;
}

/** The day, in UTC, on which an instant falls. */
export function dayOf(instant: IsoDateTime): IsoDate {
  return instant.slice(0, 10) as IsoDate;
}

/** An instant with no more digits of a second than it needs: none, three or six. */
export function shortDateTime(instant: IsoDateTime): string {
  if (!instant.endsWith("000Z")) return instant;
  return `${instant.slice(0, instant.endsWith("000000Z") ? 19 : 23)}Z`;
}
