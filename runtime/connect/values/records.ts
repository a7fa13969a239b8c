import type { TableShape } from "../../core/table.js";
import { MAX_ROW_BYTES } from "../limits.js";
import type { TextOptions } from "../options.js";
import type { Cells } from "./cells.js";
import { FormEvidence, SAMPLE_ROWS, type FieldForm } from "./forms.js";
import { rawRowsMaker, type Mapping, type RawRows } from "./raw-rows.js";

/** A source that has types of its own, with its columns matched to a table's fields. */
export interface Records extends Mapping {
  readonly blocks: AsyncIterable<Cells> | Iterable<Cells>;
}

/** Reads such a source, and returns the forms that it has settled. Text in a field of another type is read as a CSV cell would be. */
export async function* readRecords(
  records: Records,
  table: TableShape,
  options: TextOptions,
): AsyncGenerator<RawRows, readonly FieldForm[]> {
  const evidence = new FormEvidence(table, true, (place) => records.describe(place));
  const opening: Cells[] = [];
  let [sampled, heldBytes] = [0, 0];
  let make: ((cells: Cells) => RawRows) | undefined;
  const settled = (cells: Cells): RawRows =>
    (make ??= rawRowsMaker(records, table, options, evidence.decide()))(cells);
  for await (const block of records.blocks) {
    opening.push(block);
    if (sampled < SAMPLE_ROWS) sample(block, Math.min(block.size, SAMPLE_ROWS - sampled), records, evidence);
    sampled += (heldBytes += block.bytes ?? 0) > MAX_ROW_BYTES ? SAMPLE_ROWS : block.size;
    if (sampled >= SAMPLE_ROWS) for (const held of opening.splice(0)) yield settled(held);
  }
  for (const held of opening) yield settled(held);
  return evidence.decide();
}

function sample(block: Cells, rows: number, { placements }: Records, evidence: FormEvidence): void {
  for (const [index, placement] of placements.entries()) {
    for (let row = 0; placement !== undefined && row < rows && evidence.wants(index); row++) {
      for (const column of placement.spread ?? [placement.column]) {
        const value = block.value(row, column);
        if (typeof value === "string") evidence.add(index, value, block.place(row));
      }
    }
  }
}
