import { PlaypenError } from "../../errors.js";
import type { ByteSource, SourceColumn } from "../format.js";
import { guessColumns } from "../guess-header.js";
import { TextWindow } from "../text-window.js";
import { openRows } from "./layout.js";
import type { CsvReadOptions } from "./options.js";

/** Lists a file's columns. Its delimiter is the one that cuts the most opening rows into equally many cells. */
export async function csvColumns(source: ByteSource, options: CsvReadOptions): Promise<SourceColumn[]> {
  const window = new TextWindow(source, options.encoding);
  const readings = new Map<number, string[][]>();
  try {
    for await (const scanner of (await openRows(source.name, window, options)).rows()) {
      const rows = readings.get(scanner.delimiter) ?? [];
      readings.set(scanner.delimiter, [
        ...rows,
        scanner.fault === undefined ? scanner.texts().map((text) => text.trim()) : [scanner.raw()],
      ]);
    }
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
  return guessColumns(source.name, best?.rows ?? [], options.header, best?.width ?? 0).map((column) => ({
    ...column,
    isUntyped: true,
  }));
}

function usualWidth(rows: ReadonlyArray<readonly string[]>): { width: number; times: number } {
  const counts = new Map<number, number>();
  for (const { length } of rows) counts.set(length, (counts.get(length) ?? 0) + 1);
  const [[width, times] = [0, 0]] = [...counts].toSorted(
    ([a, timesA], [b, timesB]) => timesB - timesA || (timesA === 1 ? 0 : b - a),
  );
  return { width, times };
}
