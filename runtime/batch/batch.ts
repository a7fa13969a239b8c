import type { QueueSpec } from "../engine/process.js";

/** Where in a source some rows came from. */
export interface Origin {
  /** Names a line or row of the source. */
  readonly describe: (place: number) => string;
  readonly places: ArrayLike<number> & { slice(start: number, end: number): Origin["places"] };
}

/** Rows of one queue that move together. */
export interface Batch {
  readonly queue: QueueSpec;
  readonly rows: readonly object[];
  /** Roughly how much memory the rows hold. */
  readonly bytes: number;
  readonly origin: Origin | undefined;
  /** Whether another reader has the same row objects. */
  readonly isShared: boolean;
}

/** How much a queue holds for one reader. */
export interface Capacity {
  readonly rows: number;
  readonly bytes: number;
}

/** Rows that are new to this thread, as a batch for a reader that has no queue to bound. */
export function looseBatch(queue: QueueSpec, rows: readonly object[]): Batch {
  return { queue, rows, bytes: 0, origin: undefined, isShared: false };
}

/** Rows `start` up to `end` of a batch. */
export function sliceBatch(batch: Batch, start: number, end: number): Batch {
  const rows = batch.rows.slice(start, end);
  return {
    ...batch,
    rows,
    bytes: rows.reduce((sum: number, row) => sum + batch.queue.table.size(row), 0),
    origin: batch.origin && { ...batch.origin, places: batch.origin.places.slice(start, end) },
  };
}
