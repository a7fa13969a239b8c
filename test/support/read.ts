import { join } from "node:path";
import { rowReader, rowsOf } from "../../runtime/batch/rows.js";
import { CONNECTORS } from "../../runtime/builtins.js";
import { readAs } from "../../runtime/connect/files/file-kind.js";
import { cutter } from "../../runtime/connect/lookup.js";
import { PlaypenError } from "../../runtime/core/errors.js";
import { tempFolder } from "./playpen.js";

export const context = {
  connectors: CONNECTORS,
  newPath: (purpose: string) => join(tempFolder(), purpose),
  onEnd() {},
};

/** Bytes as the file `name`, arriving `size` bytes at a time. */
export function sourceOf(table, input: string | Uint8Array, options = {}, size = 65_536, name = "x.csv") {
  const bytes = Buffer.from(input);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  return readAs(name, { name, chunks }, table, options, context);
}

/** The rows of a reader's pieces. A bad row throws, unless there is an `onBad` for it. */
export async function readPieces(table, pieces, onBad?) {
  const rows: Array<Record<string, unknown>> = [];
  const places: number[] = [];
  const [cut, reader] = [cutter(CONNECTORS, table), rowReader<(typeof rows)[number]>(table)];
  for await (const piece of pieces) {
    for (const raw of cut(piece)) {
      const { batch, bad } = raw.decode();
      for (const row of bad) {
        if (row.isFatal || !onBad) throw new PlaypenError(row.reason);
        onBad(row);
      }
      rows.push(...rowsOf(reader, batch));
      places.push(...(batch.places ?? []));
    }
  }
  return { rows, places };
}

/** Reads such a file as a queue's table, in blocks no larger than it arrives in. */
export function readBytes({ table }, input: string | Uint8Array, options = {}, size = 65_536, name?: string) {
  return readPieces(table, sourceOf(table, input, options, size, name).read({ blockBytes: () => size }));
}
