import { join, relative } from "node:path";
import { numText } from "../../batch/types/num.js";
import { StepError } from "../../connect/errors.js";
import { inputOptions, parseOptions, rejectOptions } from "../../connect/options.js";
import { count, grouped, PlaypenError } from "../../core/errors.js";
import type { Step } from "../process.js";
import type { StepContext } from "./step-context.js";

/** From this many rows on, rejecting them all shows a fault in the job and not in the rows. */
const FEWEST_TO_JUDGE = 10;

/** Sets one bad row aside. Throws when there have been too many. */
export type Reject = (reason: string, place: string, row: unknown) => void;

/** The way a step rejects rows, or nothing if a bad row is to stop the run. */
export function rejecterOf(context: StepContext): Reject | undefined {
  const options = parseOptions(rejectOptions, context.options);
  if (options.on_error === "stop") return undefined;
  const { record, step, flow } = context;
  const file = rejectsFile(step);
  const { rows: most = Infinity } = options.max_rejects;
  return (reason, place, row) => {
    if (record.rejected >= most) {
      throw new StepError(
        step.name,
        `${step.name}: more than ${count(most, "row")} rejected (max_rejects); the next was at ${place}: ${reason}`,
      );
    }
    record.rejected++;
    const conceal = (text: string): string => flow.run.secrets.conceal(text);
    flow.run.append(file, JSON.stringify({ place: conceal(place), reason: conceal(reason), row }, keepExact));
  };
}

/** Fails a step that has ended with too few rows, with every row rejected, or with more than its share. */
export function judgeCounts(context: StepContext): void {
  const { record, step, flow } = context;
  const { rejected, rowsIn, skipped, filtered } = record;
  const { min_rows: fewest } = parseOptions(inputOptions, context.options);
  if (rowsIn - skipped - rejected < fewest)
    throw new PlaypenError(
      `it has ${count(rowsIn - skipped - rejected, rejected > 0 ? "good row" : "row")}, but min_rows is ${fewest}`,
    );
  if (rejected === 0) return;
  const { percent } = parseOptions(rejectOptions, context.options).max_rejects;
  // An input tries each row before its `where`, and a node after.
  const tried = rowsIn - skipped - (step.kind === "in" ? 0 : filtered);
  const reasons = `the reasons are in ${relative(flow.run.root, join(flow.run.recordFolder, rejectsFile(step)))}`;
  if (rejected === tried && tried >= FEWEST_TO_JUDGE)
    throw new PlaypenError(`every one of its ${count(tried, "row")} was rejected; ${reasons}`);
  if (percent !== undefined && (100 * rejected) / tried > percent)
    throw new PlaypenError(
      `${grouped(rejected)} of ${count(tried, "row")} were rejected, which is more than ${percent}% (max_rejects); ${reasons}`,
    );
}

function rejectsFile({ name }: Step): string {
  return `${name}.rejects.jsonl`;
}

function keepExact(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  return typeof value === "number" && !Number.isFinite(value) ? numText(value) : value;
}
