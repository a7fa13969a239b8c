import {
  digitCounts,
  MOST_DIGITS,
  parseDecimal,
  PlaypenError,
  POINT_FORM,
  type Digits,
  type Field,
  type Typed,
} from "../../../runtime/entries/basics.js";
import { valuesOf, type RawRows } from "../../../runtime/entries/data.js";
import { scan, tableOf, type OnProgress, type OpenSource } from "./probe.js";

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
        const digitsAt =
          fields[index]?.type === "num"
            ? shortestDigits(rows, index)
            : (row: number) => rows.digits(row, index);
        for (let row = 0; row < rows.cells.size; row++) {
          const number = digitsAt(row);
          if (number === null) continue;
          const { whole, fraction } = digitCounts(number);
          [size.whole, size.scale] = [Math.max(size.whole, whole), Math.max(size.scale, fraction)];
        }
      } catch (error) {
        if (!(error instanceof PlaypenError)) throw error;
        sizes[index] = undefined;
      }
    }
  }
  return sizes;
}

/** The digits of a `num` field in each row. It throws for NaN and the infinities. */
function shortestDigits(rows: RawRows, index: number): (row: number) => Digits | null {
  const valueAt = valuesOf(
    { type: "num" },
    rows.column(
      index,
      (row, error) => rows.refuse(row, error),
      () => false,
    ),
  );
  return (row) => {
    const value = valueAt(row) as number | null;
    const digits = value === null ? null : parseDecimal(String(value), POINT_FORM);
    if (digits === undefined) throw new PlaypenError(`${value} is no decimal`);
    return digits;
  };
}
