import { getSystemErrorMap } from "node:util";
import { distance } from "fastest-levenshtein";
import { list, PlaypenError, quote, show } from "../core/errors.js";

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

/** An error whose message already names its step. */
export class StepError extends PlaypenError {
  constructor(
    readonly step: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Names the step in a user's mistake. Any other error is ours, and keeps its stack trace. */
export function inStep(step: string, error: unknown): Error {
  if (error instanceof PlaypenError && !(error instanceof StepError)) {
    return new StepError(step, `${step}: ${error.message}`, { cause: error });
  }
  return error instanceof Error ? error : new StepError(step, `${step}: ${show(error)}`);
}

/** An input that is not there, which the flag `optional` allows. */
export class AbsentError extends PlaypenError {}

/** Says that text is none of a field's `values`. */
export function notAValue(text: string, field: string, values: readonly string[]): string {
  return `${quote(text)} is not a value of ${field}${didYouMean(text, values) || `; its values are ${list(values)}`}`;
}
