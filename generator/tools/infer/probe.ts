import type { Source } from "../../../runtime/connect/connector.js";
import { STRICT_REPORT, type ReadReport } from "../../../runtime/connect/format.js";
import { openSource } from "../../../runtime/connect/open.js";
import { textOptions, type TextOptions } from "../../../runtime/connect/options.js";
import { CellError, FormError, type Cells } from "../../../runtime/connect/values/cells.js";
import type { Field, Table } from "../../../runtime/core/table.js";
import type { Reading } from "../../../runtime/engine/run/gauges.js";
import type { Run } from "../../../runtime/engine/run/run.js";
import { parseOptions, type RawOptions } from "../../../runtime/engine/step-options.js";
import { endpointOf } from "../../project/lone-run.js";

/** One and the same source, which can be opened for any table. */
export interface OpenSource {
  (table: Table): Promise<Source>;
  /** How it is told to read values. */
  readonly options: TextOptions;
}

/** The way to a file or a table. */
export function opener(run: Run, path: string, options: RawOptions, shown: string): OpenSource {
  const { percent: _, ...others } = options;
  const open = (table: Table): Promise<Source> =>
    openSource(
      endpointOf(
        run,
        path,
        table.fields.some(({ format }) => format === "percent") ? options : others,
        table,
        shown,
      ),
    );
  return Object.assign(open, { options: parseOptions(textOptions, options) });
}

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

/** Reads a whole source through a probe. Yields, for each batch, the way to name one of its rows by its number from 1. */
export async function* scan(
  open: OpenSource,
  table: Table,
  onProgress: OnProgress,
  report: ReadReport = STRICT_REPORT,
): AsyncGenerator<{ total: number; placeOf: (row: number) => string | undefined }> {
  let total = 0;
  const source = await open(table);
  for await (const { places } of source.read(report)) {
    const before = total;
    onProgress({ rows: (total += places.length), share: source.progress?.share });
    const placeOf = (row: number): string | undefined => {
      const place = places[row - before - 1];
      return place === undefined ? undefined : source.place(place);
    };
    yield { total, placeOf };
  }
}

/** Reads a source as these fields with the real reader. Gives the first complaint about each, with its place, by index. */
export async function tryFields(
  open: OpenSource,
  fields: readonly Field[],
  onProgress: OnProgress,
): Promise<Map<number, string>> {
  const complaints = new Map<number, string>();
  const unplaced = new Map<number, number>();
  let row = 0;
  const look = (cells: Cells): void => {
    row++;
    for (const [index, { type, required }] of fields.entries()) {
      try {
        const value = complaints.has(index) || (type === "char" && !required) ? "" : cells[type](index);
        if (required) cells.required(index, value);
      } catch (error) {
        if (!(error instanceof CellError || error instanceof FormError)) throw error;
        complaints.set(index, error.message);
        unplaced.set(index, row);
      }
    }
  };
  for await (const { placeOf } of scan(open, probeTable(fields, look), onProgress)) {
    for (const [index, at] of unplaced) complaints.set(index, `${complaints.get(index)} (${placeOf(at)})`);
    unplaced.clear();
  }
  return complaints;
}
