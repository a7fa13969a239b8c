import { availableParallelism } from "node:os";
import * as z from "zod";
import { parsedBy, parseOptions } from "../connect/options.js";
import type { Params } from "../connect/params/params.js";
import type { Step } from "./process.js";
import type { RunSettings } from "./run/run.js";

/** The most instances of a node, or threads of a query. */
export const MOST_THREADS = 256;

const threadCount = parsedBy((text) => {
  if (text.toLowerCase() === "auto") return availableParallelism();
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_THREADS) return Number(text);
  throw new Error(`it must be auto, or a whole number from 1 to ${MOST_THREADS}`);
});

/** A number of threads, or `auto` for one on each core. */
export const threadOptions = z.object({ threads: threadCount.default(1) });

/** Whether a step is a node that declares `threads=`. On a query, that option only sizes DuckDB. */
export function isThreaded({ kind, options }: Pick<Step, "kind" | "options">): boolean {
  return kind !== "sql" && options?.threads !== undefined;
}

/** How many instances a node runs as, and the alias of the workers that have them, if they are not here. */
export interface Sizing {
  readonly instances: number;
  readonly alias?: string | undefined;
}

/** Whether a node runs outside the process's own thread. */
export function isParallel({ instances, alias }: Sizing): boolean {
  return instances > 1 || alias !== undefined;
}

/** How a run's job options, or else its statement, size a step. */
export function sizingOf(step: Step, { job, broker }: RunSettings, params: Params): Sizing {
  if (!isThreaded(step)) return { instances: 1 };
  const [key = "", resized] =
    Object.entries(job.nodes).findLast(
      ([node]) => node.replace(/@.*/, "").toLowerCase() === step.name.toLowerCase(),
    ) ?? [];
  const instances =
    resized ??
    parseOptions(threadOptions, { threads: params.expand(step.options?.threads ?? "").text }).threads;
  // With no broker, a placed node runs here.
  return { instances, alias: broker && key.split("@")[1] };
}
