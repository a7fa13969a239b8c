import { count } from "../../runtime/errors.js";
import { findPlaypen } from "../playpen/find.js";
import { regenerate, type Regeneration } from "../playpen/regenerate.js";
import { printDiagnostics, refuse, summarize, tell } from "./print.js";

/** `gen queues`. */
export async function queuesCommand(): Promise<number> {
  return generateAndReport(findPlaypen(process.cwd()));
}

/** Generates, prints the result, and gives the exit status. */
export async function generateAndReport(root: string): Promise<number> {
  const result = await regenerate(root);
  if (result.changes === undefined) return refuse(result.diagnostics);
  printDiagnostics(result.diagnostics);
  const { stale, leftover } = result.changes;
  const done = [
    stale.length > 0 && `${count(stale.length, "file")} written`,
    leftover.length > 0 && `${leftover.length} removed`,
  ];
  const processes = result.processes.length === 1 ? "1 process" : `${result.processes.length} processes`;
  summarize(
    `Generated ${count(result.tables.length, "queue")} and ${processes}: ${done.filter(Boolean).join(", ") || "up to date"}.`,
  );
  for (const line of newStubLines(result)) summarize(line);
  return 0;
}

/** Generates for another command, and prints only what is wrong or new. Gives nothing after an error. */
export async function generateForUse(root: string): Promise<Regeneration | undefined> {
  const result = await regenerate(root);
  printDiagnostics(result.diagnostics);
  for (const line of newStubLines(result)) tell(line);
  return result.changes && result;
}

function newStubLines({ changes }: Regeneration): string[] {
  return (changes?.newStubs ?? []).map((path) => `New stub to edit: ${path}`);
}
