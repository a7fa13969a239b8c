import type { Batch, Capacity } from "../../batch/batch.js";
import type { SpillFile } from "../../batch/spill-queue.js";
import type { Gauge } from "../run/gauges.js";

/** How many times its capacity an inbox holds in memory, when its writer cannot wait. */
const OVERFLOW = 4;

/** The rows that wait for one input of one step. */
export class Inbox {
  isClosed = false;

  private readonly batches: Batch[] = [];
  private rows = 0;
  private bytes = 0;

  constructor(
    readonly reader: string,
    /** The queues that it is fed by, for messages. */
    readonly name: string,
    readonly writers: readonly string[],
    private readonly capacity: Capacity,
    private readonly spill: SpillFile,
    readonly gauge: Gauge,
  ) {}

  get hasRoom(): boolean {
    return this.isBelow(1);
  }

  get isEmpty(): boolean {
    return this.batches.length === 0 && this.spill.isEmpty;
  }

  put(batch: Batch): void {
    this.gauge.total += batch.rows.length;
    if (!this.isBelow(OVERFLOW)) return this.spill.push(batch);
    this.batches.push(batch);
    this.rows += batch.rows.length;
    this.bytes += batch.bytes;
  }

  /** The oldest batch. Those in memory come first, since none joins them while any is on disk. */
  take(): Batch | undefined {
    const batch = this.batches.shift();
    if (batch === undefined) return this.spill.shift();
    this.rows -= batch.rows.length;
    this.bytes -= batch.bytes;
    return batch;
  }

  /** The reader wants no more rows. */
  close(): void {
    this.isClosed = true;
    this.gauge.total = this.gauge.done;
    this.batches.length = 0;
    this.spill.close();
  }

  private isBelow(times: number): boolean {
    return (
      this.spill.isEmpty && this.rows < this.capacity.rows * times && this.bytes < this.capacity.bytes * times
    );
  }
}
