import { sizeOf } from "../../batch/batch.js";
import type { SpillQueue } from "../../batch/spill-queue.js";
import type { Gauge } from "../run/gauges.js";
import type { Rows } from "../stages/messages.js";

/** The bytes that a queue holds for each reader. */
const CAPACITY = 1024 * 1024;

/** The rows that wait for one input of one step. If their writer cannot wait for room, they go to disk. */
export class Inbox {
  isClosed = false;

  private rows = 0;

  constructor(
    readonly reader: string,
    /** The queues that it is fed by, for messages. */
    readonly name: string,
    readonly writers: readonly string[],
    private readonly mostRows: number,
    private readonly waiting: SpillQueue<Rows>,
    readonly gauge: Gauge,
  ) {}

  get hasRoom(): boolean {
    return !this.waiting.hasSpilled && this.rows < this.mostRows && this.waiting.size < CAPACITY;
  }

  get isEmpty(): boolean {
    return this.waiting.isEmpty;
  }

  put(rows: Rows): void {
    this.gauge.total += rows.batch.length;
    this.rows += rows.batch.length;
    this.waiting.push(rows, sizeOf(rows.batch));
  }

  take(): Rows | undefined {
    const rows = this.waiting.shift();
    this.rows -= rows?.batch.length ?? 0;
    return rows;
  }

  /** The reader wants no more rows. */
  close(): void {
    this.isClosed = true;
    this.gauge.total = this.gauge.done;
    this.waiting.clear();
  }
}
