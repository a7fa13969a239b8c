import { grown, viewOf, writeText, type Bytes } from "../bytes.js";
import { Decimal } from "../decimal.js";

const LONGEST_VARINT = 5;
const ARRAY_VALUES_TAG = 0x0a;

/**
 * Writes protobuf fields into the room that `open` has set aside. Each method takes the position to
 * write at and the field's number, and returns the next position, which so stays in a register. A missing value is not written.
 */
export class WireWriter {
  /** How many bytes have been kept since the last `take`. */
  length = 0;

  #bytes: Uint8Array = new Uint8Array(1024);
  #view = viewOf(this.#bytes);
  // A plain integer is much quicker to read than an array's length.
  #capacity = 1024;

  num(at: number, field: number, value: number | null): number {
    if (value === null) return at;
    const start = this.#varint(at, field * 8 + 1);
    this.#view.setFloat64(start, value, true);
    return start + 8;
  }

  int(at: number, field: number, value: bigint | null): number {
    if (value === null) return at;
    const start = this.#varint(at, field * 8 + 1);
    this.#view.setBigInt64(start, value, true);
    return start + 8;
  }

  bool(at: number, field: number, value: boolean | null): number {
    if (value === null) return at;
    return this.#varint(this.#varint(at, field * 8), value ? 1 : 0);
  }

  text(at: number, field: number, value: string | null): number {
    if (value === null) return at;
    const start = this.enter(at, field * 8 + 2);
    const end = writeText(this.#bytes, start, value);
    this.#bytes[start - 1] = end - start;
    return end - start < 0x80 ? end : this.leave(start, end);
  }

  decimal(at: number, field: number, value: Decimal | null, scale: number): number {
    return this.text(at, field, value && value.round(scale).toString());
  }

  /** Writes a `NumArray` message. The wrapper keeps an empty array apart from a missing one. */
  array(at: number, field: number, values: readonly number[] | null): number {
    if (values === null) return at;
    const size = values.length * 8;
    if (size === 0) return this.#varint(this.#varint(at, field * 8 + 2), 0);
    const wrapper = this.#varint(this.#varint(at, field * 8 + 2), 1 + varintSize(size) + size);
    const start = this.#varint(this.#varint(wrapper, ARRAY_VALUES_TAG), size);
    for (let index = 0; index < values.length; index++)
      this.#view.setFloat64(start + index * 8, values[index] as number, true);
    return start + size;
  }

  /** Writes a field whose value is encoded already. */
  raw(at: number, tag: number, value: Uint8Array): number {
    const start = this.#varint(at, tag);
    this.#bytes.set(value, start);
    return start + value.length;
  }

  /** Sets aside `room` bytes for fields, and returns the position of the first. */
  open(room: number): number {
    const size = this.length + room + 2 * LONGEST_VARINT;
    if (size > this.#capacity) {
      this.#bytes = grown(this.#bytes, this.length, size);
      this.#view = viewOf(this.#bytes);
      this.#capacity = this.#bytes.length;
    }
    return this.length;
  }

  /** Keeps all that has been written up to a position. */
  close(end: number): void {
    this.length = end;
  }

  /** Hands over a copy of what has been kept, and starts afresh. */
  take(): Bytes {
    // Unlike `slice`, this does not clear the memory first.
    const bytes = new Uint8Array(this.#bytes.subarray(0, this.length));
    this.length = 0;
    return bytes;
  }

  /** Writes the tag of a nested message, and returns the position of its first field. */
  enter(at: number, tag: number): number {
    return this.#varint(at, tag) + 1;
  }

  /** Fills in a nested message's length, for which `enter` left one byte. */
  leave(start: number, end: number): number {
    const size = end - start;
    if (size >= 0x80) this.#bytes.copyWithin(start + varintSize(size) - 1, start, end);
    return this.#varint(start - 1, size) + size;
  }

  #varint(at: number, value: number): number {
    if (value > 0x7f) return this.#longVarint(at, value);
    this.#bytes[at] = value;
    return at + 1;
  }

  #longVarint(at: number, value: number): number {
    this.#bytes[at] = value | 0x80;
    return this.#varint(at + 1, value >>> 7);
  }
}

function varintSize(value: number): number {
  return value < 0x80 ? 1 : Math.ceil((32 - Math.clz32(value)) / 7);
}
