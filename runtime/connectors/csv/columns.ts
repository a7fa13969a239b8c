import type { ByteSource, SourceColumn } from "../../connect/format.js";
import { guessColumns } from "../../connect/frame/guess-header.js";
import type { GridRow } from "../../connect/frame/looks.js";
import { TextWindow } from "../../connect/text/window.js";
import { PlaypenError } from "../../core/errors.js";
import { OpeningRows } from "./opening.js";
import type { CsvReadOptions } from "./options.js";

/** Lists a file's columns. Its delimiter is the one that cuts the most opening rows into equally many cells. */
export async function csvColumns(source: ByteSource, options: CsvReadOptions): Promise<SourceColumn[]> {
  const window = new TextWindow(source, options.encoding);
  const readings = new Map<number, GridRow[]>();
  try {
    for await (const { scanner, row } of (await OpeningRows.open(source.name, window, options)).rows())
      readings.set(scanner.delimiter, [...(readings.get(scanner.delimiter) ?? []), row]);
    if (window.bytes.subarray(0, 2).includes(0))
      throw new PlaypenError(
        `${source.name}: this is not UTF-8 text; if it is UTF-16, add encoding=utf-16le`,
      );
  } finally {
    await window.close();
  }
  const scored = [...readings.values()].map((rows) => ({ rows, ...usualWidth(rows) }));
  const [best] = scored.toSorted(
    (a, b) => Number(b.width > 1) - Number(a.width > 1) || b.times - a.times || b.width - a.width,
  );
  const { name } = source;
  const opening = { name, placeOf: (line: number): string => `${name}:${line}`, rows: [], width: 0, ...best };
  return guessColumns(opening, options).map((column) => ({ ...column, isUntyped: true }));
}

function usualWidth(rows: readonly GridRow[]): { width: number; times: number } {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [[width, times] = [0, 0]] = [...counts].toSorted(
    ([a, timesA], [b, timesB]) => timesB - timesA || (timesA === 1 ? 0 : b - a),
  );
  return { width, times };
}
