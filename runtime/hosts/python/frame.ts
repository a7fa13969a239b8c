import { sliceBatch, type Batch, type Column } from "../../batch/batch.js";
import { gatherColumn } from "../../batch/column-builder.js";
import { unpackBatch } from "../../batch/packing.js";
import { valueTypeOf } from "../../batch/types/value-type.js";
import { findBreaches } from "../../connect/values/breaches.js";
import { viewOf } from "../../core/bytes.js";
import { count } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { typeName } from "../../core/types.js";
import type { Input } from "../../engine/stages/poster.js";

/** Columns that a Python node has posted. */
export interface Frame {
  readonly names: readonly string[];
  readonly rows: number;
  readonly sizes: readonly number[];
  readonly body?: Uint8Array;
  /** The input row from which the other columns are copied, if they are. */
  readonly start: number | null;
}

/** The first value of a frame that breaks a rule. */
export interface FrameFault {
  readonly row: number;
  readonly message: string;
}

/** A frame as a batch of its output's table, once every value has been checked. */
export function batchOf(
  { names, rows, sizes, body = new Uint8Array(0), start }: Frame,
  table: TableShape,
  input: Omit<Input, "held"> | undefined,
): Batch | FrameFault {
  const given = unpackBatch({ length: rows, start: 0, sizes }, body).columns;
  const copied = input && start !== null ? sliceBatch(input.batch, start, start + rows).columns : [];
  let fault: FrameFault | undefined;
  const columns = table.fields.map((field): Column => {
    const [type, own] = [valueTypeOf(field), given[names.indexOf(field.name)]];
    const origin = input?.table.fields.findIndex(({ name }) => name === field.name) ?? -1;
    const column = own ?? copied[origin] ?? gatherColumn(type, undefined, new Int32Array(rows));
    const tell = (row: number, problem: string): void => {
      if (row < (fault?.row ?? Infinity)) fault = { row, message: `field ${field.name} ${problem}` };
    };
    const [view, isInRange] = [viewOf(column.data), type.width === 0 ? undefined : type.isInRange];
    for (let row = 0; own !== undefined && (isInRange ?? field.arraylen) !== undefined && row < rows; row++) {
      const length = ((own.offsets[row + 1] ?? 0) - (own.offsets[row] ?? 0)) / 8;
      if (length > (field.arraylen ?? Infinity))
        tell(row, `has ${count(length, "element")}, but its arraylen is ${field.arraylen}`);
      if (own.valid[row] === 1 && isInRange?.(view, row) === false)
        tell(row, `is outside the range of ${typeName(field)}`);
    }
    if (column !== copied[origin] || (field.required && !input?.table.fields[origin]?.required))
      findBreaches(field, column, tell);
    return column;
  });
  return fault ?? { length: rows, columns, places: undefined };
}
