// Rows in order, and runs of rows with equal keys.
import { viewOf } from "../core/bytes.js";
import { PlaypenError } from "../core/errors.js";
import type { TableShape } from "../core/table.js";
import { NO_OFFSETS, type Batch, type Column } from "./batch.js";
import { gatherColumn } from "./column-builder.js";
import type { ValueType } from "./types/type.js";
import { valueTypeOf } from "./types/value-type.js";

/** Compares a row of one batch with a row of another: below zero if it comes first. */
export type Comparison = (a: number, b: number) => number;

/** Orders rows by some fields, each of which may have a `-` before it to reverse it. Text goes by code point, and missing values come last. */
export function comparison(
  { fields }: TableShape,
  names: readonly string[],
  first: Batch,
  second = first,
): Comparison {
  const each = names.map((name): Comparison => {
    const at = fields.findIndex((field) => field.name === name.replace(/^-/, ""));
    const [left, right] = [first.columns[at], second.columns[at]] as [Column, Column];
    const [compare, sign] = [
      valueComparison(valueTypeOf(fields[at] ?? { type: "char" }), left, right),
      name.startsWith("-") ? -1 : 1,
    ];
    return (a, b) =>
      left.valid[a] === 1 && right.valid[b] === 1
        ? sign * compare(a, b)
        : (right.valid[b] as number) - (left.valid[a] as number);
  });
  if (each.length === 1) return each[0] as Comparison;
  return (a, b) => {
    let order = 0;
    for (let at = 0; order === 0 && at < each.length; at++) order = (each[at] as Comparison)(a, b);
    return order;
  };
}

function valueComparison({ kind, width }: ValueType, left: Column, right: Column): Comparison {
  const [ours, theirs] = [viewOf(left.data), viewOf(right.data)];
  if (kind === "int8") return (a, b) => ours.getInt8(a) - theirs.getInt8(b);
  if (kind === "float64") {
    return (a, b) => {
      const x = ours.getFloat64(a * 8, true);
      const y = theirs.getFloat64(b * 8, true);
      return x < y ? -1 : x > y ? 1 : Number(x !== x) - Number(y !== y);
    };
  }
  if (width !== 0) {
    return (a, b) => {
      let order = ours.getInt32((a + 1) * width - 4, true) - theirs.getInt32((b + 1) * width - 4, true);
      for (let at = width - 8; order === 0 && at >= 0; at -= 4)
        order = ours.getUint32(a * width + at, true) - theirs.getUint32(b * width + at, true);
      return order;
    };
  }
  return (a, b) => {
    let from = left.offsets[a] as number;
    let other = right.offsets[b] as number;
    const longer = (left.offsets[a + 1] as number) - from - ((right.offsets[b + 1] as number) - other);
    const end = (left.offsets[a + 1] as number) - Math.max(0, longer);
    while (from + 4 <= end && ours.getInt32(from) === theirs.getInt32(other)) {
      from += 4;
      other += 4;
    }
    for (; from < end; from++, other++)
      if (ours.getUint8(from) !== theirs.getUint8(other)) return ours.getUint8(from) - theirs.getUint8(other);
    return longer;
  };
}

/** The row at which each run of equal keys starts, and then the batch's length. */
export function groupStarts(table: TableShape, by: readonly string[], batch: Batch): number[] {
  const differs = new Uint8Array(batch.length).fill(1, 0, 1);
  for (const [at, field] of table.fields.entries()) {
    if (!by.includes(field.name)) continue;
    const [column, { kind, width }] = [batch.columns[at] as Column, valueTypeOf(field)];
    if (kind === "float64") markUnequal(comparison(table, [field.name], batch), differs);
    else markOtherBytes(column, width, differs);
  }
  const starts: number[] = [];
  for (let row = 0; row < differs.length; row++) if (differs[row] === 1) starts.push(row);
  starts.push(batch.length);
  return starts;
}

function markUnequal(compare: Comparison, differs: Uint8Array): void {
  for (let row = 1; row < differs.length; row++) if (compare(row - 1, row) !== 0) differs[row] = 1;
}

/** Equal values have equal bytes, but for a double, and neighbours lie end to end. */
function markOtherBytes({ valid, data, offsets }: Column, width: number, differs: Uint8Array): void {
  const view = viewOf(data);
  let start = 0;
  let end = width || (offsets[1] as number);
  for (let row = 1; row < valid.length; row++) {
    const size = end - start;
    let at = (start = end);
    end = width === 0 ? (offsets[row + 1] as number) : start + width;
    if (end - start === size) {
      while (at + 4 <= end && view.getInt32(at, true) === view.getInt32(at - size, true)) at += 4;
      while (at < end && view.getInt8(at) === view.getInt8(at - size)) at++;
    }
    if (valid[row] !== valid[row - 1] || (valid[row] === 1 && at - start !== Math.max(size, end - start)))
      differs[row] = 1;
  }
}

/** A batch with the rows of each group in some order. Rows that are level stay as they were. */
export function sortWithin(
  table: TableShape,
  order: readonly string[],
  batch: Batch,
  starts: readonly number[],
): Batch {
  const [compare, rows] = [
    comparison(table, order, batch),
    new Int32Array(batch.length).map((_, row) => row),
  ];
  let hasMoved = false;
  for (let group = 1; group < starts.length; group++) {
    const start = starts[group - 1] as number;
    const end = starts[group] as number;
    let row = start + 1;
    while (row < end && compare(row - 1, row) <= 0) row++;
    if (row >= end) continue;
    rows.set(Array.from(rows.subarray(start, end)).toSorted(compare), start);
    hasMoved = true;
  }
  if (!hasMoved) return batch;
  return {
    length: batch.length,
    columns: table.fields.map((field, at) => gatherColumn(valueTypeOf(field), batch.columns[at], rows)),
    places: undefined,
  };
}

/** Some batches of one table, of which there must be one, end to end. */
export function joinBatches(batches: readonly Batch[]): Batch {
  const [first] = batches as [Batch];
  if (batches.length === 1) return first;
  const length = batches.reduce((sum, batch) => sum + batch.length, 0);
  const columns = first.columns.map(({ offsets: own }, at): Column => {
    const parts = batches.map((batch) => batch.columns[at] as Column);
    const size = parts.reduce((sum, { data }) => sum + data.length, 0);
    if (size >= 2 ** 31) throw new PlaypenError("a group has more than the limit of 2 GiB in one field");
    const joined = {
      valid: new Uint8Array(length),
      data: new Uint8Array(size),
      offsets: own.length === 0 ? NO_OFFSETS : new Int32Array(length + 1),
    };
    let [row, byte] = [0, 0];
    for (const { valid, data, offsets } of parts) {
      joined.valid.set(valid, row);
      joined.data.set(data, byte);
      for (let index = 1; index < offsets.length; index++)
        joined.offsets[row + index] = byte + (offsets[index] as number);
      [row, byte] = [row + valid.length, byte + data.length];
    }
    return joined;
  });
  const places = batches.every((batch) => batch.places) ? new Float64Array(length) : undefined;
  batches.reduce((row, batch) => (places?.set(batch.places ?? [], row), row + batch.length), 0);
  return { length, columns, places };
}
