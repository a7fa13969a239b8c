import { resolve } from "node:path";
import { Diagnostics } from "../compiler/diagnostics.js";
import { findPlaypen } from "../project/find.js";
import { regenerate } from "../project/regenerate.js";
import { playpenTypeErrors } from "../project/typescript/check-playpen.js";
import { playpenSpec, watchFiles } from "../project/watch.js";
import { interruption } from "./interrupt.js";
import { printDiagnostics, printFailure, summarize, tell } from "./print.js";
import { report } from "./queues.js";

/** `gen watch`. */
export async function watchCommand(): Promise<number> {
  const root = findPlaypen(process.cwd());
  tell("Watching src/ for changes. Ctrl-C stops.");
  let hadErrors = false;
  const rebuild = async (seek: (path: string) => void): Promise<string[]> => {
    const generation = await regenerate(root, seek);
    if (report(generation) !== 0) return [];
    const errors = Diagnostics.of(playpenTypeErrors(root, generation));
    printDiagnostics(errors);
    if (hadErrors && errors.errorCount === 0) summarize("No type errors.");
    hadErrors = errors.errorCount > 0;
    return [...generation.files.keys()].map((path) => resolve(root, path));
  };
  await watchFiles(
    playpenSpec(root, /^src\/[^/]+\.strm$/i),
    (seek) => rebuild(seek).catch((error: unknown) => (printFailure(error), [])),
    interruption(),
  );
  return 0;
}
