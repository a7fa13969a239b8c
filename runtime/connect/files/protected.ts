import { accessSync, constants, statSync } from "node:fs";
import { join, relative } from "node:path";
import { PlaypenError } from "../../core/errors.js";
import { reasonOf } from "../errors.js";
import { fileIdentity, isPresent, isWithin } from "./paths.js";

/** What no output may replace or add to, and why. */
const OWN_PATHS = Object.entries({
  src: "src/ holds the playpen's own sources",
  node_modules: "node_modules/ holds installed packages",
  ".git": ".git/ holds the repository",
  ".playpen": ".playpen/ holds the code that runs",
  "package.json": "that is the playpen's own package.json",
  "tsconfig.json": "that is the playpen's own tsconfig.json",
  "config.yaml": "that is the playpen's own config.yaml",
  "input/joboptions.json": "that file holds the playpen's job options",
});

/** Refuses a target that is one of the playpen's own files or a run's record, by any path, or that is read-only. */
export function checkWritable(root: string, path: string, name: string): void {
  for (const spell of [(each: string): string => each.toLowerCase(), fileIdentity]) {
    const isRecord = /^[^/\\]+[/\\]_run(?:[/\\]|$)/.test(relative(spell(join(root, "output")), spell(path)));
    const why = isRecord
      ? "_run/ holds the run's own records"
      : OWN_PATHS.find(([own]) => isWithin(spell(join(root, own)), spell(path)))?.[1];
    if (why !== undefined) throw new PlaypenError(`cannot write ${name}: ${why}`);
  }
  checkReplaceable(path, name);
}

/** Refuses what a plain write would not change. A rename asks only the folder, so it would. */
export function checkReplaceable(path: string, name: string): void {
  if (!isPresent(path, `cannot write ${name}`)) return;
  try {
    const stat = statSync(path);
    if (!stat.isFile()) throw new Error("it exists and is not a regular file");
    // Root may write any file, but the mode still says what is meant.
    if ((stat.mode & 0o222) === 0)
      throw new Error("it is read-only; make it writable, or choose another target");
    accessSync(path, constants.W_OK);
  } catch (error) {
    throw new PlaypenError(`cannot write ${name}: ${reasonOf(error)}`);
  }
}
