import { join } from "node:path";
import { findPlaypen, sourcePaths } from "../playpen/find.js";
import { watchFiles } from "../playpen/watch.js";
import { interruption } from "./interrupt.js";
import { printFailure, tell } from "./print.js";
import { generateAndReport } from "./queues.js";

/** `gen watch`. */
export async function watchCommand(): Promise<number> {
  const root = findPlaypen(process.cwd());
  const folder = join(root, "src");
  const files = (): string[] => sourcePaths(root).map((path) => join(root, path));
  tell("Watching src/ for changes. Ctrl-C stops.");
  const rebuild = (): Promise<unknown> => generateAndReport(root).catch(printFailure);
  await watchFiles({ folders: [folder], depth: 0, files }, rebuild, interruption());
  return 0;
}
