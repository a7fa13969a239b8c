import { dateOf, dateTimeFrom, epochDays, type IsoDateTime } from "./calendar.js";

/** A date or time as read from text. */
export interface Moment {
  /** The day as it was written, before any zone is applied. */
  readonly days: number;
  /** The time of day as it was written. */
  readonly micros: number;
  readonly zoneMinutes: number;
  /** Whether the text had digits finer than a microsecond. */
  readonly tooFine: boolean;
}

type Parts = Partial<Record<string, string>>;

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);

const ZONE = String.raw`(?:\s*(?:z|utc|gmt)?(?<zone>[+-]\d{2}(?::?\d{2})?)?)`;
/** The digits after the seconds. */
export const FRACTION = String.raw`(?:[.,](?<f>\d{1,12}))?`;
/** An am or a pm. */
export const HALF_DAY = String.raw`(?:\s*(?<half>[ap])\.?m\.?)?`;
const CLOCK = String.raw`(?:t|:|,?\s+)(?<h>\d{1,2}):(?<n>\d{2})(?::(?<s>\d{2})${FRACTION})?${HALF_DAY}`;
const COMPACT_CLOCK = String.raw`[t ]?(?<h>\d{2})(?<n>\d{2})(?<s>\d{2})${FRACTION}`;
const WEEKDAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?`;
const NAME = String.raw`(?<name>[a-z]{3,9})\.?`;
const ORDINAL_DAY = String.raw`(?<d>\d{1,2})(?:st|nd|rd|th)?`;

/** The form of a date, which a time and a zone may follow. */
export function dateForm(date: string, clock = CLOCK): RegExp {
  return new RegExp(`^${date}(?:${clock})?${ZONE}$`, "i");
}

const CLEAR_FORMS = [
  dateForm(String.raw`(?<y>\d{4})([-/.])(?<m>\d{1,2})\2(?<d>\d{1,2})`),
  dateForm(String.raw`(?<y>\d{4})(?<m>\d{2})(?<d>\d{2})`, COMPACT_CLOCK),
  dateForm(String.raw`(?<y>\d{4})(?<m>\d{2})(?<d>\d{2})`),
  dateForm(String.raw`${WEEKDAY}${ORDINAL_DAY}\.?[-/ ]?${NAME},?[-/ ]?(?<y>\d{4})`),
  dateForm(String.raw`${WEEKDAY}${NAME}[-/ ]${ORDINAL_DAY},?[-/ ](?<y>\d{4})`),
  dateForm(String.raw`(?<y>\d{4})[-/ ]${NAME}[-/ ](?<d>\d{1,2})`),
];

const LONGEST_DATE = 80;

/** Reads a date whose form leaves no doubt: year first, or with the month's name. */
export function parseClear(text: string): Moment | undefined {
  for (const pattern of CLEAR_FORMS) {
    const moment = parseWith(pattern, text);
    if (moment !== undefined) return moment;
  }
  return undefined;
}

/** Reads a date of one form. */
export function parseWith(pattern: RegExp, text: string): Moment | undefined {
  const parts = text.length > LONGEST_DATE ? undefined : pattern.exec(text)?.groups;
  return parts === undefined ? undefined : momentOf(parts);
}

function momentOf(parts: Parts): Moment | undefined {
  const date = dateOf(yearOf(parts), monthOf(parts), Number(parts.d ?? 1));
  const [minute, second] = [Number(parts.n ?? 0), Number(parts.s ?? 0)];
  let hour = Number(parts.h ?? 0);
  if (parts.half !== undefined) {
    if (hour < 1 || hour > 12) return undefined;
    hour = (hour % 12) + (parts.half.toLowerCase() === "p" ? 12 : 0);
  }
  const zone = (parts.zone ?? "+00").replace(":", "");
  const [zoneHour, zoneMinute] = [Number(zone.slice(1, 3)), Number(zone.slice(3))];
  if (date === undefined || hour > 23 || minute > 59 || second > 59) return undefined;
  if (zoneHour > 18 || zoneMinute > 59) return undefined;
  const fraction = (parts.f ?? "").padEnd(6, "0");
  return {
    days: epochDays(date),
    micros: (hour * 3600 + minute * 60 + second) * 1e6 + Number(fraction.slice(0, 6)),
    zoneMinutes: (zoneHour * 60 + zoneMinute) * (zone.startsWith("-") ? -1 : 1),
    tooFine: Number(fraction.slice(6)) > 0,
  };
}

function yearOf({ y, yy }: Parts): number {
  if (yy === undefined) return Number(y);
  return Number(yy) + (Number(yy) < 69 ? 2000 : 1900);
}

function monthOf({ m, name }: Parts): number {
  if (name === undefined) return Number(m);
  return MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;
}

/** The instant in UTC, if it falls in years 1 to 9999. */
export function instantOf(moment: Moment): IsoDateTime | undefined {
  return dateTimeFrom(moment.days, moment.micros - moment.zoneMinutes * 60e6);
}
