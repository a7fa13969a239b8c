// Tasks and events go between threads with their rows in shared memory. Nothing is transferred: once a thread has
// detached one buffer, V8 checks for that on every access to any typed array.
import type { Batch } from "../../batch/batch.js";
import { copyInto, Slots } from "../../batch/buffers.js";
import { packBatch, packedSize, unpackBatch, type Packed } from "../../batch/packing.js";
import type { StepEvent, Task } from "../../engine/stages/messages.js";

type Item = Task | StepEvent;

/** Some items, whose batches and blocks have been moved to `bytes`. */
export interface Parcel<Each extends Item> {
  readonly items: readonly Each[];
  readonly bytes: Uint8Array;
}

const slots = new Slots();

function withBatch<Each extends Item>(item: Each, change: (batch: never) => unknown): Each {
  const own: Item = item;
  if ("batch" in own) return { ...item, batch: change(own.batch as never) };
  if ("exit" in own)
    return {
      ...item,
      exit: own.exit && withBatch(own.exit, change),
      keys: own.keys && change(own.keys as never),
    };
  const isBatch = "kind" in own && own.kind === "output" && !("bytes" in own.rows);
  return isBatch ? { ...item, rows: change(own.rows as never) } : item;
}

/** Makes a parcel of a task, or of events. Whoever has used it should `free` its bytes. */
export function wrap<Each extends Item>(items: readonly Each[]): Parcel<Each> {
  const [first]: readonly Item[] = items;
  const block = first && "bytes" in first ? first.bytes : undefined;
  let [size, at] = [block?.length ?? 0, 0];
  for (const item of items) withBatch(item, (batch: Batch) => (size += packedSize(batch)));
  const bytes = (size > 0 ? slots.claim(size) : undefined)?.subarray(0, size) ?? new Uint8Array(size);
  if (block !== undefined) copyInto(bytes, 0, block);
  const move = (batch: Batch): Packed =>
    packBatch(batch, bytes, (at += packedSize(batch)) - packedSize(batch));
  return { items: items.map((item) => (block ? { ...item, bytes } : withBatch(item, move))), bytes };
}

/** A parcel's items, which last as long as its bytes. */
export function unwrap<Each extends Item>({ items, bytes }: Parcel<Each>): Each[] {
  return items.map((item) => withBatch(item, (packed: Packed) => unpackBatch(packed, bytes)));
}
