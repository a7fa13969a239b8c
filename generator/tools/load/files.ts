import {
  constants,
  copyFileSync,
  linkSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf, count, explain, list, PlaypenError } from "../../../runtime/entries/basics.js";
import { CONNECTORS, formatOfPath, type RawOptions } from "../../../runtime/entries/connectors.js";
import { allWordsOf, stemOf, wordsOf } from "../../compiler/emit/names.js";
import { byCodeUnit, groupBy } from "../../compiler/name-map.js";

/** A file to load, and the table that it goes to. */
export interface LoadFile {
  readonly path: string;
  readonly shown: string;
  readonly table: string;
  /** If that is its own name cut short, all the words of its name. */
  readonly fullName?: string | undefined;
  readonly options: RawOptions;
  /** Why it cannot be loaded, if that is known already. */
  readonly problem?: string | undefined;
}

/** Which of a folder's files to load, and where to. */
export interface FileChoice {
  readonly ext?: string;
  readonly like?: string;
  readonly table?: string;
}

/** The files that some paths name. A folder gives its own data files, in the order of their names. */
export function findFiles(
  paths: readonly string[],
  choice: FileChoice,
  options: RawOptions,
  tell: (line: string) => void,
): LoadFile[] {
  const found = new Map(
    paths.flatMap((path) => filesAt(path, choice, tell)).map((path) => [resolve(path), path]),
  );
  if (found.size === 0) throw new PlaypenError("give a file or a folder to load");
  const plainName = (path: string): string => wordsOf(stemOf(path)) || "data";
  const longName = (path: string): string =>
    `${plainName(path)}_${wordsOf(basename(path).slice(stemOf(path).length))}`;
  const sharers = (nameOf: (path: string) => string): ((path: string) => string[]) => {
    const groups = groupBy(found.values(), nameOf);
    return (path) => groups.get(nameOf(path)) ?? [];
  };
  const fullName = (path: string): string => allWordsOf(stemOf(path));
  const withSameStem = sharers(fullName);
  const tableOf = (path: string): string =>
    withSameStem(path).length > 1 ? longName(path) : plainName(path);
  const withSameTable = sharers((path) => `${tableOf(path)} ${fullName(path)}`);
  return [...found].map(([path, shown]) => {
    const rivals = choice.table === undefined ? withSameTable(shown).filter((other) => other !== shown) : [];
    const problem =
      rivals.length === 0
        ? undefined
        : `it would share the table ${tableOf(shown)} with ${list(rivals)}; rename one, or give --table`;
    const isCut = choice.table === undefined && fullName(shown).length > plainName(shown).length;
    return {
      path,
      shown,
      table: choice.table ?? tableOf(shown),
      fullName: isCut ? fullName(shown) : undefined,
      options,
      problem,
    };
  });
}

function filesAt(path: string, { ext, like }: FileChoice, tell: (line: string) => void): string[] {
  let names: string[];
  try {
    if (!statSync(path).isDirectory()) return [path];
    names = readdirSync(path, { withFileTypes: true })
      .filter((entry) => !entry.isDirectory() && !/^(?:\.|~\$)/.test(entry.name))
      .map(({ name }) => name);
  } catch (error) {
    throw explain(`cannot read ${path}`, error);
  }
  const endings = ext
    ?.toLowerCase()
    .split(",")
    .map((ending) => `.${ending.trim().replace(/^\*?\./, "")}`);
  const hasEnding = (name: string): boolean =>
    endings?.some((ending) => [ending, `${ending}.gz`].some((end) => name.toLowerCase().endsWith(end))) ??
    formatOfPath(CONNECTORS, name) !== undefined;
  const matching = names
    .filter((name) => like === undefined || isLike(name, like) || isLike(stemOf(name), like))
    .toSorted(byCodeUnit);
  const others =
    endings === undefined
      ? matching.filter((name) => !hasEnding(name) && !/\.duckdb(?:\.wal)?$/.test(name))
      : [];
  if (others.length > 0)
    tell(`${count(others.length, "file")} in ${path} passed over, having no known ending: ${list(others)}`);
  if (!matching.some(hasEnding))
    throw new PlaypenError(`${path} has no ${ext || like ? "file that matches" : "data files"}`);
  return matching.filter(hasEnding).map((name) => join(path, name));
}

/** SQL's LIKE, ignoring case: `%` is any text, `_` any one character, and `\` escapes them. */
function isLike(name: string, pattern: string): boolean {
  const source = pattern.replaceAll(/\\?[^]/gu, (piece) =>
    piece === "%"
      ? ".*"
      : piece === "_"
        ? "."
        : `\\u{${piece
            .replace(/^\\(?=[^])/, "")
            .codePointAt(0)
            ?.toString(16)}}`,
  );
  return new RegExp(`^${source}$`, "isu").test(name);
}

/** Moves a file into a folder, with a number added if its name is taken there. Gives its new path. */
export function moveInto(folder: string, path: string): string {
  const [stem, ending] = [stemOf(path), basename(path).slice(stemOf(path).length)];
  try {
    mkdirSync(folder, { recursive: true });
    if (realpathSync(folder) === realpathSync(dirname(path))) return path;
    for (let number = 1; ; number++) {
      const target = join(folder, number === 1 ? stem + ending : `${stem}.${number}${ending}`);
      if (!placeCopy(path, target)) continue;
      rmSync(path);
      return target;
    }
  } catch (error) {
    throw explain(`cannot move it to ${folder}`, error);
  }
}

/** Unlike a rename, a link or an exclusive copy cannot overwrite. Says whether the name was free. */
function placeCopy(path: string, target: string): boolean {
  try {
    linkSync(realpathSync(path), target);
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    copyFileSync(path, target, constants.COPYFILE_EXCL);
  }
  return true;
}
