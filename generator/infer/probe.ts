import { CellError, FormError, type Cells } from "../../runtime/formats/cells.js";
import { STRICT_REPORT, type ReadReport } from "../../runtime/formats/format.js";
import type { Reading } from "../../runtime/run/gauges.js";
import type { Source } from "../../runtime/stores/store.js";
import type { Field, Table } from "../../runtime/table.js";

/** Opens one and the same source for any table. */
export type OpenSource = (table: Table) => Promise<Source>;

/** Hears how far a pass over a source has come. */
export type OnProgress = (reading: Reading) => void;

const NO_ROW = {};

/** A table that makes no rows, and only shows each row's cells to `look`. */
export function probeTable(fields: readonly Field[], look: (cells: Cells) => void = () => {}): Table {
  const refuse = (): never => {
    throw new TypeError("a probe has no rows");
  };
  const read = (cells: Cells): object => (look(cells), NO_ROW);
  return {
    name: "the source",
    fields,
    fingerprint: 0n,
    read,
    accepts: refuse,
    copy: refuse,
    size: refuse,
    encode: refuse,
    decode: refuse,
    write: refuse,
  };
}

/** Reads a whole source through a probe, and gives how many rows it has. */
export async function scan(
  open: OpenSource,
  table: Table,
  onProgress: OnProgress,
  report: ReadReport = STRICT_REPORT,
): Promise<number> {
  let total = 0;
  const source = await open(table);
  for await (const { rows } of source.read(report))
    onProgress({ rows: (total += rows.length), share: source.progress?.share });
  return total;
}

/** Reads a source as these fields with the real reader. Gives the first complaint about each, by index. */
export async function tryFields(
  open: OpenSource,
  fields: readonly Field[],
  onProgress: OnProgress,
): Promise<Map<number, string>> {
  const complaints = new Map<number, string>();
  const look = (cells: Cells): void => {
    for (const [index, { type, required }] of fields.entries()) {
      try {
        const value = complaints.has(index) || (type === "char" && !required) ? "" : cells[type](index);
        if (required) cells.required(index, value);
      } catch (error) {
        if (!(error instanceof CellError || error instanceof FormError)) throw error;
        complaints.set(index, error.message);
      }
    }
  };
  await scan(open, probeTable(fields, look), onProgress);
  return complaints;
}
