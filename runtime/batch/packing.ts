// A batch as one run of bytes, which is how it goes to another thread or to Python.
import { NO_OFFSETS, type Batch, type Column } from "./batch.js";
import { copyInto } from "./buffers.js";

/** Where a batch lies in some bytes. */
export interface Packed {
  readonly length: number;
  readonly start: number;
  /** The bytes of its places, and then of each column's `valid`, `data` and `offsets`. Each starts at a multiple of 8. */
  readonly sizes: readonly number[];
}

function arraysOf({
  places = NO_OFFSETS,
  columns,
}: {
  places?: ArrayBufferView | undefined;
  columns: readonly Column[];
}): ArrayBufferView[] {
  const arrays = [places];
  for (const { valid, data, offsets } of columns) arrays.push(valid, data, offsets);
  return arrays;
}

function padded(size: number): number {
  return size + (-size & 7);
}

/** The bytes that a batch takes when it is packed. */
export function packedSize(batch: Batch): number {
  return arraysOf(batch).reduce((sum, { byteLength }) => sum + padded(byteLength), 0);
}

/** Copies a batch into some bytes. */
export function packBatch(batch: Batch, bytes: Uint8Array, start: number): Packed {
  let at = start;
  const sizes = arraysOf(batch).map((array) => {
    copyInto(bytes, at, array);
    at += padded(array.byteLength);
    return array.byteLength;
  });
  return { length: batch.length, start, sizes };
}

/** The batch that lies in some bytes, which it goes on using. */
export function unpackBatch({ length, start, sizes }: Packed, { buffer, byteOffset }: Uint8Array): Batch {
  let [at, index] = [byteOffset + start, 0];
  const next = <View>(Kind: {
    new (buffer: ArrayBuffer, at: number, length: number): View;
    BYTES_PER_ELEMENT: number;
  }): View => {
    const size = sizes[index++] as number;
    return new Kind(
      buffer as ArrayBuffer,
      (at += padded(size)) - padded(size),
      size / Kind.BYTES_PER_ELEMENT,
    );
  };
  const [places, columns] = [next<Float64Array>(Float64Array), [] as Column[]];
  while (index < sizes.length)
    columns.push({
      valid: next<Uint8Array>(Uint8Array),
      data: next<Uint8Array>(Uint8Array),
      offsets: next<Int32Array>(Int32Array),
    });
  return { length, columns, places: places.length === 0 ? undefined : places };
}
