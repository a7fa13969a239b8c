// Columns to and from DuckDB's vectors, in the layout of its C API.
import { DuckDBTypeId, type DuckDBType } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import type { Column } from "../../batch/batch.js";
import { copyBytes } from "../../batch/buffers.js";
import type { ColumnBuilder } from "../../batch/column-builder.js";
import { BOOL } from "../../batch/types/bool.js";
import { CHAR } from "../../batch/types/char.js";
import { DATE } from "../../batch/types/date.js";
import { DATETIME } from "../../batch/types/datetime.js";
import { INT, storeWhole, WORD } from "../../batch/types/int.js";
import { NUM } from "../../batch/types/num.js";
import type { ValueType } from "../../batch/types/type.js";
import { valueTypeOf } from "../../batch/types/value-type.js";
import { viewOf } from "../../core/bytes.js";
import { type Typed } from "../../core/types.js";

// Text has a slot of 16 bytes: its length, and then either all of it, or four bytes and the address of the whole.
const [SLOT, INLINE_TEXT, ADDRESS] = [16, 12, 8];
/** No system maps memory in smaller pages, so all of one can be read if any of it is in use. */
const PAGE = 4096;

/** Copies a column to a vector of its type. */
export function fillVector(vector: duckdb.Vector, field: Typed, column: Column): void {
  const [{ valid, data }, { kind, width }] = [column, valueTypeOf(field)];
  copyTo(
    vector,
    width !== 0
      ? narrowed(data, width, field.precision ? unitBytes(field.precision) : width)
      : kind === "text"
        ? textSlots(vector, column)
        : listSlots(column),
  );
  if (valid.includes(0)) {
    const bits = new Uint8Array(Math.ceil(valid.length / 64) * 8);
    for (let row = 0; row < valid.length; row++)
      bits[row >> 3] = (bits[row >> 3] as number) | ((valid[row] as number) << (row & 7));
    duckdb.vector_ensure_validity_writable(vector);
    duckdb.copy_data_to_vector_validity(vector, 0, bits.buffer, 0, bits.length);
  }
  if (kind !== "list" || data.length === 0) return;
  duckdb.list_vector_reserve(vector, data.length / 8);
  duckdb.list_vector_set_size(vector, data.length / 8);
  copyTo(duckdb.list_vector_get_child(vector), data);
}

/** The bytes in which DuckDB holds a decimal of so many digits. */
function unitBytes(precision: number): number {
  return precision <= 4 ? 2 : precision <= 9 ? 4 : precision <= 18 ? 8 : 16;
}

/** Whole numbers that are known to fit, in fewer bytes each. */
function narrowed(data: Uint8Array, width: number, narrow: number): Uint8Array {
  if (narrow === width) return data;
  const [source, target] = [viewOf(data), new (narrow === 2 ? Int16Array : Int32Array)(data.length / width)];
  for (let row = 0; row < target.length; row++) target[row] = source.getInt32(row * width, true);
  return new Uint8Array(target.buffer);
}

let spare = new DataView(new ArrayBuffer(0));

function emptySlots(rows: number): DataView {
  if (spare.byteLength < rows * SLOT) spare = new DataView(new ArrayBuffer(rows * SLOT));
  new Uint8Array(spare.buffer).fill(0, 0, rows * SLOT);
  return spare;
}

/** A call for each long text would take most of the time, so the vector gets them all as one, and the slots point into that. */
function textSlots(vector: duckdb.Vector, { valid, data, offsets }: Column): Uint8Array {
  const [rows, source, slots] = [valid.length, viewOf(data), emptySlots(valid.length)];
  let whole: DataView | undefined;
  for (let row = 0, slot = 0; row < rows; row++, slot += SLOT) {
    const start = offsets[row] as number;
    const length = (offsets[row + 1] as number) - start;
    slots.setInt32(slot, length, true);
    if (length <= INLINE_TEXT) {
      copyBytes(source, start, start + length, slots, slot + 4);
      continue;
    }
    if (whole === undefined) {
      duckdb.vector_assign_string_element_len(vector, 0, data);
      whole = viewOf(duckdb.vector_get_data(vector, SLOT).slice());
    }
    const low = whole.getUint32(ADDRESS, true) + start;
    slots.setInt32(slot + 4, source.getInt32(start, true), true);
    slots.setUint32(slot + ADDRESS, low, true);
    slots.setUint32(slot + ADDRESS + 4, whole.getUint32(ADDRESS + 4, true) + (low >= WORD ? 1 : 0), true);
  }
  return new Uint8Array(slots.buffer, 0, rows * SLOT);
}

/** Where each list starts, and how long it is. */
function listSlots({ valid, offsets }: Column): Uint8Array {
  const slots = emptySlots(valid.length);
  for (let row = 0; row < valid.length; row++) {
    slots.setUint32(row * SLOT, (offsets[row] as number) / 8, true);
    slots.setUint32(row * SLOT + 8, ((offsets[row + 1] as number) - (offsets[row] as number)) / 8, true);
  }
  return new Uint8Array(slots.buffer, 0, valid.length * SLOT);
}

function copyTo(vector: duckdb.Vector, { buffer, byteOffset, length }: Uint8Array): void {
  duckdb.copy_data_to_vector(vector, 0, buffer as ArrayBuffer, byteOffset, length);
}

/** The vectors whose bytes are just those of a column. */
const SAME_TYPES = new Map<DuckDBTypeId, ValueType>([
  [DuckDBTypeId.DOUBLE, NUM],
  [DuckDBTypeId.BIGINT, INT],
  [DuckDBTypeId.VARCHAR, CHAR],
  [DuckDBTypeId.BOOLEAN, BOOL],
  [DuckDBTypeId.DATE, DATE],
  [DuckDBTypeId.TIMESTAMP, DATETIME],
  [DuckDBTypeId.TIMESTAMP_TZ, DATETIME],
]);

/** The bytes of each of a vector's values, if they can be copied to a column of a type. */
export function widthFor(own: DuckDBType, type: ValueType): number | undefined {
  if (own.typeId === DuckDBTypeId.DECIMAL)
    return type.width !== 0 && type.scale === own.scale ? unitBytes(own.width) : undefined;
  if (own.typeId === DuckDBTypeId.INTEGER) return type === INT || type === NUM ? 4 : undefined;
  if (isInNanos(own)) return type === DATETIME ? 8 : undefined;
  return SAME_TYPES.get(own.typeId) === type ? type.width || SLOT : undefined;
}

/** Whether a vector's times count nanoseconds, as those of pandas do. */
export function isInNanos({ typeId }: DuckDBType): boolean {
  return typeId === DuckDBTypeId.TIMESTAMP_NS || typeId === DuckDBTypeId.TIMESTAMP_TZ_NS;
}

/** Copies the rows of a vector that holds the builder's type, and says whether it was one. A value out of range goes to `other`. */
export function fillColumn(
  vector: duckdb.Vector,
  own: DuckDBType,
  rows: number,
  builder: ColumnBuilder,
  other: (row: number) => void,
): boolean {
  const { type, valid, view } = builder;
  const width = widthFor(own, type);
  if (width === undefined) return false;
  const data = duckdb.vector_get_data(vector, rows * width);
  const validity: Uint8Array | null = duckdb.vector_get_validity(vector, Math.ceil(rows / 64) * 8);
  valid.fill(1);
  for (let row = 0; validity !== null && row < rows; row++)
    valid[row] = ((validity[row >> 3] as number) >> (row & 7)) & 1;
  if (type.width === 0) fillText(viewOf(data), rows, builder);
  else if (width !== type.width) resize(viewOf(data), width, rows, builder);
  else builder.data.set(data);
  if (isInNanos(own)) toMicros(rows, builder, other);
  const isInRange = type.width === 0 ? undefined : type.isInRange;
  for (let row = 0; isInRange !== undefined && row < rows; row++)
    if (valid[row] === 1 && !isInRange(view, row)) other(row);
  return true;
}

/** Turns a column's nanoseconds into microseconds. A time that is finer goes to `other`. */
function toMicros(rows: number, { valid, view }: ColumnBuilder, other: (row: number) => void): void {
  for (let row = 0; row < rows; row++) {
    const nanos = view.getBigInt64(row * 8, true);
    view.setBigInt64(row * 8, nanos / 1000n, true);
    if (valid[row] === 1 && nanos % 1000n !== 0n) other(row);
  }
}

/** Copies whole numbers of another width. One that is too wide becomes a number that no decimal has. */
function resize(source: DataView, width: number, rows: number, { type, view }: ColumnBuilder): void {
  for (let row = 0, from = 0, to = 0; row < rows; row++, from += width, to += type.width) {
    const low = width === 2 ? source.getInt16(from, true) : source.getInt32(from, true);
    const high = width <= 4 ? low >> 31 : source.getInt32(from + 4, true);
    const fits =
      width < 16 ||
      (source.getInt32(from + 8, true) === high >> 31 && source.getInt32(from + 12, true) === high >> 31);
    view.setInt32(to, low, true);
    view.setInt32(to + 4, fits ? high : 2 ** 31 - 1, true);
    if (type === NUM) view.setFloat64(to, low, true);
    if (type.width === 16) storeWhole(view, row * 2 + 1, high >> 31);
  }
}

/** Long texts mostly lie side by side, so a page that holds a second one is fetched whole. */
function fillText(slots: DataView, rows: number, builder: ColumnBuilder): void {
  let size = 0;
  for (let row = 0; row < rows; row++)
    if (builder.valid[row] === 1) size += slots.getUint32(row * SLOT, true);
  builder.reserve(size);
  const { valid, offsets, view } = builder;
  const pages = new Map<number, DataView | undefined>();
  for (let row = 0, slot = 0, at = 0; row < rows; offsets[++row] = at, slot += SLOT) {
    const length = valid[row] === 1 ? slots.getInt32(slot, true) : 0;
    if (length <= INLINE_TEXT) {
      at = copyBytes(slots, slot + 4, slot + 4 + length, view, at);
      continue;
    }
    const address = slots.getUint32(slot + ADDRESS + 4, true) * WORD + slots.getUint32(slot + ADDRESS, true);
    const start = slots.getInt32(slot + ADDRESS, true) & (PAGE - 1);
    const key = (address - start) / PAGE;
    let page = pages.get(key);
    if (page === undefined && pages.has(key))
      page = viewOf(duckdb.get_data_from_pointer(BigUint64Array.of(BigInt(key * PAGE)).buffer, 0, PAGE));
    pages.set(key, page);
    if (page !== undefined && start + length <= PAGE) {
      at = copyBytes(page, start, start + length, view, at);
    } else {
      builder.data.set(
        duckdb.get_data_from_pointer(slots.buffer as ArrayBuffer, slots.byteOffset + slot + ADDRESS, length),
        at,
      );
      at += length;
    }
  }
}
