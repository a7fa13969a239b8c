import { lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { PlaypenError } from "../../core/errors.js";
import { codeOf } from "../errors.js";

/**
 * Whether anything is at a path. What cannot be looked at counts as there, and a link that leads nowhere is an
 * error, since neither may give way to a default or to a file further along.
 */
export function isPresent(path: string, shown = path): boolean {
  try {
    statSync(path);
    return true;
  } catch (error) {
    if (codeOf(error) !== "ENOENT") return codeOf(error) !== "ENOTDIR";
  }
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
    throw new PlaypenError(
      `${shown}: the link ${basename(path)} leads to ${readlinkSync(path)}, which is not there`,
    );
  if (dirname(path) !== path) isPresent(dirname(path), shown);
  return false;
}

/** A path with no link in it, whether or not its file exists. */
export function followLinks(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(followLinks(dirname(path)), basename(path));
  }
}

/** The same for any two paths of one file. Case is ignored, since some disks ignore it. */
export function fileIdentity(path: string): string {
  return followLinks(path).toLowerCase();
}

/** Whether a path is a folder itself, or lies under it. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** Text that changes whenever a regular file does. Anything else, such as a pipe, has none. */
export function fileVersion(path: string): string | undefined {
  try {
    const stat = statSync(path, { bigint: true });
    return stat.isFile() ? [stat.dev, stat.ino, stat.size, stat.mtimeNs, stat.ctimeNs].join() : undefined;
  } catch {
    return undefined;
  }
}
