// The files that generation reads, besides processes. Paths are from the playpen's root, with forward slashes.
import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { quote } from "../../runtime/entries/basics.js";
import type { Settings } from "./config.js";
import { Diagnostics, SourceFile } from "./diagnostics.js";
import type { SchemaFiles } from "./schema/model.js";

/** The path of the file that defines the fields. */
export const DICTIONARY = "src/dictionary.csv";
/** The path of the file that groups them into tables. */
export const TABLES = "src/tables.csv";
/** The path of the file that fixes their ids and numbers. */
export const LOCK = "src/queues.lock";
/** The path of a playpen's settings. */
export const CONFIG = "config.yaml";

/** How many folders up a package is looked for. */
const MOST_PARENTS = 24;

/** All the files that a playpen's generation reads, by their path. */
export type Sources = ReadonlyMap<string, Uint8Array>;

/** Gives a file's bytes, or nothing if there is no such file. */
export type Read = (path: string) => Uint8Array | undefined;

/** A playpen's settings, and the files that they lead to. */
export interface Inputs {
  readonly settings: Settings | undefined;
  readonly own: SchemaFiles;
  /** Each comes after those that it includes itself. */
  readonly includes: readonly SchemaFiles[];
  readonly templates: ReadonlyMap<string, SourceFile | undefined>;
}

/** Opens a playpen's schema files, its settings, and all that those name. */
export async function openInputs(read: Read, diagnostics: Diagnostics): Promise<Inputs> {
  const open = (path: string): SourceFile | undefined => decode(path, read(path), diagnostics);
  const filesIn = (folder: string): SchemaFiles => {
    const [dictionary, tables, lock] = [DICTIONARY, TABLES, LOCK].map((path) =>
      open(posix.join(folder, posix.basename(path))),
    );
    return { folder, dictionary, tables, lock };
  };
  const settingsIn = async (root: string, log: Diagnostics): Promise<Settings | undefined> => {
    const file = open(posix.join(root, CONFIG));
    return file && (await import("./config.js")).readSettings(file, log);
  };
  const [own, includes] = [filesIn("src"), [] as SchemaFiles[]];
  for (const path of [DICTIONARY, TABLES])
    if (read(path) === undefined) diagnostics.error("file", path, "the file is missing");
  // One folder may be reached by several paths, so it is known by what it holds.
  const contents = ({ dictionary, tables, lock }: SchemaFiles): string =>
    JSON.stringify([dictionary?.text, tables?.text, lock?.text]);
  const seen = new Set<string>();
  const follow = async (from: string, settings: Settings | undefined): Promise<void> => {
    for (const { text, place } of settings?.include ?? []) {
      const hasSchema = (folder: string): boolean =>
        [DICTIONARY, TABLES].some((path) => read(posix.join(folder, posix.basename(path))));
      const folder = candidates(from, text)
        .flatMap((root) => [posix.join(root, "src"), root])
        .find(hasSchema);
      if (folder === undefined) {
        diagnostics.error(
          "config",
          place,
          `cannot include ${quote(text)}: no folder or package of that name has dictionary.csv or tables.csv, itself or in src/`,
        );
        continue;
      }
      const [files, root] = [{ ...filesIn(folder), place }, folder.replace(/\/src$/, "")];
      if (seen.size === seen.add(contents(files)).size) continue;
      if (from !== "." && contents(files) === contents(own)) {
        diagnostics.error("cycle", place, "the includes go in a cycle, back to this playpen");
        continue;
      }
      const log = new Diagnostics();
      const theirs = await settingsIn(root, log);
      diagnostics.add(log.items.filter(({ severity }) => severity === "error"));
      await follow(root, theirs);
      includes.push(files);
    }
  };
  const settings = await settingsIn(".", diagnostics);
  await follow(".", settings);
  const templates = (settings?.emit ?? []).flatMap((entry) =>
    "template" in entry ? [[entry.template, open(plainPath(entry.template))] as const] : [],
  );
  return { settings, own, includes, templates: new Map(templates) };
}

/** The files that `openInputs` would read. */
export async function gatherSources(find: Read): Promise<Map<string, Uint8Array>> {
  const sources = new Map<string, Uint8Array>();
  const read: Read = (path) => {
    const bytes = sources.get(path) ?? find(path);
    if (bytes !== undefined) sources.set(path, bytes);
    return bytes;
  };
  await openInputs(read, new Diagnostics());
  return sources;
}

/** A path as the user wrote it, in the form that generation uses. */
export function plainPath(path: string): string {
  return posix.normalize(path.replaceAll("\\", "/")).replace(/(?<=.)\/$/, "");
}

/** Where an include may be: at its path, or in a `node_modules` from there up. */
function candidates(from: string, name: string): string[] {
  const path = plainPath(name);
  if (/^(?:\/|\w:)/.test(path)) return [path];
  const packages = Array.from(
    { length: name.startsWith(".") ? 0 : MOST_PARENTS },
    (_, up) => `${"../".repeat(up)}node_modules/${path}`,
  );
  return [path, ...packages].map((each) => posix.join(from, each));
}

/** A source's text, if there is such a file. */
export function decode(
  path: string,
  bytes: Uint8Array | undefined,
  diagnostics: Diagnostics,
): SourceFile | undefined {
  if (bytes === undefined) return undefined;
  const file = new SourceFile(path, new TextDecoder().decode(bytes));
  if (isUtf8(bytes) && !bytes.includes(0)) return file;
  const offset = Math.max(0, file.text.indexOf("\ufffd"));
  diagnostics.error(
    "file",
    file.at(offset),
    'the file is not UTF-8; save it as UTF-8 ("CSV UTF-8" in a spreadsheet)',
  );
  return undefined;
}
