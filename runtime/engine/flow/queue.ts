import { BATCH_BYTES, sliceBatch, splitBatch } from "../../batch/batch.js";
import type { QueueSpec } from "../process.js";
import type { Rows } from "../stages/messages.js";
import type { Inbox } from "./inbox.js";

/** Hands each batch to its readers: to all of them, or under `nofanout` a share to each. */
export class Queue {
  private readonly inboxes: Inbox[] = [];
  private turn = 0;

  constructor(
    private readonly spec: QueueSpec,
    private readonly mostRows: number,
  ) {}

  connect(inbox: Inbox): void {
    this.inboxes.push(inbox);
  }

  put(rows: Rows): void {
    const readers = this.readers();
    for (const batch of splitBatch(rows.batch, this.mostRows, () => 2 * BATCH_BYTES)) {
      if (this.spec.nofanout) this.share({ ...rows, batch }, readers);
      else for (const inbox of readers) inbox.put({ ...rows, batch });
    }
  }

  /** The readers that a writer should wait for: none when the queue has room. */
  blockers(): Inbox[] {
    const readers = this.readers();
    const full = readers.filter((inbox) => !inbox.hasRoom);
    return this.spec.nofanout && full.length < readers.length ? [] : full;
  }

  private readers(): Inbox[] {
    return this.inboxes.filter((inbox) => !inbox.isClosed);
  }

  private share(rows: Rows, readers: readonly Inbox[]): void {
    const free = readers.filter((inbox) => inbox.hasRoom);
    const takers = free.length > 0 ? free : readers;
    const { length } = rows.batch;
    const extra = length % takers.length;
    for (let share = 0, start = 0; share < takers.length && start < length; share++) {
      const end = start + Math.floor(length / takers.length) + (share < extra ? 1 : 0);
      takers[(this.turn + share) % takers.length]?.put({
        ...rows,
        batch: sliceBatch(rows.batch, start, end),
      });
      start = end;
    }
    // The rows that do not divide evenly go to other readers next time.
    if (takers.length > 0) this.turn += extra;
  }
}
