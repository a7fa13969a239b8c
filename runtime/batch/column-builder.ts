import { grown, viewOf, writeText } from "../core/bytes.js";
import type { TableShape } from "../core/table.js";
import { LEFT_OUT, NO_OFFSETS, type Batch, type Column } from "./batch.js";
import { copyBytes } from "./buffers.js";
import type { ValueType } from "./types/type.js";
import { valueTypeOf } from "./types/value-type.js";

/** Makes a column, a row at a time. */
export class ColumnBuilder {
  /** How many rows it has. Lowering it takes the last ones back. */
  length = 0;
  /** For as many rows as it was made for, a loop may fill these in itself, and then set `length`. */
  valid: Uint8Array;
  data: Uint8Array;
  view: DataView;
  offsets: Int32Array;

  constructor(
    readonly type: ValueType,
    rows: number,
    /** For a loop that fills in lists: the most elements of one. */
    readonly arraylen = Infinity,
  ) {
    this.valid = new Uint8Array(rows);
    this.data = new Uint8Array(rows * type.width);
    this.view = viewOf(this.data);
    this.offsets = type.width === 0 ? new Int32Array(rows + 1) : NO_OFFSETS;
  }

  /** The bytes that its values take. */
  get size(): number {
    return this.type.width === 0 ? (this.offsets[this.length] as number) : this.length * this.type.width;
  }

  /** Adds a value that fits the type, or a missing one. Throws for text that UTF-8 cannot hold. */
  push(value: unknown): void {
    const { type } = this;
    if (value === null) return this.pushMissing();
    if (type.width !== 0) {
      this.open(0);
      type.store(this.view, this.length, value);
      return this.close(1, 0);
    }
    if (type.kind === "text") {
      const start = this.open((value as string).length * 3);
      return this.close(1, writeText(this.data, start, value as string));
    }
    const elements = value as readonly number[];
    const start = this.open(elements.length * 8);
    for (let at = 0; at < elements.length; at++)
      this.view.setFloat64(start + at * 8, elements[at] as number, true);
    return this.close(1, start + elements.length * 8);
  }

  pushMissing(): void {
    this.close(0, this.open(0));
  }

  /** Adds text or a list that is already in the column's own form. */
  pushBytes(bytes: DataView, start: number, end: number): void {
    const at = this.open(end - start);
    this.close(1, copyBytes(bytes, start, end, this.view, at));
  }

  /** Adds rows of another column of its type, until it has `length`. Row `n` is to be that column's `rows[n]`, or missing for -1. */
  gather(source: Column = LEFT_OUT, rows: ArrayLike<number>, length: number): void {
    const [{ valid, data, offsets }, { width }] = [source, this.type];
    if (length > this.valid.length) this.growRows(length);
    let size = width * (length - this.length);
    for (let to = this.length; to < length; to++) {
      const row = rows[to] as number;
      const isValid = (this.valid[to] = row < 0 || valid.length === 0 ? 0 : (valid[row] as number));
      if (width === 0 && isValid === 1) size += (offsets[row + 1] as number) - (offsets[row] as number);
    }
    this.reserve(size);
    (width === 0 ? gatherVariable : gatherFixed)(this, data, offsets, rows, length);
    this.length = length;
  }

  /** The column. The builder must not be used again. */
  finish(): Column {
    const { length } = this;
    return {
      valid: this.valid.subarray(0, length),
      data: this.data.subarray(0, this.size),
      offsets: this.type.width === 0 ? this.offsets.subarray(0, length + 1) : NO_OFFSETS,
    };
  }

  /** Makes room for so many more bytes of values. */
  reserve(bytes: number): void {
    if (this.size + bytes <= this.data.length) return;
    this.data = grown(this.data, this.size, Math.max(this.size + bytes, this.valid.length * 4));
    this.view = viewOf(this.data);
  }

  /** Makes room for one more row, of so many bytes if that varies. Gives where it starts. */
  open(bytes: number): number {
    if (this.length === this.valid.length) this.growRows();
    this.reserve(this.type.width || bytes);
    return this.size;
  }

  /** Ends that row. */
  close(isValid: 0 | 1, end: number): void {
    this.valid[this.length++] = isValid;
    if (this.type.width === 0) this.offsets[this.length] = end;
  }

  private growRows(rows = 1): void {
    this.valid = grown(this.valid, this.length, rows);
    if (this.type.width !== 0) return this.reserve((this.valid.length - this.length) * this.type.width);
    const offsets = new Int32Array(this.valid.length + 1);
    offsets.set(this.offsets);
    this.offsets = offsets;
  }
}

function gatherFixed(
  { type: { width }, length: first, valid, view }: ColumnBuilder,
  data: Uint8Array,
  _: Int32Array,
  rows: ArrayLike<number>,
  length: number,
): void {
  const source = viewOf(data);
  for (let to = first; to < length; to++) {
    if (valid[to] === 0) continue;
    const from = (rows[to] as number) * width;
    if (width === 1) view.setInt8(to, source.getInt8(from));
    else
      for (let at = 0; at < width; at += 4)
        view.setInt32(to * width + at, source.getInt32(from + at, true), true);
  }
}

function gatherVariable(
  builder: ColumnBuilder,
  data: Uint8Array,
  offsets: Int32Array,
  rows: ArrayLike<number>,
  length: number,
): void {
  const [source, { valid, view, offsets: ends }] = [viewOf(data), builder];
  for (let to = builder.length, at = builder.size; to < length; ends[++to] = at) {
    const row = rows[to] as number;
    if (valid[to] === 1) at = copyBytes(source, offsets[row] as number, offsets[row + 1] as number, view, at);
  }
}

/** A column of some rows of another, in the order given. */
export function gatherColumn(type: ValueType, source: Column | undefined, rows: ArrayLike<number>): Column {
  if (source?.valid.length === 0) return source;
  const builder = new ColumnBuilder(type, rows.length);
  builder.gather(source, rows, rows.length);
  return builder.finish();
}

/** A batch of some rows of another, which are given in their order. */
export function selectRows({ fields }: TableShape, batch: Batch, rows: readonly number[]): Batch {
  if (rows.length === batch.length) return batch;
  const { places } = batch;
  return {
    length: rows.length,
    columns: fields.map((field, at) => gatherColumn(valueTypeOf(field), batch.columns[at], rows)),
    places: places && new Float64Array(rows.map((row) => places[row] as number)),
  };
}
