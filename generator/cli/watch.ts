import { join } from "node:path";
import { Diagnostics } from "../diagnostics.js";
import { findPlaypen } from "../playpen/find.js";
import { regenerate } from "../playpen/regenerate.js";
import { playpenSpec, watchFiles } from "../playpen/watch.js";
import { playpenTypeErrors } from "../typescript/check-playpen.js";
import { interruption } from "./interrupt.js";
import { printDiagnostics, printFailure, summarize, tell } from "./print.js";
import { report } from "./queues.js";

/** `gen watch`. */
export async function watchCommand(): Promise<number> {
  const root = findPlaypen(process.cwd());
  tell("Watching src/ for changes. Ctrl-C stops.");
  let hadErrors = false;
  const rebuild = async (): Promise<string[]> => {
    const generation = await regenerate(root);
    if (report(generation) !== 0) return [];
    const errors = Diagnostics.of(playpenTypeErrors(root, generation));
    printDiagnostics(errors);
    if (hadErrors && errors.errorCount === 0) summarize("No type errors.");
    hadErrors = errors.errorCount > 0;
    return [...generation.files.keys()].map((path) => join(root, path));
  };
  await watchFiles(
    playpenSpec(root, /^src\/[^/]+\.(?:csv|strm)$/i),
    () => rebuild().catch((error: unknown) => (printFailure(error), [])),
    interruption(),
  );
  return 0;
}
