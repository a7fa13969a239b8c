import { join } from "node:path";
import { STRICT_REPORT } from "../../runtime/connect/format.js";
import { readAs } from "../../runtime/connect/files/file-kind.js";
import { tempFolder } from "./playpen.js";

const workspace = { newPath: (purpose: string) => join(tempFolder(), purpose), onEnd() {} };

/** Bytes as the file `name`, arriving `size` bytes at a time. */
export function sourceOf(table, input: string | Uint8Array, options = {}, size = 65_536, name = "x.csv") {
  const bytes = Buffer.from(input);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  return readAs(name, { name, chunks }, table, options, workspace);
}

/** Reads such a file through a queue's generated code. */
export async function readBytes(
  queue,
  input: string | Uint8Array,
  options = {},
  size?: number,
  name?: string,
) {
  const rows: Array<Record<string, unknown>> = [];
  const places: number[] = [];
  for await (const batch of sourceOf(queue.table, input, options, size, name).read(STRICT_REPORT)) {
    rows.push(...(batch.rows as typeof rows));
    places.push(...batch.places);
  }
  return { rows, places };
}
