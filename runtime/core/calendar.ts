/** A calendar day from year 1 to 9999, written `YYYY-MM-DD`. */
export type IsoDate = `${number}-${number}-${number}`;

/** An instant in UTC, written `YYYY-MM-DDThh:mm:ss.ffffffZ`. */
export type IsoDateTime = `${IsoDate}T${number}:${number}:${number}.${number}Z`;

/** The milliseconds in a day. */
export const DAY_MS = 86_400_000;

/** The microseconds in a day. */
export const DAY_MICROS = 86_400_000_000n;

/** Stands for no day among numbers of days. */
export const NO_DAY = -1_000_000;

const [FIRST_DAY, LAST_DAY] = [-719_162, 2_932_896];
const MARCH_OF_YEAR_0 = 719_468;

const MOST_KNOWN_DATES = 50_000;
const datesByDays = new Map<number, IsoDate>();
const knownDates = new Set<string>();

const DASH = 0x2d;
const TIME = /^.{10}T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{6}Z$/;

/** What follows the day in the ISO forms of an instant. */
export const ISO_CLOCK = String.raw`(?:[T ]((?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d)?)(?:(?<=:..:..)[.,](\d{1,6})0*)?(?:Z|([+-](?:[01]\d|2[0-3]))(?::?([0-5]\d))?)?)?$`;
const ISO_TIME = new RegExp(`^(.{10})${ISO_CLOCK}`);

/** How many days a month (1 to 12) has. */
export function daysInMonth(year: number, month: number): number {
  if (month !== 2) return 30 + ((month + (month >> 3)) & 1);
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

function isDay(year: number, month: number, day: number): boolean {
  if (!(year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1)) return false;
  return day <= 28 || day <= daysInMonth(year, month);
}

/** Two characters as digits, or a large negative number that spoils any sum it is part of. */
function pairOf(tens: number, ones: number): number {
  return (tens - 48) >>> 0 < 10 && (ones - 48) >>> 0 < 10 ? (tens - 48) * 10 + (ones - 48) : -100_000;
}

function twoDigits(text: string, at: number): number {
  return pairOf(text.charCodeAt(at), text.charCodeAt(at + 1));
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

/** The two digits at `at`, or a large negative number. */
export function pairInBytes(bytes: Uint8Array, at: number): number {
  return pairOf(bytes[at] as number, bytes[at + 1] as number);
}

/** Days from 1970-01-01 to the day that the ten bytes at `at` spell, or else `NO_DAY`. */
export function daysInBytes(bytes: Uint8Array, at: number): number {
  const year = pairInBytes(bytes, at) * 100 + pairInBytes(bytes, at + 2);
  const isSpelt = bytes[at + 4] === DASH && bytes[at + 7] === DASH;
  return isSpelt ? daysOf(year, pairInBytes(bytes, at + 5), pairInBytes(bytes, at + 8)) : NO_DAY;
}

/** The same for the day with these parts. */
export function daysOf(year: number, month: number, day: number): number {
  return isDay(year, month, day) ? daysFrom(year, month, day) : NO_DAY;
}

/** Whether a value is a real instant in the `IsoDateTime` form. */
export function isDateTime(value: unknown): value is IsoDateTime {
  return typeof value === "string" && TIME.test(value) && startsWithDate(value);
}

/** The instant that text spells in any ISO form, unless it is finer than a microsecond. No zone means UTC. */
export function instantIn(value: unknown): IsoDateTime | undefined {
  const [, day, clock = "00:00", fraction = "", hours = "+00", minutes = "00"] =
    (typeof value === "string" && ISO_TIME.exec(value)) || [];
  const second = isDate(day) && (new Date(`${day}T${clock}${hours}:${minutes}`).toJSON() as string | null);
  const instant = second && `${second.slice(0, -4)}${fraction.padEnd(6, "0")}Z`;
  return isDateTime(instant) ? instant : undefined;
}

/** Writes a whole number with leading zeros. */
export function pad(value: number, width: number): string {
  return String(value).padStart(width, "0");
}

/** The day with these parts, if the calendar has one. */
export function dateOf(year: number, month: number, day: number): IsoDate | undefined {
  return dateFromDays(daysOf(year, month, day));
}

/** Days from 1970-01-01 to the day that starts `text`. */
export function epochDays(text: IsoDate | IsoDateTime): number {
  return daysFrom(twoDigits(text, 0) * 100 + twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8));
}

// These two count years from March, which puts the leap day last.

function daysFrom(year: number, month: number, day: number): number {
  const years = month <= 2 ? year - 1 : year;
  const centuries = (years / 100) | 0;
  const dayOfYear = (((153 * (month <= 2 ? month + 9 : month - 3) + 2) / 5) | 0) + day - 1;
  return years * 365 + (years >> 2) - centuries + (centuries >> 2) + dayOfYear - MARCH_OF_YEAR_0;
}

/** The day that is `days` after 1970-01-01, as a number such as 20250331. */
export function digitsOfDay(days: number): number {
  const quarters = (4 * (days + MARCH_OF_YEAR_0) + 3) | 0;
  const century = (quarters / 146_097) | 0;
  const inCentury = (quarters - century * 146_097) | 3;
  const year = (inCentury / 1461) | 0;
  const fifths = 5 * ((inCentury - year * 1461) >> 2) + 2;
  const month = (fifths / 153) | 0;
  const day = (((fifths - month * 153) / 5) | 0) + 1;
  return (century * 100 + year) * 10_000 + (month < 10 ? month + 3 : month + 91) * 100 + day;
}

/** Whether the day that is `days` after 1970-01-01 falls in years 1 to 9999. */
export function isKnownDay(days: number): boolean {
  return days >= FIRST_DAY && days <= LAST_DAY;
}

/** That day, if it does. Data has few days, so each gets one string. */
export function dateFromDays(days: number): IsoDate | undefined {
  return datesByDays.get(days) ?? (isKnownDay(days) ? newDate(days) : undefined);
}

function newDate(days: number): IsoDate {
  const digits = pad(digitsOfDay(days), 8);
  const date = [digits.slice(0, 4), digits.slice(4, 6), digits.slice(6)].join("-") as IsoDate;
  if (knownDates.size < MOST_KNOWN_DATES) {
    datesByDays.set(days, date);
    knownDates.add(date);
  }
  return date;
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
