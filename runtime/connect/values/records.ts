import type { Table } from "../../core/table.js";
import type { Placement } from "../columns.js";
import type { PlaypenError } from "../errors.js";
import { badRow, type ReadReport, type SourceRows } from "../format.js";
import { withHint, type FooterHint } from "../frame/footer.js";
import { MAX_ROW_BYTES } from "../limits.js";
import type { TextOptions } from "../options.js";
import { plainValue, ValueCells } from "./field-reader.js";
import { FormEvidence, SAMPLE_ROWS } from "./forms.js";
import type { Value } from "./source-value.js";
import { TextValues } from "./text-values.js";

/** Some rows of a source that has types of its own. */
export interface Block {
  readonly size: number;
  /** The number that messages give a row. */
  place(row: number): number;
  value(row: number, column: number): Value;
  /** Roughly the memory that it holds, where rows can be large. */
  readonly bytes?: number;
  /** Why a row could not be split into cells, if it could not. */
  fault?(row: number): PlaypenError | undefined;
  /** For the last block of a sheet. */
  readonly hint?: FooterHint | undefined;
  /** A row as it was written, where it is text. */
  raw?(row: number): string;
}

/** A source that has types of its own, with its columns matched to a table's fields. */
export interface Records {
  readonly headers: readonly string[];
  readonly placements: ReadonlyArray<Placement | undefined>;
  readonly blocks: AsyncIterable<Block> | Iterable<Block>;
  /** Names a row, or one of its cells, for messages. */
  describe(place: number, column?: number): string;
}

/** Turns records into a table's rows. Text in a field of another type is read as a CSV cell would be. */
export async function* readRecords<Row extends object>(
  records: Records,
  table: Table<Row>,
  options: TextOptions,
  report: ReadReport,
): AsyncGenerator<SourceRows<Row>> {
  const evidence = new FormEvidence(table, true, (place) => records.describe(place));
  const opening: Block[] = [];
  let [sampled, heldBytes] = [0, 0];
  let convert: ((block: Block) => SourceRows<Row>) | undefined;
  const settled = (): ((block: Block) => SourceRows<Row>) =>
    (convert ??= converter(records, table, new TextValues(table, options, evidence.settle()), report));
  for await (const block of records.blocks) {
    opening.push(block);
    if (sampled < SAMPLE_ROWS) sample(block, Math.min(block.size, SAMPLE_ROWS - sampled), records, evidence);
    sampled += (heldBytes += block.bytes ?? 0) > MAX_ROW_BYTES ? SAMPLE_ROWS : block.size;
    if (sampled >= SAMPLE_ROWS) for (const held of opening.splice(0)) yield settled()(held);
  }
  for (const held of opening) yield settled()(held);
}

function sample(block: Block, rows: number, { placements }: Records, evidence: FormEvidence): void {
  for (const [index, placement] of placements.entries()) {
    for (let row = 0; placement !== undefined && row < rows && evidence.wants(index); row++) {
      for (const column of placement.spread ?? [placement.column]) {
        const value = block.value(row, column);
        if (typeof value === "string") evidence.add(index, value, block.place(row));
      }
    }
  }
}

function converter<Row extends object>(
  records: Records,
  table: Table<Row>,
  texts: TextValues,
  report: ReadReport,
): (block: Block) => SourceRows<Row> {
  const { headers, placements } = records;
  let current: Block;
  let row = 0;
  const cells = new ValueCells(table, placements, (column) => current.value(row, column), texts);
  const raw = (): unknown =>
    current.raw?.(row) ??
    Object.fromEntries(headers.map((header, column) => [header, plainValue(current.value(row, column))]));
  return (block) => {
    const batch: SourceRows<Row> = { rows: [], places: [] };
    current = block;
    for (row = 0; row < block.size; row++) {
      const place = block.place(row);
      const fault = block.fault?.(row);
      try {
        if (fault !== undefined) throw fault;
        batch.rows.push(table.read(cells));
        batch.places.push(place);
      } catch (error) {
        report.reject(
          withHint(
            badRow(error, table, (index) => records.describe(place, placements[index ?? -1]?.column)),
            place,
            block.hint,
          ),
          place,
          raw,
        );
      }
    }
    return batch;
  };
}
