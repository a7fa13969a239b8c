import type { Field, PlaypenError, Reading, TableShape } from "../../../runtime/entries/basics.js";
import {
  CONNECTORS,
  cutter,
  parseOptions,
  textOptions,
  type RawOptions,
  type TextOptions,
} from "../../../runtime/entries/connectors.js";
import {
  CellError,
  FormError,
  openSource,
  type RawRows,
  type ReadContext,
  type Run,
  type Source,
} from "../../../runtime/entries/data.js";
import { endpointOf } from "../scratch-run.js";

/** One and the same source, which can be opened for any table. */
export interface OpenSource {
  (table: TableShape): Promise<Source>;
  /** How it is told to read values. */
  readonly options: TextOptions;
}

/** The way to a file or a table. */
export function opener(run: Run, path: string, options: RawOptions, shown: string): OpenSource {
  const { percent: _, ...others } = options;
  const open = (table: TableShape): Promise<Source> =>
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

/** A table that is only known at run time. */
export function tableOf(fields: readonly Field[]): TableShape {
  return { name: "the source", fields };
}

/** Yields all the rows of a source before they are read as fields, with the way to name each. */
export async function* scan(
  open: OpenSource,
  table: TableShape,
  onProgress: OnProgress,
  context: ReadContext = {},
): AsyncGenerator<{ rows: RawRows; placeOf: (row: number) => string }> {
  const [source, cut] = [await open(table), cutter(CONNECTORS, table)];
  let total = 0;
  try {
    for await (const piece of source.read(context)) {
      for (const rows of cut(piece)) {
        for (let row = 0; row < rows.cells.size; row++) rows.refuse(row, rows.cells.fault?.(row));
        yield { rows, placeOf: (row) => source.place(rows.cells.place(row)) };
        onProgress({ rows: (total += rows.cells.size), share: source.progress?.share });
      }
    }
  } finally {
    source.confirm?.();
  }
}

/** Reads a source as these fields with the real reader. Gives the first complaint about each, with its place, by index. */
export async function tryFields(
  open: OpenSource,
  fields: readonly Field[],
  onProgress: OnProgress,
): Promise<Map<number, string>> {
  const complaints = new Map<number, string>();
  for await (const { rows, placeOf } of scan(open, tableOf(fields), onProgress)) {
    for (const [index, { type, required, values, isGuessed }] of fields.entries()) {
      if (complaints.has(index) || (type === "char" && !required && !values && !isGuessed)) continue;
      let first = Infinity;
      const complain = (row: number, error: PlaypenError): void => {
        if (!(error instanceof CellError || error instanceof FormError)) throw error;
        if (row < first) complaints.set(index, `${error.message} (${placeOf((first = row))})`);
      };
      rows.column(index, complain, (row) => row > first);
    }
  }
  return complaints;
}
