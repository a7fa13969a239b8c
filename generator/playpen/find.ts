import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { explain, PlaypenError } from "../../runtime/errors.js";
import { SourceFile } from "../diagnostics.js";
import { byCodeUnit } from "../name-map.js";

/** Whether a file in `src/` is one that generation reads. Editors' hidden copies are not. */
function isSourceName(name: string): boolean {
  return name === "dictionary.csv" || name === "tables.csv" || /^[^.~].*\.strm$/i.test(name);
}

/** The root of the playpen that a folder is in, if it is in one. */
export function playpenAround(folder: string): string | undefined {
  if (["dictionary.csv", "tables.csv"].some((name) => existsSync(join(folder, "src", name))))
    return realpathSync(folder);
  return dirname(folder) === folder ? undefined : playpenAround(dirname(folder));
}

/** The root of the playpen that a folder must be in. */
export function findPlaypen(start: string): string {
  const root = playpenAround(start);
  if (root !== undefined) return root;
  throw new PlaypenError(
    `${start} is not in a playpen: no folder from there up has src/tables.csv. Make one with: gen new <dir>`,
  );
}

/** The paths of a playpen's sources, from its root. */
export function sourcePaths(root: string): string[] {
  return attempt("src", () => readdirSync(join(root, "src")))
    .filter(isSourceName)
    .map((name) => `src/${name}`);
}

/** Reads a playpen's sources. */
export function readSources(root: string): Map<string, Uint8Array> {
  return new Map(sourcePaths(root).map((path) => [path, readFile(root, path)]));
}

/** Reads a file of a playpen. */
export function readFile(root: string, path: string): Buffer {
  return attempt(path, () => readFileSync(join(root, path)));
}

/** Reads a file of the user's code, to point into it. */
export function readCode(root: string, path: string): SourceFile {
  return new SourceFile(path, new TextDecoder().decode(readFile(root, path)));
}

/** The user's own files whose names match, by their path from the root. Data, packages and hidden folders are left out. */
export function userFiles(root: string, pattern: RegExp, folder = ""): string[] {
  const entries = attempt(folder || root, () => readdirSync(join(root, folder), { withFileTypes: true }));
  return entries
    .flatMap((entry) => {
      const path = folder + entry.name;
      if (/^(?:input|output)$|(?:^|\/)(?:\.[^/]*|node_modules)$/.test(path)) return [];
      if (entry.isDirectory()) return userFiles(root, pattern, `${path}/`);
      return pattern.test(path) && existsSync(join(root, path)) ? [path] : [];
    })
    .toSorted(byCodeUnit);
}

function attempt<Result>(path: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw explain(`cannot read ${path}`, error);
  }
}
