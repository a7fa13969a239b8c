import { BATCH_ROWS, type Column } from "../../batch/batch.js";
import type { ColumnBuilder } from "../../batch/column-builder.js";
import type { Marks, ValueType } from "../../batch/types/type.js";
import { PlaypenError, ValueError } from "../../core/errors.js";
import type { FooterHint } from "../frame/footer.js";
import type { Value } from "./source-value.js";

/** A cell that does not fit the field at `index`. The row can be rejected and the rest read. */
export class CellError extends ValueError {
  constructor(
    readonly index: number,
    message: string,
  ) {
    super(message);
  }
}

/** A cell that casts doubt on how the whole source is being read, so no row may be passed over. */
export class FormError extends PlaypenError {
  constructor(
    readonly index: number,
    message: string,
  ) {
    super(message);
  }
}

/** With more cells than this, a grid would not stay in the processor's cache. */
const GRID_CELLS = 131_072;
/** Each column of a batch has a cost of its own, so very wide rows still come this many at once. */
const FEWEST_ROWS = 64;

/** How many rows of some width are cut into cells at once. */
export function gridRows(width: number): number {
  return Math.min(BATCH_ROWS, Math.max(FEWEST_ROWS, Math.floor(GRID_CELLS / width)));
}

/** Some rows of a source, cut into cells that have yet to be read as fields. They hold until the source reads on. */
export interface Cells {
  readonly size: number;
  /** The number that messages give a row. */
  place(row: number): number;
  value(row: number, column: number): Value;
  /**
   * The quick way to read a column, for values that already have the builder's type in its plainest form. It leaves
   * each other row to `other`, or else does nothing and says no.
   */
  fill?(column: number, builder: ColumnBuilder, other: (row: number) => void, marks: Marks): boolean;
  /** Hears what `fill` has made of a column. */
  filled?(place: number, column: Column, type: ValueType): void;
  /** Stands in for a column of text, which is only `read` if its values are asked for. That must be before the source reads on. */
  defer?(place: number, read: () => Column): Column;
  /** Whether every cell is text, which a `char` field cannot refuse. */
  readonly isText?: boolean;
  /** Whether its numbers were written as text, so that each is exactly what it prints as. */
  readonly spellsNumbers?: boolean;
  /** Roughly how many bytes of the source it holds, where that is known. */
  readonly bytes?: number;
  /** How many rows with no value have been left out. */
  readonly skipped?: number;
  /** Why a row could not be split into cells, if it could not. */
  fault?(row: number): PlaypenError | undefined;
  /** For the last rows of a file or a sheet. */
  readonly hint?: FooterHint | undefined;
  /** A row as it was written, where it is text. */
  raw?(row: number): string;
}
