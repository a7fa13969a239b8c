// What `emit` last wrote in this checkout. An `out` may hold other files too, so only these are ever removed from it.
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt, sha256 } from "../../runtime/entries/basics.js";
import type { Generation } from "../compiler/generate.js";
import { replaceFile } from "./replace-file.js";

const RECORD = ".playpen/emitted.txt";

/** Each file's path, with the hash of its text if it comes from a template and so has no header. */
export function readEmitted(root: string): Map<string, string> {
  return new Map(
    [...recordIn(root).matchAll(/^(\w*) (.+)$/gm)].map(([, hash = "", path = ""]) => [path, hash]),
  );
}

/** Records the files of a generation's `emit`. */
export function recordEmitted(root: string, { outs, files, locks }: Generation): void {
  const plain = new Set(locks?.after.files);
  const text = [...outs.keys()]
    .map((path) => `${plain.has(path) ? sha256(files.get(path) ?? "") : ""} ${path}\n`)
    .join("");
  if (text === recordIn(root)) return;
  mkdirSync(dirname(join(root, RECORD)), { recursive: true });
  replaceFile(join(root, RECORD), text);
}

function recordIn(root: string): string {
  return attempt(() => readFileSync(join(root, RECORD), "utf8")) ?? "";
}
