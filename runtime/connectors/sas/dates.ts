import { numText } from "../../batch/types/num.js";
import { Time, Unusable } from "../../connect/values/source-value.js";

/** What a column holds. SAS stores dates and times as numbers, which only their format tells apart. */
export type SasKind = "number" | "text" | "date" | "datetime" | "time";

const ISO = "(?:B|E|IS|ND)8601";
const LANGUAGE =
  "(?:AFR|CAT|CRO|CSY|DAN|DES|DEU|ENG|ESP|EUR|FIN|FRA|FRS|HUN|ITA|MAC|NLD|NOR|POL|PTG|RUS|SLO|SVE)DF";

const DATES = family(
  "DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|YYQZ",
  "WEEKDAT[EX]|WEEKDAY|(?:YY)?WEEK[UVW]|WORDDAT[EX]",
  "(?:DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(?:MMYY|YYMM|YYQR?)[CDNPS]?",
  "NENGO|JNENGOW?|MINGUO|HDATE|HEBDATE|JDATE(?:YMD|MD|MON|QTR|SEM|WK|YM)W?",
  "NLDATE(?:[LMS]|MD[LMS]?|MN|WN?|Y[MQ][LMS]?|Y[RW])?",
  `${ISO}DA|${LANGUAGE}(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)`,
);
const DATETIMES = family(
  "DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WEEKV|WKDATX|YEAR|YYQC)|JDATEYTW?|JNENGOTW?",
  "NLDATM(?:[LMSZ]|AP|DT|MD[LMS]?|MN|T[MZ]|W[NZ]?|Y[MQ][LMS]?|Y[RW])?",
  `${ISO}(?:D[NTXZ]|LX)|${LANGUAGE}DT`,
);
const TIMES = family(
  "TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIME|NLTIMAP|JTIME(?:H|HM|HMS)W?",
  `${ISO}(?:T[MXZ]|LZ)`,
);

const DAY_SECONDS = 86_400;
const DAYS_FROM_1960_TO_1970 = 3653;
const SKIPPED_LEAP_DAYS = [4000, 8000].map((year) => Date.UTC(year, 1, 29) / (DAY_SECONDS * 1000));

function family(...names: string[]): RegExp {
  // Some writers put the width in the name, as in DATE9.
  return new RegExp(String.raw`^(?:${names.join("|")})\d*(?:\.\d*)?$`, "i");
}

/** What a numeric column with this format holds. */
export function kindOfFormat(format: string): SasKind {
  if (DATES.test(format)) return "date";
  if (DATETIMES.test(format)) return "datetime";
  return TIMES.test(format) ? "time" : "number";
}

/** A SAS date, which counts days from 1960. */
export function fromDate(days: number): Time {
  const whole = Math.floor(days);
  if (whole === days) return new Time(unixDay(whole));
  return new Time(unixDay(whole), Math.round((days - whole) * DAY_SECONDS * 1e6));
}

/** A SAS datetime, which counts seconds from 1960, to the nearest microsecond. */
export function fromDateTime(seconds: number): Time {
  const days = Math.floor(seconds / DAY_SECONDS);
  return new Time(unixDay(days), Math.round((seconds - days * DAY_SECONDS) * 1e6));
}

/** A SAS time, which counts seconds from midnight, on 1970-01-01. */
export function fromTime(seconds: number): Time | Unusable {
  if (seconds >= 0 && seconds <= DAY_SECONDS) return new Time(0, Math.round(seconds * 1e6));
  // A time format may also be put on a datetime, which would come out ten years late.
  return new Unusable(`${numText(seconds)} seconds, which is no time of day; a num field takes the seconds`);
}

/** SAS has no 29 February in 4000 or 8000, so its 31DEC9999 would otherwise be read as the 29th. */
function unixDay(sasDay: number): number {
  let day = sasDay - DAYS_FROM_1960_TO_1970;
  for (const skipped of SKIPPED_LEAP_DAYS) if (day >= skipped) day++;
  return day;
}
