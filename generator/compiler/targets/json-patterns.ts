// Regular expressions for just the strings that `fromJson` takes, bounds included.
import { ISO_CLOCK, type Field } from "../../../runtime/entries/basics.js";

const YEAR = String.raw`(?!0000)\d{4}`;
const LEAP_YEAR = String.raw`(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:0[48]|[2468][048]|[13579][26])00)`;
const DAY = String.raw`(?:${YEAR}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)|${LEAP_YEAR}-02-29)`;

/** The pattern of an `int`, `decimal`, `date` or `datetime` field. That of a `datetime` cannot hold its bounds. */
export function patternOf({ type, precision = 0, scale = 0, min, max }: Field): string {
  if (type === "datetime") return `^(${DAY})${ISO_CLOCK}`;
  if (type === "date")
    return `^${min ? `(?=${min}|${after(min)})` : ""}${max ? `(?!${after(max)})` : ""}${DAY}$`;
  if (type === "int")
    return `^${bounds(min ?? String(-(2n ** 63n)), max ?? String(2n ** 63n - 1n))}-?(?:0|[1-9]\\d*)$`;
  const whole = precision > scale ? `(?:0|[1-9]\\d{0,${precision - scale - 1}})` : "0";
  return `^${bounds(min, max)}-?${whole}(?:\\.(?=\\d{1,99}$)\\d{0,${scale}}0*)?$`;
}

/** The strings that stand for the numbers which JSON lacks, as far as a `num` field allows them. */
export function nonFiniteWords({ type, required, min, max }: Field): string[] {
  const allowsNaN = type === "array" || (!required && min === undefined && max === undefined);
  return [
    ...(allowsNaN ? ["NaN"] : []),
    ...(max === undefined ? ["Infinity"] : []),
    ...(min === undefined ? ["-Infinity"] : []),
  ];
}

/** The range of the JSON numbers that an `int` field takes. */
export function wholeRange({ min, max }: Field): { minimum: number; maximum: number } {
  return {
    minimum: Math.max(Number(min ?? -Infinity), Number.MIN_SAFE_INTEGER),
    maximum: Math.min(Number(max ?? Infinity), Number.MAX_SAFE_INTEGER),
  };
}

/** Looks ahead for a number within bounds. */
function bounds(min: string | undefined, max: string | undefined): string {
  // Text that starts with the bound's own digits is that number or a larger one.
  const atLeast = (size: string): string => `(?:${above(size)}|${size.replace(".", "\\.")})`;
  const low =
    min === undefined
      ? ""
      : min === "0" || min.startsWith("-")
        ? `(?!-${above(min.replace("-", ""))})`
        : `(?=${atLeast(min)})`;
  return (
    low +
    (max === undefined ? "" : max.startsWith("-") ? `(?=-${atLeast(max.slice(1))})` : `(?!${above(max)})`)
  );
}

/** Matches the start of any larger number without a sign. */
function above(size: string): string {
  const digits = size.indexOf(".") < 0 ? size.length : size.indexOf(".");
  return `(?:\\d{${digits + 1}}|(?=\\d{${digits}})${after(size)})`;
}

/** Matches the start of text with the same layout that sorts later. */
function after(text: string): string {
  if (text === "") return String.raw`[.\d]*[1-9]`;
  const [first, rest] = [text.charAt(0), after(text.slice(1))];
  return /[0-8]/.test(first)
    ? `(?:[${Number(first) + 1}-9]|${first}${rest})`
    : `${first.replace(".", "\\.")}${rest}`;
}
