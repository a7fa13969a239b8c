import { count } from "../../runtime/entries/basics.js";
import { findPlaypen } from "../project/find.js";
import { regenerate, type Regeneration } from "../project/regenerate.js";
import { printDiagnostics, refuse, summarize } from "./print.js";

/** `gen queues`. */
export async function queuesCommand(): Promise<number> {
  return report(await regenerate(findPlaypen(process.cwd())));
}

/** Prints what a generation has done, and gives the exit status. */
export function report(result: Regeneration): number {
  if (result.changes === undefined) return refuse(result.diagnostics);
  printDiagnostics(result.diagnostics);
  const { stale, leftover, newStubs, spareStubs } = result.changes;
  const done = [
    stale.length > 0 && `${count(stale.length, "file")} written`,
    leftover.length > 0 && `${leftover.length} removed`,
  ];
  const processes = result.processes.length === 1 ? "1 process" : `${result.processes.length} processes`;
  summarize(
    `Generated ${count(result.tables.length, "queue")} and ${processes}: ${done.filter(Boolean).join(", ") || "up to date"}.`,
  );
  for (const path of newStubs) summarize(`New stub to edit: ${path}`);
  for (const path of spareStubs)
    summarize(`Removed ${path}, which had not been edited and is no longer used`);
  return 0;
}
