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

/**
 * For each `decimal` field that has no digits yet, the widest type with the places that its values need, or nothing if no decimal holds them all.
 * So too for the `nums`, each value of which counts as its shortest text. The other fields are there because one column's form can settle another's.
 */
export async function measureDecimals(
  open: OpenSource,
  fields: readonly Field[],
  onProgress: OnProgress,
  nums: ReadonlySet<number> = new Set(),
): Promise<Array<Typed | undefined>> {
  const sizes = fields.map(({ type, precision }, at) =>
    nums.has(at) || (type === "decimal" && precision === undefined) ? { whole: 0, scale: 0 } : undefined,
  );
  if (!sizes.some(Boolean)) return [];
  for await (const { rows } of scan(
    open,
    tableOf(fields.map((field) => ({ precision: MOST_DIGITS, scale: 0, ...field }))),
    onProgress,
  )) {
    for (const [index, size] of sizes.entries()) {
      if (size === undefined) continue;
      try {
        const digitsAt = nums.has(index)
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
  return sizes.map((size) =>
    size && size.whole + size.scale <= MOST_DIGITS
      ? { type: "decimal", precision: MOST_DIGITS, scale: size.scale }
      : undefined,
  );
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
