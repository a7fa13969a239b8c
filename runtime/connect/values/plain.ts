// Quick ways to read values in their plainest form. Any other is left to `FieldReader`.
import type { ColumnBuilder } from "../../batch/column-builder.js";
import { DATE } from "../../batch/types/date.js";
import { DATETIME, storeInstant } from "../../batch/types/datetime.js";
import { INT, storeWhole } from "../../batch/types/int.js";
import { NUM } from "../../batch/types/num.js";
import { PLAIN_MARKS, type FixedType } from "../../batch/types/type.js";
import { DAY_MS, isKnownDay } from "../../core/calendar.js";
import type { Cells } from "./cells.js";
import { Time, type Value } from "./source-value.js";

const [COMMA, SPACE, OPEN, CLOSE] = [0x2c, 0x20, 0x5b, 0x5d];

/** Fills a column from a source that has types, and no `fill` of its own. */
export function fillValues(
  cells: Cells,
  column: number,
  builder: ColumnBuilder,
  other: (row: number) => void,
): boolean {
  const { type } = builder;
  if (type.kind === "list") return false;
  for (let row = 0; row < cells.size; row++) {
    let isStored = false;
    try {
      const value = cells.value(row, column);
      if (type.width === 0 && (isStored = value === null || typeof value === "string")) builder.push(value);
      if (type.width !== 0 && (isStored = value === null || store(type, builder.view, row, value)))
        builder.valid[row] = value === null ? 0 : 1;
    } catch {
      // The general reader meets the same fault, and says where it is.
      isStored = false;
    }
    if (!isStored) other(row);
  }
  return true;
}

function store(type: FixedType, column: DataView, row: number, value: Value): boolean {
  if (value instanceof Time) {
    const { days, micros, tooFine } = value;
    const isDay = Number.isInteger(days) && isKnownDay(days) && !tooFine;
    if (isDay && type === DATE && micros === undefined) column.setInt32(row * 4, days, true);
    else if (isDay && type === DATETIME && (micros ?? 0) >= 0 && (micros ?? 0) < DAY_MS * 1000)
      storeInstant(column, row, days, micros ?? 0);
    else return false;
  } else if (type === INT && Number.isSafeInteger(value)) storeWhole(column, row, value as number);
  else if (typeof value !== "string" && type.is(value)) type.store(column, row, value);
  else return false;
  return true;
}

/** Adds a list that is spelt as `[1,2.5]`, and says whether it was one of no more numbers than it may hold. */
export function pushList(builder: ColumnBuilder, text: Uint8Array, start: number, end: number): boolean {
  if (text[start] !== OPEN || text[end - 1] !== CLOSE) return false;
  let index = builder.open((end - start) * 4) >> 3;
  const last = index + builder.arraylen;
  for (let from = start + 1, at = from; at < end && end > start + 2; at++) {
    if (text[at] !== COMMA && at < end - 1) continue;
    if (
      index === last ||
      !NUM.parse(text, text[from] === SPACE ? from + 1 : from, at, builder.view, index++, PLAIN_MARKS)
    )
      return false;
    from = at + 1;
  }
  builder.close(1, index * 8);
  return true;
}
