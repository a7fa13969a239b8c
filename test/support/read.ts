import { join } from "node:path";
import { STRICT_REPORT } from "../../dist/runtime/formats/format.js";
import { readAs } from "../../dist/runtime/stores/file-kind.js";
import { tempFolder } from "./playpen.js";

const workspace = { newPath: (purpose: string) => join(tempFolder(), purpose), onEnd() {} };

/** Reads bytes through a queue's generated code, as the file `name` arriving `size` bytes at a time. */
export async function readBytes(
  queue,
  input: string | Uint8Array,
  options = {},
  size = 65_536,
  name = "x.csv",
) {
  const bytes = Buffer.from(input);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  const rows: Array<Record<string, unknown>> = [];
  const places: number[] = [];
  for await (const batch of readAs(name, { name, chunks }, queue.table, options, workspace).read(
    STRICT_REPORT,
  )) {
    rows.push(...(batch.rows as typeof rows));
    places.push(...batch.places);
  }
  return { rows, places };
}
