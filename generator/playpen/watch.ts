import { once } from "node:events";
import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { watch } from "chokidar";

/** An editor's save can be several events, and the file is only whole after the last. */
const QUIET_MS = 25;
const POLL_MS = 1000;

/** What to watch. */
export interface WatchSpec {
  readonly folders: readonly string[];
  /** How many levels of subfolders to watch. */
  readonly depth: number;
  /** The files that matter, as they are now. */
  files(): string[];
}

/** Calls `rebuild` now, and again after each save, never twice at once. Ends when `signal` aborts. */
export async function watchFiles(
  spec: WatchSpec,
  rebuild: () => Promise<unknown>,
  signal: AbortSignal,
): Promise<void> {
  const watcher = watch([...spec.folders], { depth: spec.depth, ignoreInitial: true });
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
    for (let built: string | undefined; !signal.aborted;) {
      let seen = events;
      const stamp = stampOf(spec);
      if (stamp !== built) await rebuild();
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

function stampOf(spec: WatchSpec): string {
  try {
    const stats = spec.files().map((file) => ({ file, stat: statSync(file) }));
    return stats.map(({ file, stat }) => [file, stat.ino, stat.size, stat.mtimeMs].join()).join("\n");
  } catch (error) {
    // A file went away mid-save. The rebuild reports it if it stays away.
    return String(error);
  }
}
