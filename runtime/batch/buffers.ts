// Left to the garbage collector, the bytes that pass through a run would cost a full collection every few blocks.

const MOST_SLOTS = 32;
const SLOT_BYTES = 16 * 1024 * 1024;
/** Less is quicker to copy than to make a new slot for, which matters to an output of thousands of small files. */
const LEAST_BYTES = 64 * 1024;
/** A slot's first byte is 1 while it is in use. */
const HEAD = 8;
/** Above this length, a copy is left to the engine. */
const LONG_COPY = 256;

/** Memory that one thread writes and any can read without a copy. Only the pages that are written take room. */
export class Slots {
  private readonly slots: Uint8Array[] = [];

  /** Room for so many bytes until they are passed to `free`, or nothing if there is none. */
  claim(size: number): Uint8Array | undefined {
    const { slots } = this;
    if (size > SLOT_BYTES) return undefined;
    let slot = slots.find((each) => Atomics.load(each, 0) === 0);
    if (slot === undefined && slots.length < MOST_SLOTS && size >= LEAST_BYTES)
      slots.push((slot = new Uint8Array(new SharedArrayBuffer(HEAD + SLOT_BYTES))));
    return slot?.fill(1, 0, 1).subarray(HEAD);
  }
}

/** Gives back the memory of bytes that nothing will read again, if they are in a slot. */
export function free({ buffer }: Uint8Array): void {
  if (buffer instanceof SharedArrayBuffer) Atomics.store(new Uint8Array(buffer), 0, 0);
}

/** Copies all of an array. In shared memory, `set` and `copy` may go a byte at a time. */
export function copyInto(
  target: Uint8Array,
  at: number,
  { buffer, byteOffset, byteLength }: ArrayBufferView,
): void {
  if (byteLength > 0)
    Buffer.from(target.buffer, target.byteOffset + at, byteLength).fill(
      new Uint8Array(buffer, byteOffset, byteLength),
    );
}

/** Copies UTF-8 or whole doubles, and gives their new end. No eight bytes of UTF-8 are a NaN, so they can go as a double. */
export function copyBytes(
  source: DataView,
  start: number,
  end: number,
  target: DataView,
  at: number,
): number {
  const shift = at - start;
  const length = end - start;
  // The last word may overlap the one before.
  if (length > LONG_COPY) copyLong(source, start, end, target, at);
  else if (length >= 8) {
    const last = end - 8;
    for (let from = start; from < last; from += 8)
      target.setFloat64(from + shift, source.getFloat64(from, true), true);
    target.setFloat64(last + shift, source.getFloat64(last, true), true);
  } else if (length >= 4) {
    target.setInt32(at, source.getInt32(start, true), true);
    target.setInt32(at + length - 4, source.getInt32(end - 4, true), true);
  } else for (let from = start; from < end; from++) target.setInt8(from + shift, source.getInt8(from));
  return end + shift;
}

function copyLong(source: DataView, start: number, end: number, target: DataView, at: number): void {
  copyInto(
    new Uint8Array(target.buffer, target.byteOffset),
    at,
    new DataView(source.buffer, source.byteOffset + start, end - start),
  );
}
