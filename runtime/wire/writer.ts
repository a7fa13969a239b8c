import { ByteWriter } from "./byte-writer.js";

const LONGEST_VARINT = 5;
const SHORT_TEXT = 64;
const ARRAY_VALUES_TAG = 0x0a;

/** Writes protobuf fields. Each method takes the field's whole tag: its number and wire type. */
export class WireWriter extends ByteWriter {
  private view = viewOf(this.bytes);

  num(tag: number, value: number): void {
    const at = this.field(tag, 8);
    this.view.setFloat64(at, value, true);
  }

  int(tag: number, value: bigint): void {
    const at = this.field(tag, 8);
    this.view.setBigInt64(at, value, true);
  }

  bool(tag: number, value: boolean): void {
    const at = this.field(tag, 1);
    this.bytes[at] = value ? 1 : 0;
  }

  text(tag: number, value: string): void {
    const { length } = value;
    if (length >= SHORT_TEXT) return this.anyText(this.field(tag, 0), value);
    const start = this.field(tag, length + 1);
    const { bytes } = this;
    bytes[start] = length;
    for (let at = 0; at < length; at++) {
      const code = value.charCodeAt(at);
      if (code > 0x7f) return this.anyText(start, value);
      bytes[start + 1 + at] = code;
    }
  }

  /** Writes a `NumArray` message. The wrapper keeps an empty array apart from a missing one. */
  array(tag: number, values: readonly number[]): void {
    const size = values.length * 8;
    this.end = this.field(tag, size + 1 + 2 * LONGEST_VARINT);
    this.varint(size === 0 ? 0 : 1 + varintSize(size) + size);
    if (size === 0) return;
    this.varint(ARRAY_VALUES_TAG);
    this.varint(size);
    for (const value of values) {
      this.view.setFloat64(this.end, value, true);
      this.end += 8;
    }
  }

  /** Writes a field whose value is encoded already. */
  raw(tag: number, value: Uint8Array): void {
    const at = this.field(tag, value.length);
    this.bytes.set(value, at);
  }

  /** Opens a nested message, and returns the mark that `close` needs. */
  open(tag: number): number {
    return this.field(tag, 1) + 1;
  }

  /** Fills in a nested message's length, for which `open` left one byte. */
  close(mark: number): void {
    const size = this.end - mark;
    if (size < 0x80) {
      this.bytes[mark - 1] = size;
      return;
    }
    const extra = varintSize(size) - 1;
    this.reserve(extra);
    this.bytes.copyWithin(mark + extra, mark, this.end);
    this.end = mark - 1;
    this.varint(size);
    this.end += size;
  }

  protected override grow(more: number): void {
    super.grow(more);
    this.view = viewOf(this.bytes);
  }

  /** Writes a tag and sets aside `size` bytes after it. Returns where they start. */
  private field(tag: number, size: number): number {
    let at = this.end;
    this.reserve(size + LONGEST_VARINT);
    if (tag < 0x80) this.bytes[at++] = tag;
    else at = this.varint(tag);
    this.end = at + size;
    return at;
  }

  private anyText(start: number, value: string): void {
    this.end = start;
    this.reserve(LONGEST_VARINT);
    this.varint(Buffer.byteLength(value));
    this.utf8(value);
  }

  /** Writes into room already reserved, and returns the new end. */
  private varint(value: number): number {
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.bytes[this.end++] = (rest & 0x7f) | 0x80;
    this.bytes[this.end++] = rest;
    return this.end;
  }
}

function varintSize(value: number): number {
  return value < 0x80 ? 1 : Math.ceil((32 - Math.clz32(value)) / 7);
}

/** A `DataView` over exactly these bytes. */
export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
