import { existsSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { watchFiles } from "../playpen/watch.js";
import { printFailure, tell, UsageError } from "./print.js";

/** `gen run --watch`. */
export async function watchRuns(
  root: string,
  runOnce: () => Promise<number>,
  signal: AbortSignal,
): Promise<number> {
  const folders = [join(root, "src"), join(root, "input")].filter((folder) => existsSync(folder));
  const isGenerated =
    /^src\/(?:queues\/|processes\/|nodes\/([^/]+)\/\1\.ts$|python\/(?:playpen\/|__pycache__))/;
  const files = (): string[] =>
    folders
      .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile() && !entry.name.startsWith("."))
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((file) => !isGenerated.test(relative(root, file).replaceAll("\\", "/")));
  const rerun = async (): Promise<void> => {
    await runOnce().catch((error: unknown) =>
      error instanceof UsageError ? Promise.reject(error) : printFailure(error),
    );
    if (!signal.aborted) tell("Watching src/ and input/ for changes. Ctrl-C stops.");
  };
  await watchFiles({ folders, depth: 20, files }, rerun, signal);
  return 0;
}
