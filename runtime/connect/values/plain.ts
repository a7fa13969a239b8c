// Quick ways to read values in their plainest form. Any other is left to `FieldReader`.
import type { ColumnBuilder } from "../../batch/column-builder.js";
import { memoized } from "../../batch/compile.js";
import { DATE } from "../../batch/types/date.js";
import { DATETIME, storeInstant } from "../../batch/types/datetime.js";
import { INT, storeWhole } from "../../batch/types/int.js";
import { NUM } from "../../batch/types/num.js";
import { LONGEST_TEXT, PLAIN_MARKS, type FixedType, type ValueType } from "../../batch/types/type.js";
import { readText, viewOf } from "../../core/bytes.js";
import { DAY_MS, isKnownDay } from "../../core/calendar.js";
import { EXACT_DIGITS } from "../../core/decimal.js";
import type { Cells } from "./cells.js";
import { Time, type Value } from "./source-value.js";

const [COMMA, SPACE, OPEN, CLOSE, POINT, ZERO] = [0x2c, 0x20, 0x5b, 0x5d, 0x2e, 0x30];

const written = new Uint8Array(LONGEST_TEXT);
const writtenView = viewOf(written);

/** A type that takes only what nobody could read as another's: an ISO time, or a value as programs write it. */
export const plainOnly = memoized((type: ValueType): ValueType => {
  if (type.width === 0 || type === DATETIME) return type;
  const parse: FixedType["parse"] = (text, start, end, column, index, marks) => {
    const parsed = type.parse(text, start, end, column, index, marks);
    return parsed === true ? type === NUM && spellsNum(text, start, end, column, index) : parsed;
  };
  return { ...type, parse };
});

/** Whether text is the shortest form of a stored num, but for the last zeros of a short fraction, or else that of a small one with an exponent. */
function spellsNum(text: Uint8Array, start: number, end: number, column: DataView, index: number): boolean {
  const length = NUM.format(column, index, writtenView, 0);
  let at = start;
  while (at < end && at - start < length && text[at] === written[at - start]) at++;
  if (at - start < length) {
    const small = NUM.load(column, index).toExponential();
    return small.includes("e-") && readText(text, start, end).replace("e-0", "e-") === small;
  }
  if (at === end) return true;
  if (text[at] === POINT) at++;
  while (at < end && text[at] === ZERO) at++;
  return at === end && text[end - 1] === ZERO && end - start <= EXACT_DIGITS;
}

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
