import { numText } from "../../batch/types/num.js";
import { rowPlace } from "../../connect/format.js";
import { Unusable, type Value } from "../../connect/values/source-value.js";
import { quote } from "../../core/errors.js";
import type { Field } from "../../core/table.js";
import type { DataSet, StoredColumn } from "./data-set.js";
import { fromDate, fromDateTime, fromTime } from "./dates.js";

/** Reads one column of the row that starts at `at`, and whose number is `row`. */
export type ValueReader = (bytes: Buffer, at: number, row: number) => Value;

/** Reads a column as it is stored, for the record of a rejected row. */
export function rawReader(dataSet: DataSet, column: StoredColumn): ValueReader {
  const { start, width, kind } = column;
  if (kind !== "text") return numberReader(dataSet, column, (value) => value);
  return (bytes, at) => dataSet.text.display(bytes.subarray(at + start, at + start + width)) || null;
}

/** Reads a column for a field of the given type. */
export function fieldReader(dataSet: DataSet, column: StoredColumn, type: Field["type"]): ValueReader {
  if (column.kind !== "text") return numberReader(dataSet, column, conversion(column, type));
  const { text, layout } = dataSet;
  const { name, start, width } = column;
  return (bytes, at, row) => {
    const value = text.decode(bytes, at + start, at + start + width);
    if (value === undefined) throw text.invalid(`${rowPlace(layout.name, row)}: column ${quote(name)}`);
    return value === "" ? null : value;
  };
}

function conversion({ kind }: StoredColumn, type: Field["type"]): (value: number) => Value {
  if (type === "bool") return (value) => value !== 0;
  if (type === "num" || type === "int" || type === "decimal" || type === "array") return (value) => value;
  if (kind === "date") return fromDate;
  if (kind === "datetime") return fromDateTime;
  if (kind === "time") return fromTime;
  return type === "char" ? (value): number => value : compactDate;
}

/** With no format, nothing says whether a number counts days or seconds. */
function compactDate(value: number): Value {
  if (Number.isInteger(value) && value >= 1e7 && value < 1e8) return value;
  return new Unusable(
    `the number ${numText(value)}, and the column has no SAS date or datetime format; give it one in SAS, or use a num field`,
  );
}

function numberReader(
  { layout: { isLittleEndian } }: DataSet,
  { start, width }: StoredColumn,
  convert: (value: number) => Value,
): ValueReader {
  // A short number is a double without its least significant bytes, which stay zero here.
  const double = new Uint8Array(8);
  const view = new DataView(double.buffer);
  const shift = isLittleEndian ? 8 - width : 0;
  return (bytes, at) => {
    for (let byte = 0; byte < width; byte++) double[shift + byte] = bytes[at + start + byte] ?? 0;
    const value = view.getFloat64(0, isLittleEndian);
    // All 28 missing values, from ._ to .Z, are NaNs.
    return Number.isNaN(value) ? null : convert(value);
  };
}
