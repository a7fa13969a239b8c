// Left to the garbage collector, the bytes that pass through a run would cost a full collection every few blocks.
import { MessageChannel } from "node:worker_threads";

const MOST_SLOTS = 32;
const SLOT_BYTES = 4 * 1024 * 1024;
/** A slot's first byte is 1 while it is in use. */
const HEAD = 8;

/** Memory that one thread writes and any can read without a copy. Only the pages that are written take room. */
export class Slots {
  private readonly slots: Uint8Array[] = [];

  /** Room for so many bytes until they are passed to `free`, or nothing if there is none. */
  claim(size: number): Uint8Array | undefined {
    const { slots } = this;
    if (size > SLOT_BYTES) return undefined;
    let slot = slots.find((each) => Atomics.load(each, 0) === 0);
    if (slot === undefined && slots.length < MOST_SLOTS)
      slots.push((slot = new Uint8Array(new SharedArrayBuffer(HEAD + SLOT_BYTES))));
    return slot?.fill(1, 0, 1).subarray(HEAD);
  }
}

let closed: MessageChannel | undefined;

/** Gives back the memory of bytes that nothing will read again, if they are in a slot or fill a large buffer. */
export function free({ buffer, length }: Uint8Array): void {
  if (buffer instanceof SharedArrayBuffer) return void Atomics.store(new Uint8Array(buffer), 0, 0);
  if (closed === undefined) (closed = new MessageChannel()).port1.close();
  // A message to a closed port is dropped, with all that it transfers.
  if (length === buffer.byteLength && length > Buffer.poolSize) closed.port1.postMessage(undefined, [buffer]);
}
