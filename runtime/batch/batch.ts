/** The most rows in a batch. Each batch has a cost of its own, which fewer narrow rows would not repay. */
export const BATCH_ROWS = 8192;

/** A batch ends with the row that takes it past this size. */
export const BATCH_BYTES = 256 * 1024;

/** Text is read and sent to a thread in blocks of this size. */
export const BLOCK_BYTES = 1024 * 1024;

/** One field's values in a batch. */
export interface Column {
  /** For each row, 1 if it has a value and 0 if that is missing. */
  readonly valid: Uint8Array;
  /** The values as their type stores them, little-endian. */
  readonly data: Uint8Array;
  /** For text and lists: the byte of `data` at which each row starts, and then the end. Otherwise it is empty. */
  readonly offsets: Int32Array;
}

/** Rows of one table, a column for each field. It is plain data that never changes, so any number of readers can share it. */
export interface Batch {
  readonly length: number;
  readonly columns: readonly Column[];
  /** For rows that come straight from a source, the line or row number of each. */
  readonly places: Float64Array | undefined;
}

/** The offsets of a column of fixed width. */
export const NO_OFFSETS = new Int32Array(0);

/** Stands for a column that nothing reads. */
export const LEFT_OUT: Column = { valid: new Uint8Array(0), data: new Uint8Array(0), offsets: NO_OFFSETS };

/** A column that is made when it is first looked into, which may be never. */
export class DeferredColumn implements Column {
  /** They are its own properties, so that it is made and copied like any other column if it is spilled. */
  static readonly #parts = Object.fromEntries(
    (["valid", "data", "offsets"] as const).map((part) => {
      function get(this: DeferredColumn): unknown {
        return (this.#made ??= this.#make())[part];
      }
      return [part, { enumerable: true, get }];
    }),
  );

  declare readonly valid: Uint8Array;
  declare readonly data: Uint8Array;
  declare readonly offsets: Int32Array;

  readonly #make: () => Column;
  #made: Column | undefined;

  constructor(make: () => Column) {
    this.#make = make;
    Object.defineProperties(this, DeferredColumn.#parts);
  }
}

/** The bytes that a batch holds of its own. */
export function sizeOf({ columns }: Batch): number {
  return columns
    .filter((column) => !(column instanceof DeferredColumn))
    .reduce((sum, { valid, data, offsets }) => sum + valid.length + data.length + offsets.byteLength, 0);
}

/** The bytes of text and lists in one row. */
export function rowSizeOf({ columns }: Batch, row: number): number {
  let size = 0;
  for (const { offsets } of columns)
    if (offsets.length > 0) size += (offsets[row + 1] as number) - (offsets[row] as number);
  return size;
}

/** Rows `start` up to `end`, without a copy of their values. */
export function sliceBatch(batch: Batch, start: number, end: number): Batch {
  if (start === 0 && end === batch.length) return batch;
  const columns = batch.columns.map(({ valid, data, offsets }): Column => {
    const width = data.length / batch.length;
    const [from = start * width, to = end * width] = [offsets[start], offsets[end]];
    return {
      valid: valid.subarray(start, end),
      data: data.subarray(from, to),
      offsets: offsets.length === 0 ? offsets : fromZero(offsets.subarray(start, end + 1)),
    };
  });
  return { length: end - start, columns, places: batch.places?.subarray(start, end) };
}

function fromZero(offsets: Int32Array): Int32Array {
  const first = offsets[0] as number;
  if (first === 0) return offsets;
  const shifted = new Int32Array(offsets.length);
  for (let at = 0; at < shifted.length; at++) shifted[at] = (offsets[at] as number) - first;
  return shifted;
}

/** Cuts a batch into equal parts of at most `rows` rows and about `bytes()` bytes. */
export function* splitBatch(batch: Batch, rows: number, bytes: () => number): Generator<Batch> {
  const size = sizeOf(batch);
  for (let start = 0, end = 0; start < batch.length; start = end) {
    end = Math.min(batch.length, start + Math.min(rows, Math.ceil((bytes() * batch.length) / size)));
    yield sliceBatch(batch, start, end);
  }
}
