import { availableParallelism } from "node:os";
import { z } from "zod";
import { flag, parsedBy } from "../formats/options.js";

const MOST_THREADS = 256;

/** A number of threads, or `auto` for one on each core. */
export const threadCount = parsedBy((text) => {
  if (text.toLowerCase() === "auto") return availableParallelism();
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_THREADS) return Number(text);
  throw new Error(`it must be auto, or a whole number from 1 to ${MOST_THREADS}`);
});

/** The options of a `sql` statement. */
export const sqlOptions = z.object({ threads: threadCount.default(1), truncate: flag() });
