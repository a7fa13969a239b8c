import { ValueError } from "../errors.js";
import type { TableShape } from "../table.js";
import { WireReader } from "./reader.js";
import { FIRST_ADDED, ROW_TAG, SCHEMA, tagOf } from "./tags.js";
import { WireWriter } from "./writer.js";

/**
 * Rewrites a batch in the form that generated code reads straight through: each known field once, in the
 * table's order. Another version of the table has other fields and another order, and protobuf lets a writer repeat them.
 */
export function canonical(table: TableShape, bytes: Uint8Array): Uint8Array {
  const out = new WireWriter();
  const tags = table.fields.map(tagOf);
  const indexes = new Map(tags.map((tag, index) => [tag >> 3, index]));
  for (const batch = new WireReader(bytes); batch.more();) {
    const { tag, value } = batch.any();
    if (tag === ROW_TAG) copyRow(value);
    else if (tag === SCHEMA * 8 + 1) out.close(out.raw(out.open(value.length), tag, value));
    else if (tag < 24) batch.fail(`field ${tag >> 3} of the batch with the wrong wire type`);
  }
  return out.take();

  function copyRow(message: Uint8Array): void {
    const [row, values] = [new WireReader(message), tags.map((): Uint8Array[] => [])];
    for (row.enter(); row.more();) {
      const { tag, value } = row.any();
      const number = Math.floor(tag / 8);
      const index = indexes.get(number) ?? -1;
      const twin =
        index < 0 &&
        number >= FIRST_ADDED &&
        table.fields.find((field) => (field.number ?? 0) >> 3 === number >> 3);
      if (twin)
        throw new ValueError(`the field ${twin.name} has another type in these bytes`, "wrong_schema");
      if (index < 0) continue;
      if (tag !== tags[index])
        throw new ValueError(
          `the bytes are damaged or another table's: field ${number} has the wrong wire type`,
          "wrong_schema",
        );
      if (table.fields[index]?.type === "array") values[index]?.push(value);
      else values[index] = [value];
    }
    const start = out.enter(out.open(message.length), ROW_TAG);
    let at = start;
    for (const [index, parts] of values.entries())
      for (const part of parts) at = out.raw(at, tags[index] as number, part);
    out.close(out.leave(start, at));
  }
}
