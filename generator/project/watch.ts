import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { watch } from "chokidar";
import { attempt } from "../../runtime/entries/basics.js";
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
  /** More files, which the last rebuild has looked for. It may have written them too. */
  others?(): string[];
}

/**
 * Calls `rebuild` now, and again after each save or when a file that it has given is deleted, never twice at once.
 * Ends when `signal` aborts.
 */
export async function watchFiles(
  spec: WatchSpec,
  rebuild: () => Promise<readonly string[]>,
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
    for (let built: string | undefined, products: readonly string[] = [], read = ""; !signal.aborted;) {
      let seen = events;
      const stamp = stampOf(() => spec.files());
      const others = (): string[] => spec.others?.() ?? [];
      const [before, started] = [stampOf(others), Date.now()];
      if (stamp !== built || before !== read || !products.every((path) => existsSync(path))) {
        products = await rebuild();
        const sources = others().filter((path) => !products.includes(path) && existsSync(path));
        watcher.add(sources);
        // One that was saved during the rebuild may not have been read.
        read = sources.some((path) => (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0) > started)
          ? ""
          : stampOf(others);
      }
      built = stamp;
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

function stampOf(files: () => string[]): string {
  try {
    const stats = files().map((file) => ({
      file,
      stat: attempt(() => statSync(file, { throwIfNoEntry: false })),
    }));
    return stats.map(({ file, stat }) => [file, stat?.ino, stat?.size, stat?.mtimeMs].join()).join("\n");
  } catch (error) {
    // A file went away mid-save. The rebuild reports it if it stays away.
    return String(error);
  }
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
