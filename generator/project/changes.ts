import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { attempt, codeOf, explain, sha256 } from "../../runtime/entries/basics.js";
import { hasHeader } from "../compiler/emit/header.js";
import { paths } from "../compiler/emit/names.js";
import { isUntouched } from "../compiler/emit/seal.js";
import type { Generation } from "../compiler/generate.js";
import { LOCK } from "../compiler/sources.js";
import { readEmitted, recordEmitted } from "./emitted.js";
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
export function findChanges(
  root: string,
  { files, stubs, diagnostics, skipped, locks }: Generation,
): Changes {
  // A user's template gives no header, so the lock says which of its files are ours.
  const listed = new Set([LOCK, ...(locks?.before.files ?? [])]);
  const stale = [...files].flatMap(([path, text]) => {
    const present = readIfPresent(root, path);
    if (present !== undefined && present !== text && !hasHeader(present) && !listed.has(path)) {
      const why = locks?.after.files.includes(path)
        ? "no template has written this one"
        : "this one lacks the generated header";
      diagnostics.error("generated-file", path, `a generated file belongs here, but ${why}; move it away`);
    }
    return present === text ? [] : [path];
  });
  const newStubs = [...stubs].flatMap(([path, text]) => {
    const present = readIfPresent(root, path);
    return present === undefined || (present !== text && isUntouched(present)) ? [path] : [];
  });
  // What belongs to a file that could not be read may still be wanted.
  const isWhole = skipped.length === 0;
  const spareStubs = (isWhole ? stubsOnDisk(root) : []).filter(
    (path) => !stubs.has(path) && isUntouched(readIfPresent(root, path) ?? ""),
  );
  const folders = new Set([...(locks?.before.folders ?? []), ...(locks?.after.folders ?? [])]);
  const emitted = readEmitted(root);
  const isOfSchema = (path: string): boolean =>
    /\/core\/|(?:^|\/)index\.ts$/.test(path) ||
    locks?.before.tables.has(basename(path).replace(/\..*/, "")) === true;
  const found = [
    ...(isWhole ? ownFolders(root) : []).flatMap((folder) => entries(root, folder, false)),
    ...[...folders]
      .flatMap((out) => targetFolders(root, out))
      .flatMap((folder) => entries(root, folder, false))
      .filter(isOfSchema),
  ].filter((path) => /\.(?:ts|py|proto|json|sql)$/.test(path) && !STUB_PATH.test(path));
  const leftover = [...new Set([...found, ...emitted.keys(), ...listed])].filter((path) => {
    const present = files.has(path) ? undefined : readIfPresent(root, path);
    if (present === undefined) return false;
    if (hasHeader(present) || sha256(present) === emitted.get(path)) return true;
    if (listed.has(path))
      diagnostics.warning(
        "generated-file",
        path,
        "no template writes this file any more; it may have been edited, so it is kept",
      );
    return false;
  });
  return { stale, leftover, newStubs, spareStubs };
}

/** Brings the disk in line with a generation. */
export function applyChanges(
  root: string,
  generation: Generation,
  { stale, leftover, newStubs, spareStubs }: Changes,
): void {
  const { files, stubs } = generation;
  const each = (
    paths: readonly string[],
    doing: string,
    action: (file: string, path: string) => void,
  ): void => {
    for (const path of paths) {
      try {
        action(resolve(root, path), path);
      } catch (error) {
        // Another `gen` at work in the same playpen got there first.
        if (codeOf(error) !== "EEXIST" || doing !== "create") throw explain(`cannot ${doing} ${path}`, error);
      }
    }
  };
  each([...leftover, ...spareStubs], "remove", (file) => {
    rmSync(file, { force: true });
    for (
      let folder = dirname(file);
      readdirSync(folder).length === 0 && basename(folder) !== "src";
      folder = dirname(folder)
    )
      rmdirSync(folder);
  });
  const folders = new Set([...stale, ...newStubs].map((path) => dirname(path)));
  each([...folders], "make", (folder) => mkdirSync(folder, { recursive: true }));
  each(stale, "write", (file, path) => replaceFile(file, files.get(path) ?? ""));
  each([".playpen"], "write to", () => recordEmitted(root, generation));
  each(newStubs, "create", (file, path) => {
    // Its owner may have saved it in the meantime.
    if (isUntouched(readIfPresent(root, path) ?? "")) replaceFile(file, stubs.get(path) ?? "");
    else writeFileSync(file, stubs.get(path) ?? "", { flag: "wx" });
  });
}

/** The folders of a playpen that generation writes to. */
function ownFolders(root: string): string[] {
  return [
    ...withSubfolders(root, paths.queues),
    "src/processes",
    "src/python",
    paths.pythonPackage,
    ...entries(root, "src/nodes", true),
  ];
}

function targetFolders(root: string, out: string): string[] {
  return [out, ...withSubfolders(root, `${out}/core`)];
}

function withSubfolders(root: string, folder: string): string[] {
  return [folder, ...entries(root, folder, true).flatMap((inner) => withSubfolders(root, inner))];
}

function entries(root: string, folder: string, wantFolders: boolean): string[] {
  return (attempt(() => readdirSync(resolve(root, folder), { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isDirectory() === wantFolders)
    .map(({ name }) => (folder === "." ? name : `${folder}/${name}`));
}

/** What has been read, with the state of each file at the time. Watch mode would otherwise read them all on each save. */
const known = new Map<string, { stamp: string; text: string }>();
/** A file that is younger than this could change again without changing its stamp. */
const SETTLED_MS = 50;

function readIfPresent(root: string, path: string): string | undefined {
  const file = resolve(root, path);
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats === undefined) return undefined;
    const [stamp, last] = [`${stats.ino} ${stats.size} ${stats.ctimeMs}`, known.get(file)];
    if (last?.stamp === stamp) return last.text;
    const isSettled = Date.now() - stats.ctimeMs > (stats.ctimeMs % 1000 === 0 ? 2000 : SETTLED_MS);
    const text = readFileSync(file, "utf8").replaceAll("\r\n", "\n");
    if (isSettled) known.set(file, { stamp, text });
    return text;
  } catch (error) {
    throw explain(`cannot read ${path}`, error);
  }
}
