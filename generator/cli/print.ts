import { describeFailure } from "../../runtime/connect/errors.js";
import { count, PlaypenError } from "../../runtime/core/errors.js";
import { pathOf, type Diagnostic, type Diagnostics } from "../compiler/diagnostics.js";
import { byCodeUnit } from "../compiler/name-map.js";
import { highlighted } from "./terminal.js";

const WIDEST_SOURCE = 160;
const SCHEMA_FILES = ["src/dictionary.csv", "src/tables.csv"];

/** A mistake in how `gen` was called, which has its own exit status. */
export class UsageError extends PlaypenError {}

/** Mistakes in the user's sources or code. Its message lists them, each with its place. */
export class DiagnosticsError extends PlaypenError {
  constructor(diagnostics: Diagnostics) {
    super(formatDiagnostics(diagnostics).join("\n"));
  }
}

let isQuiet = false;

/** From now on, prints only problems and what a command was asked to list. */
export function beQuiet(): void {
  isQuiet = true;
}

/** Whether progress and summaries are wanted. */
export function isTalking(): boolean {
  return !isQuiet;
}

/** Prints what a command was asked to list. */
export function say(text: string): void {
  process.stdout.write(`${highlighted(text, process.stdout)}\n`);
}

/** Prints a summary of what has been done. */
export function summarize(text: string): void {
  if (!isQuiet) say(text);
}

/** Prints a problem. */
export function note(text: string): void {
  process.stderr.write(`${highlighted(text, process.stderr)}\n`);
}

/** Prints what is going on. */
export function tell(text: string): void {
  if (!isQuiet) note(text);
}

/** Prints an error's message. One that lists diagnostics, or a fault of ours, already says what it is. */
export function printError(message: string): void {
  note(
    /^(?:internal error: |[^\n]*?: (?:error|warning): [^]*\n[\d,]+ errors?$)/.test(message)
      ? message
      : `error: ${message}`,
  );
}

/** Prints a failure, and gives its exit status. Only a fault of ours has a stack trace. */
export function printFailure(error: unknown): number {
  printError(describeFailure(error));
  return error instanceof UsageError ? 2 : 1;
}

/** Prints all diagnostics. */
export function printDiagnostics(diagnostics: Diagnostics): void {
  for (const text of formatDiagnostics(diagnostics)) note(text);
}

/** Says that a command's errors have kept it from writing, and gives its exit status. */
export function refuse(diagnostics: Diagnostics): number {
  printDiagnostics(diagnostics);
  note("Nothing was written.");
  return 1;
}

/** All diagnostics in the order of their files and lines, and then the number of errors. */
export function formatDiagnostics({ items }: Diagnostics): string[] {
  const rank = (item: Diagnostic): number => (SCHEMA_FILES.indexOf(pathOf(item)) + 3) % 3;
  const offset = ({ place }: Diagnostic): number => (typeof place === "string" ? -1 : place.offset);
  const sorted = items.toSorted(
    (a, b) => rank(a) - rank(b) || byCodeUnit(pathOf(a), pathOf(b)) || offset(a) - offset(b),
  );
  // A file that two processes include is checked twice.
  const distinct = new Map(sorted.map((item) => [formatDiagnostic(item), item]));
  const errors = [...distinct.values()].filter(({ severity }) => severity === "error").length;
  return [...distinct.keys(), ...(errors > 0 ? [count(errors, "error")] : [])];
}

function formatDiagnostic({ severity, place, message }: Diagnostic): string {
  if (typeof place === "string") return `${place}: ${severity}: ${message}`;
  const { line, column, source } = place.file.locate(place.offset);
  const from = Math.max(0, column - WIDEST_SOURCE + 40);
  const excerpt = source.slice(from, from + WIDEST_SOURCE).replaceAll("\t", " ");
  return `${place.file.path}:${line}:${column}: ${severity}: ${message}\n    ${excerpt}\n    ${"^".padStart(column - from)}`;
}
