// The values of a table's key fields, with a hash of them for each row.
import { viewOf } from "../core/bytes.js";
import { quote } from "../core/errors.js";
import type { Field, TableShape } from "../core/table.js";
import { NO_OFFSETS, type Batch, type Column } from "./batch.js";
import { valueTypeOf } from "./types/value-type.js";

/** The fields of a table's key. */
export function keyFields({ fields }: TableShape): Field[] {
  return fields.filter(({ key }) => key);
}

/** A batch's key columns, and after them a column with two 32-bit hashes for each row. Nothing if the table has no key. */
export function keysOf({ fields }: TableShape, { length, columns, places }: Batch): Batch | undefined {
  const keys = columns.filter((_, at) => fields[at]?.key);
  if (keys.length === 0) return undefined;
  const hashes = new Int32Array(2 * length);
  for (const [at, field] of fields.entries()) if (field.key) mix(hashes, columns[at] as Column, field);
  const hashed = { valid: new Uint8Array(0), data: new Uint8Array(hashes.buffer), offsets: NO_OFFSETS };
  return { length, columns: [...keys, hashed], places };
}

function mix(hashes: Int32Array, { valid, data, offsets }: Column, field: Field): void {
  const [{ width, kind }, view] = [valueTypeOf(field), viewOf(data)];
  for (let row = 0; 2 * row < hashes.length; row++) {
    let at = width === 0 ? (offsets[row] as number) : row * width;
    const end = width === 0 ? (offsets[row + 1] as number) : at + width;
    let first = (hashes[2 * row] as number) + (end - at);
    let second = (hashes[2 * row + 1] as number) - (end - at);
    // -0 is the same key as 0, and neither NaN nor a missing value has bytes of its own.
    if (valid[row] === 0 || (kind === "float64" && !view.getFloat64(at, true))) at = end;
    while (at < end) {
      const isWord = at + 4 <= end;
      const word = isWord ? view.getInt32(at, true) : view.getUint8(at);
      at += isWord ? 4 : 1;
      first = stirred(first ^ word, 0x85ebca6b);
      second = stirred((second + word + first) | 0, 0x27d4eb2f);
    }
    hashes[2 * row] = stirred(first ^ second, 0xc2b2ae35);
    hashes[2 * row + 1] = second;
  }
}

function stirred(value: number, factor: number): number {
  const spread = Math.imul(value ^ (value >>> 16), factor);
  return spread ^ (spread >>> 13);
}

/** The values of some fields in a row, as a message shows them. */
export function showKey(fields: readonly Field[], values: readonly unknown[]): string {
  const shown = (value: unknown, type: string): string =>
    value === null ? "missing" : type === "char" ? quote(value as string) : (value as number).toString();
  return fields.map(({ name, type }, at) => `${name}=${shown(values[at], type)}`).join(", ");
}
