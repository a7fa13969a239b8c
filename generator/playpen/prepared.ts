import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { PACKAGE_ROOT, VERSION } from "../../runtime/package-root.js";
import type { Feed } from "../../runtime/run/estimate.js";
import type { Drawing } from "../pages/drawing.js";
import { sourcePaths } from "./find.js";
import { replaceFile } from "./replace-file.js";

/** All that `gen run` needs from generation and bundling. */
export interface Prepared {
  readonly process: string;
  /** The bundle's path, from the playpen's root. */
  readonly bundle: string;
  /** A hash of the bundle, which is the same on any machine. */
  readonly codeHash: string;
  /** The npm packages that the bundle imports. */
  readonly packages: readonly string[];
  readonly hasPython: boolean;
  readonly steps: readonly Feed[];
  /** The variables and `exec_when` flags that something in the playpen names. */
  readonly vars: readonly string[];
  readonly flags: readonly string[];
  /** The nodes that have `threads=`, and all others. */
  readonly threaded: readonly string[];
  readonly unthreaded: readonly string[];
  /** An output that appends, if there is one. */
  readonly appender?: string | undefined;
  /** The graph for the run's report. */
  readonly drawing: Drawing;
  /** Warnings, as printed. */
  readonly warnings: readonly string[];
}

interface Note {
  readonly prepared: Prepared;
  readonly files: readonly string[];
  readonly digest: string;
}

/** What was prepared under this key, if no file that it came from has changed since. */
export function recallPrepared(root: string, key: string): Prepared | undefined {
  try {
    const { prepared, files, digest } = JSON.parse(readFileSync(notePath(root, key), "utf8")) as Note;
    return digest === digestOf(root, files) ? prepared : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Notes what has been prepared, so that the next run need not load the generator. `read` are the
 * files that were read after the time `since`, and `written` those that were generated.
 */
export function rememberPrepared(
  root: string,
  key: string,
  prepared: Prepared,
  read: readonly string[],
  written: readonly string[],
  since: number,
): void {
  const files = [
    ...new Set([
      ...read,
      ...written,
      prepared.bundle,
      "tsconfig.json",
      "node_modules/playpen-gen/package.json",
    ]),
  ];
  const digest = digestOf(root, files);
  // A file that was saved in the meantime may not be the one that was read.
  const theirs = [...sourcePaths(root), ...read].filter((path) => !written.includes(path));
  if (
    theirs.some(
      (path) => (statSync(resolve(root, path), { throwIfNoEntry: false })?.ctimeMs ?? Infinity) >= since,
    )
  )
    return;
  replaceFile(notePath(root, key), JSON.stringify({ prepared, files, digest } satisfies Note));
}

function notePath(root: string, key: string): string {
  return join(root, ".playpen", `${encodeURIComponent(key)}.json`);
}

function digestOf(root: string, files: readonly string[]): string {
  const installed = statSync(fileURLToPath(import.meta.url)).ctimeMs;
  const hash = createHash("sha256").update(
    JSON.stringify([VERSION, PACKAGE_ROOT, installed, process.version, root]),
  );
  for (const path of [...sourcePaths(root), ...files]) {
    const contents =
      statSync(resolve(root, path), { throwIfNoEntry: false }) && readFileSync(resolve(root, path));
    hash.update(JSON.stringify([path, contents?.length])).update(contents ?? "");
  }
  return hash.digest("hex");
}
