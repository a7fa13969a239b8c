import { PlaypenError } from "../../errors.js";
import { MAX_COLUMNS } from "../../limits.js";
import { atPlace } from "../../values/check.js";
import { rowTooWide, type ByteSource, type SourceColumn } from "../format.js";
import { TextWindow } from "../text-window.js";
import { Unusable } from "../source-value.js";
import { AN_OBJECT, parseRow } from "./row.js";
import { JsonSplitter } from "./split.js";

/** Lists the keys of all a file's rows. One that only ever holds objects is left to its own keys. */
export async function jsonColumns(
  source: ByteSource,
  encoding: string | undefined,
  byLines: boolean,
): Promise<SourceColumn[]> {
  const window = new TextWindow(source, encoding);
  const keys = new Map<string, { hasObject: boolean; hasOther: boolean }>();
  let line = 0;
  try {
    for await (const texts of new JsonSplitter(source.name, window, byLines).batches()) {
      for (const text of texts) {
        ({ line } = text);
        const row = parseRow(text);
        for (const [at, key] of row.keys.entries()) {
          const value = row.values[at];
          const seen = keys.get(key) ?? { hasObject: false, hasOther: false };
          if (value !== null)
            seen[value instanceof Unusable && value.what === AN_OBJECT ? "hasObject" : "hasOther"] = true;
          keys.set(key, seen);
        }
        if (keys.size > MAX_COLUMNS) throw rowTooWide(`${source.name}:${line}`);
      }
    }
  } catch (error) {
    throw atPlace(`${source.name}:${line}`, error);
  } finally {
    await window.close();
  }
  if (line === 0) throw new PlaypenError(`${source.name}: it has no rows`);
  return [...keys]
    .filter(([, { hasObject, hasOther }]) => hasOther || !hasObject)
    .map(([header]) => ({ header }));
}
