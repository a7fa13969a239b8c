import type { ByteSource } from "../../connect/format.js";
import { TextWindow } from "../../connect/text/window.js";
import { list, PlaypenError, quote } from "../../core/errors.js";
import { JsonSplitter, type JsonText, type RowsAt } from "./split.js";
import { holdsRows, ROWS_NAME, Survey, type Place } from "./survey.js";

/** How a JSON file is to be read. */
export interface JsonReading {
  readonly byLines: boolean;
  readonly encoding?: string | undefined;
  readonly records?: string | undefined;
}

/** Streams the texts of a file's rows. `hear` gets the path of a place that was found with no `records=`. */
export async function* rowTexts(
  source: ByteSource,
  { byLines, encoding, records }: JsonReading,
  hear?: (path: string) => void,
): AsyncGenerator<JsonText[]> {
  let window = new TextWindow(source, encoding);
  try {
    const survey = new Survey(source.name, records?.replace(/^\./, ""));
    let isHeld = true;
    while (!byLines && !survey.isPlain && !window.isLast) {
      isHeld &&= !window.isOverfull;
      // The last bytes stay, since they may be half of a character.
      if (!isHeld)
        window.drop(
          window.bytes.findLastIndex((byte) => byte >> 6 !== 2),
          survey.line,
        );
      const seen = window.bytes.length;
      await window.grow();
      survey.add(window.bytes.subarray(seen));
    }
    const place = byLines ? undefined : choose(survey, records, source.name);
    if (place !== undefined && records === undefined) hear?.(place.path || ".");
    if (!isHeld) {
      await window.close();
      window = new TextWindow(source, encoding);
    }
    yield* new JsonSplitter(source.name, window, byLines, place && rowsAt(place)).batches();
  } finally {
    await window.close();
  }
}

/** The place of the rows, or nothing if they are at the top. */
function choose(
  { places, top, isPlain, isWhole }: Survey,
  records: string | undefined,
  name: string,
): Place | undefined {
  if (records === "." || (records === undefined && isPlain)) return undefined;
  if (isPlain) throw new PlaypenError(`${name}: records= needs a file that is one JSON array or object`);
  if (!isWhole && top !== undefined) throw new PlaypenError(`${name}: the JSON is cut off`);
  if (records !== undefined) {
    if (places.length === 1) return places[0];
    throw new PlaypenError(
      `${name}: it has ${places.length > 0 ? "more than one" : "no"} array or object at records=${quote(records)}`,
    );
  }
  const isSplit = top?.keys.includes("columns") && top.keys.includes("data") && places.length === 0;
  if (
    isSplit ||
    (top &&
      !top.isArray &&
      top.size > 0 &&
      top.objects === top.size &&
      top.hasDigitsWithin &&
      !top.hasDigitKeys)
  )
    throw new PlaypenError(
      `${name}: it is laid out by columns, as pandas can write it; save it with orient="records", or add records=. to read it as one row`,
    );
  const full = places.filter(holdsRows);
  const empty = places.filter((place) => !holdsRows(place));
  // In an answer with no rows, any objects are more likely its errors or its links.
  const [place, other] = full.some(({ path }) => ROWS_NAME.test(path)) ? full : [...full, ...empty];
  if (other === undefined && !/(?:^|\.)(?:errors?|warnings?)$/i.test(place?.path ?? ""))
    return place === top && place?.isArray ? undefined : place;
  throw new PlaypenError(
    `${name}: its rows could be those of ${list([...full, ...empty].map(({ path }) => path))}; choose with records=, or add records=. to read it as one row`,
  );
}

function rowsAt(place: Place): RowsAt {
  const { offset, line, isArray, size, objects, isCounted } = place;
  return {
    offset,
    line,
    shape: isArray ? "array" : objects < size ? "one" : isCounted ? "counted" : "keyed",
  };
}
