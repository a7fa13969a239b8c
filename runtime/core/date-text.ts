import { dateOf, dateTimeFrom, epochDays, type IsoDateTime } from "./calendar.js";
import { PlaypenError, quote } from "./errors.js";

/** Which of the first two numbers is the day, in a date such as `01/02/2025`. */
export type DayOrder = "day-first" | "month-first";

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
const FRACTION = String.raw`(?:[.,](?<f>\d{1,12}))?`;
const HALF_DAY = String.raw`(?:\s*(?<half>[ap])\.?m\.?)?`;
const CLOCK = String.raw`(?:t|:|,?\s+)(?<h>\d{1,2}):(?<n>\d{2})(?::(?<s>\d{2})${FRACTION})?${HALF_DAY}`;
const COMPACT_CLOCK = String.raw`[t ]?(?<h>\d{2})(?<n>\d{2})(?<s>\d{2})${FRACTION}`;
const WEEKDAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?`;
const NAME = String.raw`(?<name>[a-z]{3,9})\.?`;
const ORDINAL_DAY = String.raw`(?<d>\d{1,2})(?:st|nd|rd|th)?`;

function form(date: string, clock = CLOCK): RegExp {
  return new RegExp(`^${date}(?:${clock})?${ZONE}$`, "i");
}

const CLEAR_FORMS = [
  form(String.raw`(?<y>\d{4})([-/.])(?<m>\d{1,2})\2(?<d>\d{1,2})`),
  form(String.raw`(?<y>\d{4})(?<m>\d{2})(?<d>\d{2})`, COMPACT_CLOCK),
  form(String.raw`(?<y>\d{4})(?<m>\d{2})(?<d>\d{2})`),
  form(String.raw`${WEEKDAY}${ORDINAL_DAY}\.?[-/ ]?${NAME},?[-/ ]?(?<y>\d{4})`),
  form(String.raw`${WEEKDAY}${NAME}[-/ ]${ORDINAL_DAY},?[-/ ](?<y>\d{4})`),
  form(String.raw`(?<y>\d{4})[-/ ]${NAME}[-/ ](?<d>\d{1,2})`),
];

const ORDERED_FORMS: Record<DayOrder, RegExp> = {
  "day-first": form(String.raw`(?<d>\d{1,2})([-/.])(?<m>\d{1,2})\2(?<y>\d{4})`),
  "month-first": form(String.raw`(?<m>\d{1,2})([-/.])(?<d>\d{1,2})\2(?<y>\d{4})`),
};

const LONGEST_DATE = 80;

/** Reads a date whose form leaves no doubt: year first, or with the month's name. */
export function parseClear(text: string): Moment | undefined {
  for (const pattern of CLEAR_FORMS) {
    const moment = parseWith(pattern, text);
    if (moment !== undefined) return moment;
  }
  return undefined;
}

/** Reads a date such as `01/02/2025` in the given order. */
export function parseOrdered(text: string, order: DayOrder): Moment | undefined {
  return parseWith(ORDERED_FORMS[order], text);
}

/** Reads a date with a pattern from `compilePattern`. */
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

/** Compiles a pattern such as `dd/mm/yyyy`. One with no hours also accepts a usual time after it. */
export function compilePattern(pattern: string): RegExp {
  const refuse = (why: string): never => {
    throw new PlaypenError(`the date pattern ${quote(pattern)} ${why}; write one like dd/mm/yyyy`);
  };
  const tokens =
    pattern
      .trim()
      .toLowerCase()
      .match(/am\/pm|([a-z])\1*|[^a-z]/g) ?? [];
  const seen = new Set<string>();
  const isNumber = (token = ""): boolean => /^(y+|mm?|d+|h+|s+)$/.test(token);
  const source = tokens.map((token, at) => {
    // Between separators a leading zero is optional; in `ddmmyyyy` the width is all there is.
    const digits = isNumber(tokens[at - 1]) || isNumber(tokens[at + 1]) ? "\\d{2}" : "\\d{1,2}";
    const part = (name: string, match: string, role = name): string => {
      if (seen.has(role)) refuse(`has ${token} twice`);
      seen.add(role);
      return `(?<${name}>${match})`;
    };
    if (token === "yyyy") return part("y", "\\d{4}");
    if (token === "yy") return part("yy", "\\d{2}", "y");
    if (token === "mmm" || token === "mmmm") return part("name", "[a-z]{3,9}", "m");
    if (token === "mm" || token === "m") return part(seen.has("h") && !seen.has("n") ? "n" : "m", digits);
    if (token === "dd" || token === "d") return part("d", digits);
    if (token === "hh" || token === "h") return part("h", digits);
    if (token === "ss") return part("s", digits) + FRACTION;
    if (token === "am/pm" || token === "z" || token === "t") return token === "t" ? "t" : "";
    if (/[a-z]/.test(token)) refuse(`has the unknown part ${quote(token)}`);
    if (token === " ") return tokens[at + 1] === "am/pm" ? "" : "\\s+";
    return token.replace(/[$()*+.?[\\\]^{|}]/, "\\$&");
  });
  if (!seen.has("y") || !seen.has("m")) refuse("needs a year and a month");
  return seen.has("h") ? form(source.join("") + HALF_DAY, "") : form(source.join(""));
}
