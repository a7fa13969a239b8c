import { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { isPromise } from "node:util/types";
import { MisuseError } from "./failure.js";

const GRACE_MS = 1000;
const POLL_MS = 10;

/** Work of the user's that could still post. */
interface Work {
  /** Where its code is, as `file:line`. */
  readonly site: string;
  /** For work that does not say when it ends. */
  readonly isOver?: () => boolean;
}

const works = new Set<Work>();
let pruneAt = 1024;
let hasCallbacks = false;

/** What the bundler has the user's code call, around each function that posts and may do so later. */
export const pendingWork = {
  /** An async function has started. */
  begin(site: string): object {
    const work = { site };
    works.add(work);
    return work;
  },

  end(work: object): void {
    works.delete(work as Work);
  },

  /** A call has been made whose work nothing waits for. `isAtOnce` is for an array's method, which gives no promise. */
  unawaited(site: string, result: unknown, isAtOnce: boolean): unknown {
    // The call was picked by its name, which another object's plain method may share.
    if (isPromise(result)) result.catch(() => {});
    else if (!isAtOnce) return result;
    throw new MisuseError(
      `nothing waits for the async work at ${site}; is an await missing? In place of forEach or filter, use a for loop. If it is meant to run in the background, put void before it`,
    );
  },

  /** A function has been handed to a call, whose result tells how long it may yet be called. */
  handed(site: string, result: unknown): unknown {
    // A handler on the promise itself would hide its rejection.
    if (isPromise(result) && result.constructor === Promise && Object.keys(result).length === 0) {
      const work = pendingWork.begin(site);
      return result.finally(() => pendingWork.end(work));
    }
    const isOver = endOf(result);
    hasCallbacks ||= result === undefined;
    if (isOver !== undefined && works.add({ site, isOver }).size > pruneAt)
      pruneAt = 2 * unfinished("").length + 1024;
    return result;
  },
};

/** Fails if work that began in files under `folder` could still post. Work that is about to end gets a moment. */
export async function refusePending(folder = ""): Promise<void> {
  for (let waited = 0; unfinished(folder).length > 0 && waited < GRACE_MS; waited += POLL_MS)
    await setTimeout(POLL_MS);
  const left = unfinished(folder);
  for (const work of left) works.delete(work);
  if (left[0] === undefined) return;
  throw new MisuseError(
    `the code at ${left[0].site} could still post after its node had ended; is an await missing? Await it or stop it, in term at the latest`,
  );
}

/** For a thread whose nodes have all ended. What they began and never awaited gets a moment to post or throw. */
export async function awaitQuiet(): Promise<void> {
  await refusePending();
  // A callback's call returns nothing to watch, but a request for a file or a name always ends.
  do await Promise.race([once(process, "beforeExit"), setTimeout(GRACE_MS, undefined, { ref: false })]);
  while (hasCallbacks && process.getActiveResourcesInfo().some((kind) => /^(?:FSReq|Get\w+Req)/.test(kind)));
}

function unfinished(folder: string): Work[] {
  for (const work of works) if (work.isOver?.()) works.delete(work);
  return [...works].filter(({ site }) => site.startsWith(folder));
}

/** How to tell that a timer, child process, request or stream will call back no more. */
function endOf(handle: unknown): (() => boolean) | undefined {
  if (typeof handle !== "object" || handle === null) return undefined;
  if (handle instanceof ChildProcess) return () => handle.exitCode !== null || handle.signalCode !== null;
  if ("hasRef" in handle && "_destroyed" in handle) return () => handle._destroyed === true;
  if ("readable" in handle && "on" in handle) return () => handle.readable !== true;
  if ("writableEnded" in handle && "destroyed" in handle) return () => handle.destroyed === true;
  return undefined;
}
