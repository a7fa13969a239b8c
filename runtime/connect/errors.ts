import { getSystemErrorMap, inspect } from "node:util";
import { distance } from "fastest-levenshtein";

/** A mistake in the user's files or set-up. Its message is printed alone, with no stack trace. */
export class PlaypenError extends Error {
  override name = "PlaypenError";
}

/** A value that does not fit its field. Whoever knows the row's place adds it. */
export class ValueError extends PlaypenError {}

const LONGEST_ECHO = 60;

/** Quotes a user's text for a message, cut short if it is long. */
export function quote(text: string): string {
  if (text.length <= LONGEST_ECHO) return JSON.stringify(text);
  return `${JSON.stringify(text.slice(0, LONGEST_ECHO))}… (${count(text.length, "character")})`;
}

/** Shows any value for a message, cut short if it is long. */
export function show(value: unknown): string {
  if (typeof value === "string") return quote(value);
  return inspect(value, { depth: 0, maxArrayLength: 8, maxStringLength: 20, breakLength: Infinity });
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

/** Finds the candidate that `word` is most likely a slip for. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = word.toLowerCase();
  let best: string | undefined;
  let least = Math.max(1, Math.floor(typed.length / 3)) + 1;
  const all = [...candidates];
  for (const candidate of all) {
    const known = candidate.toLowerCase();
    if (Math.abs(known.length - typed.length) >= least) continue;
    const edits = isSwap(typed, known) ? 1 : distance(typed, known);
    if (edits < least && edits < Math.max(typed.length, known.length)) {
      [best, least] = [candidate, edits];
    }
  }
  const isStem = (a: string, b: string): boolean =>
    a.length >= 4 && b.toLowerCase().startsWith(a.toLowerCase());
  return best ?? all.find((known) => isStem(known, typed) || isStem(typed, known));
}

function isSwap(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at + 1 < a.length && b === a.slice(0, at) + a.charAt(at + 1) + a.charAt(at) + a.slice(at + 2);
}

/** A message's ending, `; did you mean "x"?`, or nothing when no candidate is near. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = closest(word, candidates);
  return match === undefined ? "" : `; did you mean "${match}"?`;
}

/** The `code` of a system or library error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Why an operation failed, without the call and path that Node adds to system errors. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return typeof error === "string" ? error : show(error);
  const isSystem = "syscall" in error && "errno" in error;
  return (isSystem ? getSystemErrorMap().get(Number(error.errno))?.[1] : undefined) ?? error.message;
}

/** A failure's message. Only a fault of ours has a stack trace. */
export function describeFailure(error: unknown): string {
  return error instanceof Error && !(error instanceof PlaypenError)
    ? `internal error: ${error.stack}`
    : reasonOf(error);
}

/** Says what was being done when `error` happened, unless it already explains itself. */
export function explain(doing: string, error: unknown): PlaypenError {
  if (error instanceof PlaypenError) return error;
  return new PlaypenError(`${doing}: ${reasonOf(error)}`, { cause: error });
}

/** An action's result, or nothing if it fails. */
export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** A commit whose answer was lost, so that its target may or may not have changed. */
export class InDoubtError extends PlaypenError {}
