import { ByteWriter } from "./byte-writer.js";

const LONGEST_VARINT = 5;
const ARRAY_VALUES_TAG = 0x0a;

/** Writes protobuf fields. Each method takes the field's whole tag: its number and wire type. */
export class WireWriter extends ByteWriter {
  private view = viewOf(this.bytes);

  num(tag: number, value: number): void {
    this.tag(tag, 8);
    this.view.setFloat64(this.end, value, true);
    this.end += 8;
  }

  int(tag: number, value: bigint): void {
    this.tag(tag, 8);
    this.view.setBigInt64(this.end, value, true);
    this.end += 8;
  }

  bool(tag: number, value: boolean): void {
    this.tag(tag, 1);
    this.bytes[this.end++] = value ? 1 : 0;
  }

  text(tag: number, value: string): void {
    const { length } = value;
    if (length < 0x40) {
      this.tag(tag, length + 1);
      const { bytes, end } = this;
      let seen = 0;
      for (let at = 0; at < length; at++) {
        const code = value.charCodeAt(at);
        seen |= code;
        bytes[end + 1 + at] = code;
      }
      if (seen < 0x80) {
        bytes[end] = length;
        this.end = end + 1 + length;
        return;
      }
    } else {
      this.tag(tag, LONGEST_VARINT);
    }
    this.reserve(LONGEST_VARINT);
    this.varint(Buffer.byteLength(value));
    this.utf8(value);
  }

  /** Writes a `NumArray` message. The wrapper keeps an empty array apart from a missing one. */
  array(tag: number, values: readonly number[]): void {
    const size = values.length * 8;
    this.tag(tag, size + 1 + 2 * LONGEST_VARINT);
    this.varint(size === 0 ? 0 : 1 + varintSize(size) + size);
    if (size === 0) return;
    this.varint(ARRAY_VALUES_TAG);
    this.varint(size);
    for (const value of values) {
      this.view.setFloat64(this.end, value, true);
      this.end += 8;
    }
  }

  /** Opens a nested message, and returns the mark that `close` needs. */
  open(tag: number): number {
    this.tag(tag, 1);
    return ++this.end;
  }

  /** Fills in a nested message's length, for which `open` left one byte. */
  close(mark: number): void {
    const size = this.end - mark;
    const extra = varintSize(size) - 1;
    if (extra > 0) {
      this.reserve(extra);
      this.bytes.copyWithin(mark + extra, mark, this.end);
    }
    this.end = mark - 1;
    this.varint(size);
    this.end += size;
  }

  protected override grow(more: number): void {
    super.grow(more);
    this.view = viewOf(this.bytes);
  }

  private tag(tag: number, room: number): void {
    this.reserve(LONGEST_VARINT + room);
    this.varint(tag);
  }

  private varint(value: number): void {
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.bytes[this.end++] = (rest & 0x7f) | 0x80;
    this.bytes[this.end++] = rest;
  }
}

function varintSize(value: number): number {
  return value < 0x80 ? 1 : Math.ceil((32 - Math.clz32(value)) / 7);
}

/** A `DataView` over exactly these bytes. */
export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
