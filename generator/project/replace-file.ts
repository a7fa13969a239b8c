import {
  accessSync,
  constants,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { explain } from "../../runtime/entries/basics.js";

/** Writes a file so that no reader ever sees a part of it. */
export function replaceFile(path: string, contents: string | Uint8Array): void {
  const temporary = temporaryFor(path);
  try {
    writeFileSync(temporary, contents, { mode: statSync(path, { throwIfNoEntry: false })?.mode });
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** A file's bytes before and after a change, and its new path if it moves. */
export interface FileChange {
  readonly path: string;
  readonly before: Uint8Array;
  readonly after: Uint8Array;
  readonly movesTo?: string | undefined;
}

/** Changes every one of some files, or else none. A link stays, and the file that it leads to changes. */
export function replaceFiles(root: string, files: readonly FileChange[]): void {
  const staged: Array<{ path: string; target: string; temporary: string; before: Uint8Array }> = [];
  const moved: Array<[string, string]> = [];
  let [current, replaced] = ["", 0];
  try {
    for (const { path, before, after } of files) {
      const target = realpathSync(join(root, (current = path)));
      accessSync(target, constants.W_OK);
      if (!readFileSync(target).equals(before))
        throw new Error("it has just been changed by another program");
      staged.push({ path, target, temporary: temporaryFor(target), before });
      writeFileSync(temporaryFor(target), after, { mode: statSync(target).mode });
    }
    for (const { path, target, temporary } of staged) {
      current = path;
      renameSync(temporary, target);
      replaced++;
    }
    for (const { path, movesTo } of files) {
      if (movesTo === undefined) continue;
      const [from, to] = [join(root, path), join(root, (current = movesTo))];
      mkdirSync(dirname(to), { recursive: true });
      renameSync(from, to);
      moved.push([from, to]);
    }
  } catch (error) {
    for (const [from, to] of moved) renameSync(to, from);
    for (const { temporary } of staged) rmSync(temporary, { force: true });
    for (const { target, before } of staged.slice(0, replaced)) replaceFile(target, before);
    throw explain(`no file was changed, since ${current} cannot be written`, error);
  }
}

function temporaryFor(path: string): string {
  return `${path}.${process.pid}.tmp`;
}
