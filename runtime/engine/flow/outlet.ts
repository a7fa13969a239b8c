import type { Batch, Capacity, Origin } from "../../batch/batch.js";
import type { Table } from "../../core/table.js";
import type { QueueEnd } from "./queue.js";

/** Gathers the rows that one step writes to one queue into batches. */
export class Outlet {
  readonly table: Table;

  private rows: object[] = [];
  private places: number[] = [];
  private bytes = 0;
  private describe: Origin["describe"] | undefined;

  constructor(
    private readonly queue: QueueEnd,
    private readonly batchSize: Capacity,
    private readonly onSent: (batch: Batch) => void,
  ) {
    this.table = queue.spec.table;
  }

  push(row: object): void {
    this.bytes += this.table.size(row);
    if (this.rows.push(row) >= this.batchSize.rows || this.bytes >= this.batchSize.bytes) this.flush();
  }

  /** Adds a row of a source, with its place there. */
  pushFrom(describe: Origin["describe"], place: number, row: object): void {
    this.describe = describe;
    this.places.push(place);
    this.push(row);
  }

  flush(): void {
    const { rows, places, bytes, describe } = this;
    if (rows.length === 0) return;
    this.rows = [];
    this.places = [];
    this.bytes = 0;
    const batch = {
      queue: this.queue.spec,
      rows,
      bytes,
      origin: describe && { describe, places },
      isShared: false,
    };
    this.queue.put(batch);
    this.onSent(batch);
  }
}
