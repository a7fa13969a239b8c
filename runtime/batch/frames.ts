// Batches, and any other plain data, in a file: each value is serialized, after four bytes that give its length.
import { closeSync, openSync, readSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import type { Batch } from "./batch.js";

/** A value as it is written to a file. */
export function frameOf(value: unknown): Uint8Array {
  const bytes = serialize(value);
  return Buffer.concat([new Uint8Array(Uint32Array.of(bytes.length).buffer), bytes]);
}

/** The value at a byte of an open file, and where the next one starts. Nothing at the file's end. */
export function readFrame<Value>(descriptor: number, at: number): { value: Value; next: number } | undefined {
  const length = new Uint32Array(1);
  if (readSync(descriptor, length, 0, 4, at) === 0) return undefined;
  const bytes = Buffer.allocUnsafeSlow(length[0] as number);
  if (readSync(descriptor, bytes, 0, bytes.length, at + 4) < bytes.length)
    throw new Error("a file of batches is shorter than what was written to it");
  return { value: deserialize(bytes) as Value, next: at + 4 + bytes.length };
}

/** All the values in a file. */
export function* readFrames<Value = Batch>(path: string): Generator<Value, void> {
  const descriptor = openSync(path, "r");
  try {
    for (let frame = readFrame<Value>(descriptor, 0); frame; frame = readFrame<Value>(descriptor, frame.next))
      yield frame.value;
  } finally {
    closeSync(descriptor);
  }
}
