import {
  digitCounts,
  MOST_DIGITS,
  PlaypenError,
  type Field,
  type Typed,
} from "../../../runtime/entries/basics.js";
import { scan, tableOf, type OnProgress, type OpenSource } from "./probe.js";

/**
 * For each `decimal` field that has no digits yet, the widest type with the places that its values need, or nothing if no decimal holds them all.
 * The other fields are there because one column's form can settle another's.
 */
export async function measureDecimals(
  open: OpenSource,
  fields: readonly Field[],
  onProgress: OnProgress,
): Promise<Array<Typed | undefined>> {
  const sizes = fields.map(({ type, precision }) =>
    type === "decimal" && precision === undefined ? { whole: 0, scale: 0 } : undefined,
  );
  if (!sizes.some(Boolean)) return [];
  for await (const { rows } of scan(
    open,
    tableOf(fields.map((field) => ({ precision: MOST_DIGITS, scale: 0, ...field }))),
    onProgress,
  )) {
    for (const [index, size] of sizes.entries()) {
      try {
        for (let row = 0; size !== undefined && row < rows.cells.size; row++) {
          const number = rows.digits(row, index);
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
