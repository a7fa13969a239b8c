// What `.playpen/` remembers from one run to the next. Each note says for itself whether it still holds.
import { mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { PACKAGE_ROOT, VERSION } from "../../runtime/entries/basics.js";
import { replaceFile } from "./replace-file.js";

/** A note that this installation has written in this playpen, if there is one. */
export function readNote<Note>(root: string, name: string): Note | undefined {
  try {
    const { writer, note } = JSON.parse(readFileSync(pathOf(root, name), "utf8")) as {
      writer: string;
      note: Note;
    };
    return writer === writerIn(root) ? note : undefined;
  } catch {
    return undefined;
  }
}

export function writeNote(root: string, name: string, note: object): void {
  try {
    mkdirSync(dirname(pathOf(root, name)), { recursive: true });
    replaceFile(pathOf(root, name), JSON.stringify({ writer: writerIn(root), note }));
  } catch {
    // Without the note, the next run only does the work again.
  }
}

function pathOf(root: string, name: string): string {
  return join(root, ".playpen", `${encodeURIComponent(name)}.json`);
}

function writerIn(root: string): string {
  return [
    VERSION,
    PACKAGE_ROOT,
    statSync(fileURLToPath(import.meta.url)).ctimeMs,
    process.version,
    root,
  ].join();
}
