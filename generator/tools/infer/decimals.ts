import {
  digitCounts,
  hasExponent,
  MOST_DIGITS,
  parseDecimal,
  PlaypenError,
  POINT_FORM,
  valueTypeOf,
  type Digits,
  type Field,
  type Typed,
} from "../../../runtime/entries/basics.js";
import {
  LONGEST_TEXT,
  readText,
  viewOf,
  type FixedType,
  type RawRows,
} from "../../../runtime/entries/data.js";
import { scan, tableOf, type OnProgress, type OpenSource } from "./probe.js";

const [MINUS, POINT, ZERO, NINE] = [0x2d, 0x2e, 0x30, 0x39];
const text = new Uint8Array(LONGEST_TEXT);

/** The most digits that some numbers have before their point, and after it. */
export interface Size {
  whole: number;
  scale: number;
}

/** For each `decimal` field that has no digits yet, the widest type with the places that its values need, or nothing if no decimal holds them all. */
export async function measureDecimals(
  open: OpenSource,
  fields: readonly Field[],
  onProgress: OnProgress,
): Promise<Array<Typed | undefined>> {
  const wanted = fields.flatMap(({ type, precision }, at) =>
    type === "decimal" && precision === undefined ? at : [],
  );
  return (await measure(open, fields, wanted, onProgress)).map((size) =>
    size && size.whole + size.scale <= MOST_DIGITS
      ? { type: "decimal", precision: MOST_DIGITS, scale: size.scale }
      : undefined,
  );
}

/**
 * The size of each `wanted` field, unless it has a value that is no finite number. A `num` counts as its shortest text.
 * The other fields are there because one column's form can settle another's.
 */
export async function measure(
  open: OpenSource,
  fields: readonly Field[],
  wanted: readonly number[],
  onProgress: OnProgress,
): Promise<Array<Size | undefined>> {
  const sizes = fields.map((_, at) => (wanted.includes(at) ? { whole: 0, scale: 0 } : undefined));
  if (wanted.length === 0) return [];
  for await (const { rows } of scan(
    open,
    tableOf(fields.map((field) => ({ precision: MOST_DIGITS, scale: 0, ...field }))),
    onProgress,
  )) {
    for (const [index, size] of sizes.entries()) {
      if (size === undefined) continue;
      try {
        const field = fields[index] as Field;
        if (field.type === "decimal" && field.precision === undefined)
          for (let row = 0; row < rows.cells.size; row++) widen(size, rows.digits(row, index));
        else widenByColumn(size, rows, index, valueTypeOf(field) as FixedType);
      } catch (error) {
        if (!(error instanceof PlaypenError)) throw error;
        sizes[index] = undefined;
      }
    }
  }
  return sizes;
}

function widen(size: Size, number: Digits | null): void {
  if (number === null) return;
  const { whole, fraction } = digitCounts(number);
  size.whole = Math.max(size.whole, whole);
  size.scale = Math.max(size.scale, fraction);
}

/** Counts the digits of a field's values as they are written. It throws for NaN and the infinities. */
function widenByColumn(size: Size, rows: RawRows, index: number, { format }: FixedType): void {
  const { valid, data } = rows.column(
    index,
    (row, error) => rows.refuse(row, error),
    () => false,
  );
  const [view, out] = [viewOf(data), viewOf(text)];
  for (let row = 0; row < valid.length; row++) {
    if (valid[row] === 0) continue;
    let end = format(view, row, out, 0);
    if (hasExponent(text, 0, end) || (text[end - 1] as number) > NINE) {
      const number = parseDecimal(readText(text, 0, end), POINT_FORM);
      if (number === undefined) throw new PlaypenError("it is no decimal");
      widen(size, number);
      continue;
    }
    let [first, point] = [0, 0];
    while (first < end && (text[first] === MINUS || text[first] === ZERO)) first++;
    while (point < end && text[point] !== POINT) point++;
    while (end > point && text[end - 1] === ZERO) end--;
    size.whole = Math.max(size.whole, point - first);
    size.scale = Math.max(size.scale, end - point - 1);
  }
}
