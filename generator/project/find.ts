import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { explain, isPresent, isWithin, PlaypenError } from "../../runtime/entries/basics.js";
import { SourceFile } from "../compiler/diagnostics.js";
import { byCodeUnit } from "../compiler/name-map.js";
import { gatherSources } from "../compiler/sources.js";

/** The name of a process's file in `src/`. Editors' hidden copies are none. */
export const PROCESS_NAME = /^[^.~].*\.strm$/i;

/** The root of the playpen that a folder is in, if it is in one. It has no link in it, unless `spell` leaves those. */
export function playpenAround(
  folder: string,
  spell: (root: string) => string = realpathSync,
): string | undefined {
  if (["dictionary.csv", "tables.csv"].some((name) => existsSync(join(folder, "src", name))))
    return spell(folder);
  return dirname(folder) === folder ? undefined : playpenAround(dirname(folder), spell);
}

/** The root of the playpen that a folder must be in. */
export function findPlaypen(start: string): string {
  const root = playpenAround(start);
  if (root !== undefined) return root;
  throw new PlaypenError(
    `${start} is not in a playpen: no folder from there up has src/tables.csv. Make one with gen new <dir>, or add one to this project with gen init`,
  );
}

/** Reads a playpen's sources. `seek` hears of every path that is tried, whether or not there is such a file. */
export async function readSources(
  root: string,
  seek?: (path: string) => void,
): Promise<Map<string, Uint8Array>> {
  const find = (path: string): Buffer | undefined => {
    seek?.(resolve(root, path));
    return isFile(resolve(root, path)) && isPresent(resolve(root, path), path)
      ? readFile(root, path)
      : undefined;
  };
  const names = attempt("src", () => readdirSync(join(root, "src"))).filter((name) =>
    PROCESS_NAME.test(name),
  );
  return new Map([
    ...(await gatherSources(find)),
    ...names.map((name) => [`src/${name}`, readFile(root, `src/${name}`)] as const),
  ]);
}

/** Whether there is a file, or a link that should lead to one. */
function isFile(path: string): boolean {
  try {
    return !lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Reads a file of a playpen. */
export function readFile(root: string, path: string): Buffer {
  return attempt(path, () => readFileSync(resolve(root, path)));
}

/** Reads a file of the user's code, to point into it. */
export function readCode(root: string, path: string): SourceFile {
  return new SourceFile(path, new TextDecoder().decode(readFile(root, path)));
}

/**
 * The user's own files whose names match, by their path from the root. Links are followed. Data, packages, Python
 * environments and hidden folders are left out.
 */
export function userFiles(root: string, pattern: RegExp): string[] {
  const walk = (folder: string, above: readonly string[]): string[] => {
    const real = realpathSync(join(root, folder));
    // A link may lead to a folder that holds it.
    if (above.some((each) => isWithin(real, each)) || (folder !== "" && existsSync(join(real, "pyvenv.cfg"))))
      return [];
    return attempt(folder || root, () => readdirSync(real, { withFileTypes: true })).flatMap((entry) => {
      const path = folder + entry.name;
      if (/^(?:input|output)$|(?:^|\/)(?:\.[^/]*|node_modules|__pycache__|site-packages)$/.test(path))
        return [];
      if (entry.isSymbolicLink() && !existsSync(join(root, path))) return [];
      const isFolder = (entry.isSymbolicLink() ? statSync(join(root, path)) : entry).isDirectory();
      if (isFolder) return isReadable(join(root, path)) ? walk(`${path}/`, [...above, real]) : [];
      return pattern.test(path) ? [path] : [];
    });
  };
  return walk("", []).toSorted(byCodeUnit);
}

function isReadable(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function attempt<Result>(path: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw explain(`cannot read ${path}`, error);
  }
}
