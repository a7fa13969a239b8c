/** Why a queue class has refused a value or some bytes. Unlike messages, these do not change. */
export type ErrorCode =
  | "required"
  | "wrong_type"
  | "not_in_values"
  | "below_min"
  | "above_max"
  | "too_many_digits"
  | "too_long"
  | "unknown_field"
  | "damaged"
  | "wrong_schema"
  | "bad_row";

/** A mistake in the user's files or set-up. Its message is printed alone, with no stack trace. */
export class PlaypenError extends Error {
  override name = "PlaypenError";
  declare code?: ErrorCode | undefined;
}

/** A value that does not fit its field. Whoever knows the row's place adds it. */
export class ValueError extends PlaypenError {
  constructor(message: string, code: ErrorCode = "wrong_type") {
    super(message);
    this.code = code;
  }
}

const LONGEST_ECHO = 60;
const MOST_SHOWN = 8;

/** Quotes a user's text for a message, cut short if it is long. */
export function quote(text: string): string {
  if (text.length <= LONGEST_ECHO) return JSON.stringify(text);
  return `${JSON.stringify(text.slice(0, LONGEST_ECHO))}… (${count(text.length, "character")})`;
}

/** Shows any value for a message, cut short if it is long. */
export function show(value: unknown, isInner = false): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof Date && !Number.isNaN(value.getTime())) return `the Date ${value.toISOString()}`;
  if (Reflect.get(value, Symbol.toStringTag) === "Decimal")
    return (value as { toString(): string }).toString();
  const kind = (value as { constructor?: { name?: string } }).constructor?.name ?? "Object";
  if (isInner || (kind !== "Array" && kind !== "Object")) return `[${kind}]`;
  const keys = Object.keys(value);
  const parts = keys
    .slice(0, MOST_SHOWN)
    .map((key) => `${kind === "Array" ? "" : `${key}: `}${show(Reflect.get(value, key), true)}`);
  const inside = [...parts, ...(keys.length > MOST_SHOWN ? ["…"] : [])].join(", ");
  return kind === "Array" ? `[${inside}]` : `{${inside && ` ${inside} `}}`;
}

/** The error for a value of the wrong kind. */
export function expected(what: string, value: unknown): ValueError {
  return new ValueError(`expected ${what}, got ${show(value)}`);
}

/** Groups a whole number's digits, the same way in every locale. */
export function grouped(amount: number): string {
  return String(amount).replaceAll(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 row", "1,200 rows". */
export function count(amount: number, noun: string): string {
  return `${grouped(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Joins names for a message, leaving out the end of a long list. */
export function list(names: Iterable<string>): string {
  const all = [...names];
  const shown = all.slice(0, 12).join(", ");
  return all.length > 12 ? `${shown} and ${grouped(all.length - 12)} more` : shown;
}

/** Adds a row's place to a `ValueError`, and leaves any other error as it is. */
export function atPlace(place: string, error: unknown): unknown {
  return error instanceof ValueError ? new ValueError(`${place}: ${error.message}`, error.code) : error;
}
