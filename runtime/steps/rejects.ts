import * as z from "zod";
import { count, PlaypenError } from "../errors.js";
import type { StepContext } from "../flow/context.js";
import { oneOf, wholeNumber } from "../formats/options.js";
import { numText } from "../values/number-text.js";

const DEFAULT_MAX_REJECTS = 1000;

/** The options that say what an input or a node does with a bad row. */
export const rejectOptions = z.object({
  on_error: oneOf("stop", "reject").default("stop"),
  max_rejects: wholeNumber(0).default(DEFAULT_MAX_REJECTS),
});

/** Sets one bad row aside. Throws when there have been too many. */
export type Reject = (reason: string, place: string, row: unknown) => void;

/** The way a step rejects rows, or nothing if a bad row is to stop the run. */
export function rejecterOf(
  context: StepContext,
  options: z.output<typeof rejectOptions>,
): Reject | undefined {
  if (options.on_error === "stop") return undefined;
  const { record, step, flow } = context;
  const file = `${step.name}.rejects.jsonl`;
  return (reason, place, row) => {
    if (record.rejected >= options.max_rejects) {
      const limit = count(options.max_rejects, "row");
      throw new PlaypenError(
        `more than ${limit} rejected (max_rejects); the next was at ${place}: ${reason}`,
      );
    }
    record.rejected++;
    const conceal = (text: string): string => flow.run.secrets.conceal(text);
    flow.run.append(file, JSON.stringify({ place: conceal(place), reason: conceal(reason), row }, keepExact));
  };
}

function keepExact(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  return typeof value === "number" && !Number.isFinite(value) ? numText(value) : value;
}
