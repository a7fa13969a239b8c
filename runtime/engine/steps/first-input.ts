import type { Batch } from "../../batch/batch.js";
import type { StepContext } from "../flow/context.js";

/** Some rows for a node's `worker`. */
export interface WorkerRows {
  readonly batch: Batch;
  /** The batch's rows that pass the statement's `where`. */
  readonly rows: readonly object[];
  /** Names one of `rows`: its number among its queue's rows, and its place in a source. */
  place(index: number): string;
}

/** Reads, counts and filters a node's first input. */
export async function* firstInput(context: StepContext): AsyncGenerator<WorkerRows> {
  const keep = context.filter();
  const seen = new Map<string, number>();
  for await (const batch of context.read(context.ports.input)) {
    const { queue } = batch;
    const before = seen.get(queue.name) ?? 0;
    seen.set(queue.name, before + batch.rows.length);
    const rows = keep === undefined ? batch.rows : batch.rows.filter(keep);
    context.record.rowsIn += batch.rows.length;
    context.record.filtered += batch.rows.length - rows.length;
    const place = (index: number): string =>
      context.placeOf(batch, keep === undefined ? index : batch.rows.indexOf(rows[index] as object), before);
    yield { batch, rows, place };
  }
}
