// Paths with `*`, `?` and `**`.
import { readdirSync, statSync, type Dirent } from "node:fs";
import { join } from "node:path";
import { SLOT, type LocalFile } from "../connector.js";
import { codeOf, explain } from "../errors.js";

/** A pattern, split at the last folder that has no wildcard. */
export interface Pattern {
  /** Empty, or with a slash at its end. */
  readonly folder: string;
  /** For each part of the rest, its test, or nothing for `**`. */
  readonly parts: ReadonlyArray<RegExp | undefined>;
  /** The start of its first part, up to a wildcard. */
  readonly prefix: string;
}

/** Whether a path has a wildcard. */
export function isPattern(path: string): boolean {
  return /[*?]/.test(path);
}

/** Reads a pattern. A wildcard does not match a hidden name, Excel's `~$` files or a run's `_run`. */
export function parsePattern(path: string, wildcards = /[*?]/): Pattern {
  const text = process.platform === "win32" ? path.replaceAll("\\", "/") : path;
  const first = text.search(wildcards);
  const folder = text.slice(0, text.lastIndexOf("/", first) + 1);
  const parts = text
    .slice(folder.length)
    .replace(/(?<=^|\/)\*\*(?=[^/]*$)/, "**/*")
    .split("/")
    .map((part) => {
      const source = Array.from(part.replaceAll(/\*+/g, "*"), (mark) =>
        wildcards.test(mark)
          ? mark === "?"
            ? "."
            : mark === "*"
              ? ".*"
              : ".+"
          : mark.replace(/[$()*+.?[\\\]^{|}]/, "\\$&"),
      ).join("");
      return part === "**"
        ? undefined
        : new RegExp(`^${wildcards.test(part.charAt(0)) ? "(?!\\.|~\\$|_run$)" : ""}${source}$`, "su");
    });
  return { folder, parts, prefix: text.slice(folder.length, first) };
}

/** Whether a path from the pattern's folder matches it. */
export function matches({ parts }: Pick<Pattern, "parts">, path: string): boolean {
  let at = reach(parts, [0]);
  for (const name of path.split("/")) at = step(parts, at, name);
  return at.includes(parts.length);
}

/** The local files that match, by their path from the pattern's folder, which is at `base`. `**` follows no link. */
export function localMatches({ parts }: Pick<Pattern, "parts">, base: string): string[] {
  const walk = (folder: string, at: readonly number[]): string[] =>
    entriesOf(join(base, folder)).flatMap((entry) => {
      const [path, isLink] = [folder + entry.name, entry.isSymbolicLink()];
      const next = step(parts, isLink ? at.filter((index) => parts[index]) : at, entry.name);
      const isFolder =
        next.length > 0 &&
        (isLink ? statSync(join(base, path), { throwIfNoEntry: false }) : entry)?.isDirectory();
      if (isFolder) return next.some((index) => index < parts.length) ? walk(`${path}/`, next) : [];
      return next.includes(parts.length) ? [path] : [];
    });
  return inNameOrder(walk("", reach(parts, [0])));
}

/** The files that are at an output's path with slots in it. */
export function filesAt({ path, name }: LocalFile): LocalFile[] {
  const [pattern, shown] = [path, name].map((text) => parsePattern(text, new RegExp(SLOT))) as [
    Pattern,
    Pattern,
  ];
  return localMatches(pattern, pattern.folder).map((own) => ({
    path: join(pattern.folder, own),
    name: shown.folder + own,
  }));
}

/** Names by code point, which is the same in every locale. */
export function inNameOrder(names: readonly string[]): string[] {
  return names
    .map((name) => Buffer.from(name))
    .toSorted((a, b) => a.compare(b))
    .map(String);
}

/** The parts that may come after a name, given those that could match it. */
function step(parts: Pattern["parts"], at: readonly number[], name: string): number[] {
  return reach(
    parts,
    at.flatMap((index) =>
      index === parts.length
        ? []
        : parts[index] === undefined
          ? /^(?:\.|_run$)/.test(name)
            ? []
            : index
          : parts[index].test(name)
            ? index + 1
            : [],
    ),
  );
}

/** `**` may also stand for no folder. */
function reach(parts: Pattern["parts"], at: readonly number[]): number[] {
  const all = new Set(at);
  for (const index of all) if (index < parts.length && parts[index] === undefined) all.add(index + 1);
  return [...all];
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return [];
    throw explain(`cannot list ${folder}`, error);
  }
}
