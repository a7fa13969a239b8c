// Dates that can be read only once their order or their pattern is known.
import { dateForm, FRACTION, HALF_DAY, parseWith, type Moment } from "../../core/date-text.js";
import { PlaypenError, quote } from "../../core/errors.js";

/** Which of the first two numbers is the day, in a date such as `01/02/2025`. */
export type DayOrder = "day-first" | "month-first";

const ORDERED_FORMS: Record<DayOrder, RegExp> = {
  "day-first": dateForm(String.raw`(?<d>\d{1,2})([-/.])(?<m>\d{1,2})\2(?<y>\d{4})`),
  "month-first": dateForm(String.raw`(?<m>\d{1,2})([-/.])(?<d>\d{1,2})\2(?<y>\d{4})`),
};

/** Reads a date such as `01/02/2025` in the given order. */
export function parseOrdered(text: string, order: DayOrder): Moment | undefined {
  return parseWith(ORDERED_FORMS[order], text);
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
  return seen.has("h") ? dateForm(source.join("") + HALF_DAY, "") : dateForm(source.join(""));
}

/** A likely pattern for a date with a two-digit year, if the text is one. */
export function shortYearPattern(text: string): string | undefined {
  if (
    !/^\d{1,2}(?:([-/.])\d{1,2}\1|[-/ ]?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*[-/ ]?)\d{2}(?!\d)/i.test(
      text,
    )
  )
    return undefined;
  const [, mark = "", month = ""] = /^\d+([-/. ]?)(\d+|[a-z]+)/i.exec(text) ?? [];
  return ["dd", /\d/.test(month) ? "mm" : "mmm", "yy"].join(mark);
}
