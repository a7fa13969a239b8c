import { looseName } from "../../connect/columns.js";
import { rowTooWide, type ByteSource, type SourceColumn } from "../../connect/format.js";
import { MAX_COLUMNS } from "../../connect/limits.js";
import { AN_OBJECT, Unusable } from "../../connect/values/source-value.js";
import { viewOf } from "../../core/bytes.js";
import { atPlace } from "../../core/errors.js";
import { FlatScanner, NULL, type Step } from "./flat.js";
import { rowTexts, type JsonReading } from "./records.js";
import { parseRow } from "./row.js";

/** One spelling of a key. */
interface Key {
  readonly header: string;
  /** All spellings that a field would take for the same, in the order that they came. */
  readonly kin: Key[];
  lastRow: number;
  /** Whether a row has it beside one of its kin, which makes it a column of its own. */
  isDistinct: boolean;
  hasObject: boolean;
  hasOther: boolean;
}

/** Lists the keys of a file's rows. One that only ever holds objects is left to its own keys. */
export async function jsonColumns(
  source: ByteSource,
  reading: JsonReading,
  extent?: "opening",
): Promise<SourceColumn[]> {
  const [keys, kins] = [new Map<string, Key>(), new Map<string, Key[]>()];
  const add = (header: string): Key => {
    const kin = kins.get(looseName(header)) ?? [];
    const key = { header, kin, lastRow: 0, isDistinct: false, hasObject: false, hasOther: false };
    kin.push(key);
    kins.set(looseName(header), kin);
    keys.set(header, key);
    return key;
  };
  const [scanner, shapes] = [new FlatScanner(), new Map<Step, readonly Key[]>()];
  let number = 0;
  for await (const texts of rowTexts(source, reading)) {
    const view = viewOf(texts[0]?.bytes ?? new Uint8Array(0));
    for (const text of texts) {
      // A flat row with the keys of an earlier one matters only if it has the first value of one.
      const shape = text.key === undefined ? scanner.scan(text.bytes, view, text.start, text.end) : undefined;
      if (shape && shapes.get(shape)?.every((key, at) => key.hasOther || scanner.kinds[at] === NULL))
        continue;
      const place = (): string => `${source.name}:${text.line}`;
      let row;
      try {
        row = parseRow(text, source.name);
      } catch (error) {
        throw atPlace(place(), error);
      }
      number++;
      for (const [at, header] of row.keys.entries()) {
        const [key, value] = [keys.get(header) ?? add(header), row.values[at]];
        if (value !== null)
          key[value instanceof Unusable && value.what === AN_OBJECT ? "hasObject" : "hasOther"] = true;
        for (const other of key.kin) if (other.lastRow === number) key.isDistinct = other.isDistinct = true;
        key.lastRow = number;
      }
      if (shape !== undefined)
        shapes.set(
          shape,
          shape.keys.map((header) => keys.get(header) as Key),
        );
      if (keys.size > MAX_COLUMNS) throw rowTooWide(place());
    }
    if (extent === "opening" && number > 0) break;
  }
  return [...keys.values()]
    .filter((key) => key.kin[0] === key || key.kin.some(({ isDistinct }) => isDistinct))
    .filter(({ kin }) => kin.some(({ hasOther }) => hasOther) || !kin.some(({ hasObject }) => hasObject))
    .map(({ header }) => ({ header }));
}
