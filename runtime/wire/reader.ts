import { isUtf8 } from "node:buffer";
import { ValueError } from "../errors.js";
import { ByteText } from "./byte-text.js";
import { viewOf } from "./writer.js";

const PACKED_VALUES_TAG = 0x0a;
const ONE_VALUE_TAG = 0x09;

/** Reads protobuf fields, never past the end of the message that it is in. */
export class WireReader {
  private readonly bytes: Buffer;
  private readonly view: DataView;
  private readonly strings: ByteText;
  private at = 0;
  private limit: number;

  constructor(bytes: Uint8Array) {
    this.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.view = viewOf(bytes);
    this.strings = new ByteText(this.bytes);
    this.limit = bytes.length;
  }

  /** Whether the current message has another field. */
  more(): boolean {
    return this.at < this.limit;
  }

  /** Reads a field's tag: its number and wire type. */
  tag(): number {
    return this.varint();
  }

  num(): number {
    return this.view.getFloat64(this.advance(8), true);
  }

  int(): bigint {
    return this.view.getBigInt64(this.advance(8), true);
  }

  bool(): boolean {
    return this.varint() !== 0;
  }

  text(): string {
    const start = this.advance(this.varint());
    const text = this.strings.slice(start, this.at);
    if (text.includes("\ufffd") && !isUtf8(this.bytes.subarray(start, this.at))) {
      this.fail("text that is not UTF-8");
    }
    return text;
  }

  /** Reads a `NumArray` message. Protobuf joins a message that comes twice to the `earlier` one. */
  array(earlier: readonly number[] | null): readonly number[] {
    const values = (earlier ?? []) as number[];
    const outer = this.enter();
    while (this.more()) {
      const tag = this.tag();
      if (tag === PACKED_VALUES_TAG) {
        const wrapper = this.enter();
        while (this.more()) values.push(this.num());
        this.leave(wrapper);
      } else if (tag === ONE_VALUE_TAG) {
        values.push(this.num());
      } else {
        this.skip(tag, 1);
      }
    }
    this.leave(outer);
    return values;
  }

  /** Enters a nested message, and returns what `leave` needs. */
  enter(): number {
    const outer = this.limit;
    const start = this.advance(this.varint());
    this.limit = this.at;
    this.at = start;
    return outer;
  }

  leave(outer: number): void {
    this.at = this.limit;
    this.limit = outer;
  }

  /** Passes over an unknown field. One of the message's `known` fields got here by its type. */
  skip(tag: number, known: number): void {
    const [number, wireType] = [Math.floor(tag / 8), tag % 8];
    if (number <= known) this.fail(`field ${number} with the wrong wire type`);
    if (wireType === 0) this.varint();
    else if (wireType === 1) this.advance(8);
    else if (wireType === 2) this.advance(this.varint());
    else if (wireType === 5) this.advance(4);
    else this.fail(`the unknown wire type ${wireType}`);
  }

  private advance(size: number): number {
    const start = this.at;
    if (size > this.limit - start) this.fail("a value that is cut short");
    this.at = start + size;
    return start;
  }

  private varint(): number {
    const first = this.bytes[this.advance(1)] ?? 0;
    return first < 0x80 ? first : this.longVarint(first & 0x7f);
  }

  private longVarint(low: number): number {
    let value = low;
    for (let scale = 0x80; scale <= 2 ** 63; scale *= 0x80) {
      const byte = this.bytes[this.advance(1)] ?? 0;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    return this.fail("a number of more than ten bytes");
  }

  private fail(what: string): never {
    throw new ValueError(`the bytes are cut or damaged: ${what} at byte ${this.at}`);
  }
}
