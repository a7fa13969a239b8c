import { describeFailure } from "../../runtime/entries/basics.js";
import { UsageError } from "../api/usage-error.js";
import type { Diagnostics } from "../compiler/diagnostics.js";
import { formatDiagnostics } from "../compiler/format-diagnostics.js";
import { highlighted } from "./terminal.js";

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

/** Prints a command's result for a program to read. */
export function printJson(result: object): void {
  process.stdout.write(`${JSON.stringify(result, undefined, 2)}\n`);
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
