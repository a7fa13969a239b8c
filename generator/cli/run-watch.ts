import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../api/usage-error.js";
import { paths } from "../compiler/emit/names.js";
import { playpenSpec, watchFiles } from "../project/watch.js";
import { printFailure, tell } from "./print.js";

/** `gen run --watch`. */
export async function watchRuns(
  root: string,
  runOnce: () => Promise<number>,
  signal: AbortSignal,
): Promise<number> {
  const [code, input] = [playpenSpec(root, /^src\/(?!queues\.lock$)|^config\.yaml$/), join(root, "input")];
  const data = (): string[] =>
    (existsSync(input) ? readdirSync(input, { recursive: true, withFileTypes: true }) : [])
      .filter((entry) => !entry.isDirectory() && !entry.name.startsWith("."))
      .map((entry) => join(entry.parentPath, entry.name));
  const spec = {
    ...code,
    folders: [...code.folders, input].filter((folder) => existsSync(folder)),
    files: () => [...code.files(), ...data()],
  };
  const rerun = async (): Promise<string[]> => {
    const status = await runOnce().catch((error: unknown) =>
      error instanceof UsageError ? Promise.reject(error) : printFailure(error),
    );
    if (!signal.aborted) tell("Watching src/ and input/ for changes. Ctrl-C stops.");
    return status === 0 ? [join(root, paths.queues, "index.ts")] : [];
  };
  await watchFiles(spec, rerun, signal);
  return 0;
}
