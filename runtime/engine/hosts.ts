import type { Batch } from "../batch/batch.js";
import type { Piece } from "../connect/format.js";
import type { TableShape } from "../core/table.js";
import type { StepContext } from "./flow/step-context.js";
import type { SqlStep } from "./process.js";
import type { Run } from "./run/run.js";
import type { Pool } from "./stages/messages.js";
import type { Languages } from "./stages/pipeline.js";

/** Where a segment's instances are to run, if that is on workers. */
export interface WorkerPlan {
  readonly process: string;
  /** The node that the workers' failures are told under. */
  readonly step: string;
  readonly alias: string;
  readonly instances: number;
}

/** Takes batches, and then gives their rows back in order. */
export interface Sorter {
  write(batch: Batch): Promise<void>;
  sorted(): AsyncIterable<Batch>;
}

/** Where stages run, and what they call. Each is loaded on first use. */
export interface Hosts extends Languages {
  /** Checks a `sql` step, and gives the way to read its result. */
  sql(context: StepContext<SqlStep>): Promise<() => AsyncIterable<Piece>>;
  sorter(run: Run, table: TableShape, by: readonly string[]): Promise<Sorter>;
  /** Threads of this process, which load the user's code only if it is `withCode`. */
  threads(size: number, run: Run, withCode: boolean): Promise<Pool>;
  workers(placement: WorkerPlan, run: Run): Promise<Pool>;
}
