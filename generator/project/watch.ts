import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { watch } from "chokidar";
import { attempt, isWithin } from "../../runtime/entries/basics.js";
import { userFiles } from "./find.js";

/** An editor's save can be several events, and the file is only whole after the last. */
const QUIET_MS = 25;
const POLL_MS = 1000;

/** What to watch. */
export interface WatchSpec {
  /** Where a save is noticed at once. Elsewhere it takes up to a second. */
  readonly folders: readonly string[];
  /** The files that matter, as they are now. */
  files(): string[];
}

/**
 * Calls `rebuild` now, and again after each save or when a file that it has given is deleted, never twice at once.
 * It tells `seek` of any other file just before it looks for that. Ends when `signal` aborts.
 */
export async function watchFiles(
  spec: WatchSpec,
  rebuild: (seek: (path: string) => void) => Promise<readonly string[]>,
  signal: AbortSignal,
): Promise<void> {
  const watcher = watch([...spec.folders], {
    depth: 20,
    ignoreInitial: true,
    ignored: /[/\\](?:node_modules|__pycache__|queues[/\\][^/\\]+)$/,
  });
  let events = 0;
  let wake = (): void => {};
  const notice = (): void => {
    events++;
    wake();
  };
  // chokidar drops a change that closely follows another, but never its raw event.
  watcher.on("all", notice).on("raw", notice).on("error", notice);
  signal.addEventListener("abort", notice);
  // No events come from some network drives, or from a folder that went away and came back.
  const poll = setInterval(notice, POLL_MS);
  try {
    await once(watcher, "ready");
    const sought: Stamps = new Map();
    for (let built: Stamps | undefined, products = new Set<string>(); !signal.aborted;) {
      let seen = events;
      // What a rebuild writes is no reason for another, unless it reads that too.
      const stamps = stampsOf(() => [
        ...spec.files().filter((path) => !products.has(path)),
        ...sought.keys(),
      ]);
      if (built === undefined || differ(built, stamps) || ![...products].every((path) => existsSync(path))) {
        for (const path of sought.keys()) stamps.delete(path);
        sought.clear();
        products = new Set(await rebuild((path) => sought.set(path, sought.get(path) ?? stampOf(path))));
        for (const path of products) stamps.delete(path);
        for (const [path, stamp] of sought) {
          stamps.set(path, products.has(path) ? stampOf(path) : stamp);
          if (stamp !== "" && !spec.folders.some((folder) => isWithin(folder, path))) watcher.add(path);
        }
      }
      built = stamps;
      if (events === seen) await new Promise<void>((resolve) => (wake = resolve));
      for (let tries = 0; events !== seen && tries < 20; tries++) {
        seen = events;
        await setTimeout(QUIET_MS);
      }
    }
  } finally {
    clearInterval(poll);
    await watcher.close();
  }
}

/** For each file, text that changes when it does. It is empty if there is no such file. */
type Stamps = Map<string, string>;

function stampOf(file: string): string {
  const stat = attempt(() => statSync(file, { throwIfNoEntry: false }));
  return stat ? [stat.ino, stat.size, stat.mtimeMs].join() : "";
}

function stampsOf(files: () => string[]): Stamps {
  // A folder may go away mid-save. The rebuild reports it if it stays away.
  return new Map((attempt(files) ?? []).map((file) => [file, stampOf(file)]));
}

function differ(a: Stamps, b: Stamps): boolean {
  return [...a.keys(), ...b.keys()].some((path) => (a.get(path) ?? "") !== (b.get(path) ?? ""));
}

const GENERATED = /^src\/(?:queues\/|processes\/|nodes\/([^/]+)\/\1\.ts$|python\/playpen\/)/;
const CODE = /\.(?:[cm]?[jt]sx?|py)$|^(?:tsconfig.*|package)\.json$/;

/** Watches a playpen's own code. `others` picks more of its files by their path from the root. */
export function playpenSpec(root: string, others: RegExp): WatchSpec {
  const isWatched = (path: string): boolean =>
    !GENERATED.test(path) && (CODE.test(path) || others.test(path));
  const files = (): string[] =>
    userFiles(root, /./)
      .filter(isWatched)
      .map((path) => join(root, path));
  return { folders: [join(root, "src")], files };
}
