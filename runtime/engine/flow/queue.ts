import { sliceBatch, type Batch } from "../../batch/batch.js";
import type { QueueSpec } from "../process.js";
import type { Inbox } from "./inbox.js";

/** What a writer needs of a queue. */
export type QueueEnd = Pick<Queue, "spec" | "put" | "blockers">;

/** Hands each batch to its readers: to all of them, or under `nofanout` a share to each. */
export class Queue {
  private readonly inboxes: Inbox[] = [];
  private turn = 0;

  constructor(readonly spec: QueueSpec) {}

  connect(inbox: Inbox): void {
    this.inboxes.push(inbox);
  }

  put(batch: Batch): void {
    const readers = this.readers();
    if (this.spec.nofanout) return this.share(batch, readers);
    const sent = readers.length > 1 ? { ...batch, isShared: true } : batch;
    for (const inbox of readers) inbox.put(sent);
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

  private share(batch: Batch, readers: readonly Inbox[]): void {
    const free = readers.filter((inbox) => inbox.hasRoom);
    const takers = free.length > 0 ? free : readers;
    const { length } = batch.rows;
    const extra = length % takers.length;
    for (let share = 0, start = 0; share < takers.length && start < length; share++) {
      const end = start + Math.floor(length / takers.length) + (share < extra ? 1 : 0);
      takers[(this.turn + share) % takers.length]?.put(sliceBatch(batch, start, end));
      start = end;
    }
    // The rows that do not divide evenly go to other readers next time.
    if (takers.length > 0) this.turn += extra;
  }
}
