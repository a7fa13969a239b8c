import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, explain } from "../../runtime/entries/basics.js";
import { hasHeader } from "../compiler/emit/header.js";
import { isUntouched } from "../compiler/emit/seal.js";
import type { Generation } from "../compiler/generate.js";
import { replaceFile } from "./replace-file.js";
import { STUB_PATH, stubsOnDisk } from "./stubs.js";

/** How the files on disk differ from a generation. */
export interface Changes {
  /** Generated files that are missing or different. */
  readonly stale: readonly string[];
  /** Generated files that nothing generates any more. */
  readonly leftover: readonly string[];
  /** Stubs that are missing, or that nobody has edited and whose statement or tables have changed. */
  readonly newStubs: readonly string[];
  /** Stubs that nobody has edited, and whose node no process has. */
  readonly spareStubs: readonly string[];
}

/** Compares a generation with the disk, and adds to its diagnostics what is in the way or unused. */
export function findChanges(root: string, { files, stubs, diagnostics, skipped }: Generation): Changes {
  const stale = [...files].flatMap(([path, text]) => {
    const present = readIfPresent(root, path);
    if (present !== undefined && !hasHeader(present)) {
      diagnostics.error(
        path,
        "a generated file belongs here, but this one lacks the generated header; move it away",
      );
    }
    return present === text ? [] : [path];
  });
  const newStubs = [...stubs].flatMap(([path, text]) => {
    const present = readIfPresent(root, path);
    return present === undefined || (present !== text && isUntouched(present)) ? [path] : [];
  });
  // What belongs to a file that could not be read may still be wanted.
  if (skipped.length > 0) return { stale, leftover: [], newStubs, spareStubs: [] };
  const unused = stubsOnDisk(root).filter((path) => !stubs.has(path));
  const spareStubs = unused.filter((path) => isUntouched(readIfPresent(root, path) ?? ""));
  const leftover = candidates(root).filter(
    (path) => !files.has(path) && !STUB_PATH.test(path) && hasHeader(readIfPresent(root, path) ?? ""),
  );
  return { stale, leftover, newStubs, spareStubs };
}

/** Brings the disk in line with a generation. */
export function applyChanges(
  root: string,
  { files, stubs }: Generation,
  { stale, leftover, newStubs, spareStubs }: Changes,
): void {
  const each = (
    paths: readonly string[],
    doing: string,
    action: (file: string, path: string) => void,
  ): void => {
    for (const path of paths) {
      try {
        action(join(root, path), path);
      } catch (error) {
        // Another `gen` at work in the same playpen got there first.
        if (codeOf(error) !== "EEXIST" || doing !== "create") throw explain(`cannot ${doing} ${path}`, error);
      }
    }
  };
  each([...leftover, ...spareStubs], "remove", (file) => {
    rmSync(file, { force: true });
    if (readdirSync(dirname(file)).length === 0) rmdirSync(dirname(file));
  });
  const folders = new Set([...stale, ...newStubs].map((path) => dirname(path)));
  each([...folders], "make", (folder) => mkdirSync(folder, { recursive: true }));
  each(stale, "write", (file, path) => replaceFile(file, files.get(path) ?? ""));
  each(newStubs, "create", (file, path) => {
    // Its owner may have saved it in the meantime.
    if (isUntouched(readIfPresent(root, path) ?? "")) replaceFile(file, stubs.get(path) ?? "");
    else writeFileSync(file, stubs.get(path) ?? "", { flag: "wx" });
  });
}

/** The files in the folders that generation writes to. */
function candidates(root: string): string[] {
  const entries = (folder: string, wantFolders: boolean): string[] =>
    (existsSync(join(root, folder)) ? readdirSync(join(root, folder), { withFileTypes: true }) : [])
      .filter((entry) => entry.isDirectory() === wantFolders)
      .map(({ name }) => `${folder}/${name}`);
  const folders = [
    "src/queues",
    "src/processes",
    "src/python",
    "src/python/playpen",
    ...entries("src/nodes", true),
  ];
  return folders
    .flatMap((folder) => entries(folder, false))
    .filter((path) => /\.(?:ts|py|proto)$/.test(path));
}

function readIfPresent(root: string, path: string): string | undefined {
  try {
    return existsSync(join(root, path))
      ? readFileSync(join(root, path), "utf8").replaceAll("\r\n", "\n")
      : undefined;
  } catch (error) {
    throw explain(`cannot read ${path}`, error);
  }
}
