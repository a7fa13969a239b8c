import type { IsoDate, IsoDateTime } from "../../core/calendar.js";
import { fieldAt, type TableShape } from "../../core/table.js";
import { count, PlaypenError, ValueError } from "../errors.js";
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

/** The current row of a source. Generated code asks it for each field, by the field's index. */
export abstract class Cells {
  constructor(
    protected readonly table: TableShape,
    private readonly truncates: boolean,
  ) {}

  abstract num(index: number): number | null;
  abstract int(index: number): bigint | null;
  abstract char(index: number): string | null;
  abstract bool(index: number): boolean | null;
  abstract date(index: number): IsoDate | null;
  abstract datetime(index: number): IsoDateTime | null;
  /** The value as the source has it, for inferring a type. */
  abstract raw(index: number): Value;
  protected abstract elements(index: number): number[] | null;

  array(index: number): readonly number[] | null {
    const values = this.elements(index);
    const { arraylen = Infinity } = fieldAt(this.table, index);
    if (values === null || values.length <= arraylen) return values;
    if (this.truncates) return values.slice(0, arraylen);
    throw new CellError(
      index,
      `has ${count(values.length, "element")}, but its arraylen is ${arraylen}; the truncate flag drops the rest`,
    );
  }

  /** Passes on the value of a required field, unless it is missing or NaN. */
  required<Value>(index: number, value: Value | null): Value {
    if (value !== null && !Number.isNaN(value)) return value;
    throw new CellError(index, `is required, but the value is ${value === null ? "missing" : "NaN"}`);
  }
}

/** Where a row goes. Generated code calls one method for each field, in the table's order. */
export interface CellWriter {
  num(value: number | null): void;
  int(value: bigint | null): void;
  char(value: string | null): void;
  bool(value: boolean | null): void;
  date(value: IsoDate | null): void;
  datetime(value: IsoDateTime | null): void;
  array(value: readonly number[] | null): void;
}

/** Joins an array's columns. A missing element is NaN; with none present the array is missing. */
export function joinElements(elements: ReadonlyArray<number | null>): number[] | null {
  return elements.every((element) => element === null) ? null : elements.map((element) => element ?? NaN);
}
