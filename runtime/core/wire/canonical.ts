import { ValueError } from "../errors.js";
import type { TableShape } from "../table.js";
import { WireReader } from "./reader.js";
import { ROW_TAG, SCHEMA, tagOf } from "./tags.js";
import { WireWriter } from "./writer.js";

/**
 * Rewrites a batch in the form that generated code reads straight through: each known field once,
 * in order. Protobuf also lets a writer reorder fields, repeat them and add unknown ones.
 */
export function canonical(table: TableShape, bytes: Uint8Array): Uint8Array {
  const out = new WireWriter();
  for (const batch = new WireReader(bytes); batch.more();) {
    const { tag, value } = batch.any();
    if (tag === ROW_TAG) copyRow(table, value, out);
    else if (tag === SCHEMA * 8 + 1) out.close(out.raw(out.open(value.length), tag, value));
    else if (tag < 24) batch.fail(`field ${tag >> 3} of the batch with the wrong wire type`);
  }
  return out.take();
}

function copyRow({ fields }: TableShape, bytes: Uint8Array, out: WireWriter): void {
  const row = new WireReader(bytes);
  const values = new Map<number, Uint8Array[]>();
  for (row.enter(); row.more();) {
    const { tag, value } = row.any();
    const index = Math.floor(tag / 8) - 1;
    const field = fields[index];
    if (field === undefined) continue;
    if (tag !== tagOf(field, index)) {
      throw new ValueError(
        `the bytes are damaged or another table's: field ${index + 1} has the wrong wire type`,
      );
    }
    if (field.type !== "array" || !values.has(tag)) values.set(tag, []);
    values.get(tag)?.push(value);
  }
  const start = out.enter(out.open(bytes.length), ROW_TAG);
  let at = start;
  for (const [tag, parts] of [...values].toSorted(([a], [b]) => a - b))
    for (const part of parts) at = out.raw(at, tag, part);
  out.close(out.leave(start, at));
}
