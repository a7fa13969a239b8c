import { readText, viewOf } from "../bytes.js";
import { dateFromDays, daysInBytes, isDateTime } from "../calendar.js";
import { atScale, Decimal } from "../decimal.js";
import { ValueError } from "../errors.js";

const PACKED_VALUES_TAG = 0x0a;
const ONE_VALUE_TAG = 0x09;
/** Other languages' decimals may print with an exponent. */
const DECIMAL = /^[+-]?\d{1,99}(?:\.\d{1,99})?(?:e[+-]?\d\d?)?$/i;

/**
 * Reads protobuf fields, never past the end of the message that it is in. Each typed method reads
 * the next field if that has the given number, and otherwise gives `null`.
 */
export class WireReader {
  /** Whether every value so far has fitted its field. */
  isSound = true;

  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #at = 0;
  #limit: number;

  constructor(bytes: Uint8Array) {
    if (bytes.length >= 2 ** 31)
      throw new ValueError("the bytes are past protobuf's limit of 2 GiB", "too_long");
    this.#bytes = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.#view = viewOf(bytes);
    this.#limit = bytes.length | 0;
  }

  num(field: number): number | null {
    const at = this.#fixed(field * 8 + 1);
    return at < 0 ? null : this.#view.getFloat64(at, true);
  }

  int(field: number): bigint | null {
    const at = this.#fixed(field * 8 + 1);
    return at < 0 ? null : this.#view.getBigInt64(at, true);
  }

  bool(field: number): boolean | null {
    return this.takes(field * 8) ? this.#varint() !== 0 : null;
  }

  text(field: number): string | null {
    const start = this.#sized(field * 8 + 2);
    return start < 0 ? null : this.#anyText(start);
  }

  date(field: number): string | null {
    const start = this.#sized(field * 8 + 2);
    if (start < 0) return null;
    return (
      (this.#at === start + 10 ? dateFromDays(daysInBytes(this.#bytes, start)) : undefined) ??
      this.#unsound(this.#anyText(start))
    );
  }

  datetime(field: number): string | null {
    const text = this.text(field);
    return text === null || isDateTime(text) ? text : this.#unsound(text);
  }

  decimal(field: number, scale: number): Decimal | string | null {
    const text = this.text(field);
    if (text === null) return null;
    return DECIMAL.test(text) ? atScale(Decimal.from(text), scale) : this.#unsound(text);
  }

  ruled<Value>(value: Value, rule: (value: Value) => boolean): Value {
    return value === null || !this.isSound || rule(value) ? value : this.#unsound(value);
  }

  required<Value>(value: Value): Value {
    return value === null || Number.isNaN(value) ? this.#unsound(value) : value;
  }

  /** Reads a `NumArray` message. Protobuf joins a message that comes again to the first. */
  array(field: number, arraylen = Infinity): number[] | null {
    let values: number[] | null = null;
    while (this.takes(field * 8 + 2)) {
      values ??= [];
      const outer = this.enter();
      while (this.more()) this.#elements(values);
      this.leave(outer);
    }
    return values !== null && values.length > arraylen ? this.#unsound(values) : values;
  }

  /** Whether the current message has another field. */
  more(): boolean {
    return this.#at < this.#limit;
  }

  /** Moves past the next field's tag, if it is this one in its shortest form. */
  takes(tag: number): boolean {
    const at = this.#at;
    if (tag >= 0x80) return this.#takesLong(tag);
    if (at >= this.#limit || this.#bytes[at] !== tag) return false;
    this.#at = at + 1;
    return true;
  }

  /** Reads the next field, whatever it is: its tag, and the bytes of its value. */
  any(): { tag: number; value: Uint8Array } {
    const tag = this.#varint();
    const start = this.#at;
    const wireType = tag % 8;
    if (tag < 8) this.fail("a field numbered 0");
    else if (wireType === 0) this.#varint();
    else if (wireType === 1) this.#advance(8);
    else if (wireType === 2) this.#advance(this.#varint());
    else if (wireType === 5) this.#advance(4);
    else this.fail(`the unknown wire type ${wireType}`);
    return { tag, value: this.#bytes.subarray(start, this.#at) };
  }

  /** Enters a nested message, and returns what `leave` needs. */
  enter(): number {
    const outer = this.#limit;
    const start = this.#advance(this.#varint());
    this.#limit = this.#at;
    this.#at = start;
    return outer;
  }

  leave(outer: number): void {
    this.#at = this.#limit;
    this.#limit = outer;
  }

  fail(what: string): never {
    throw new ValueError(`the bytes are cut or damaged: ${what} at byte ${this.#at}`, "damaged");
  }

  /** Moves past the next field if it has this tag and eight bytes. Gives where they start, or -1. */
  #fixed(tag: number): number {
    const at = this.#at;
    if (this.#bytes[at] !== tag || tag > 0x7f || at + 9 > this.#limit)
      return this.takes(tag) ? this.#advance(8) : -1;
    this.#at = at + 9;
    return at + 1;
  }

  /** The same for a field that gives its own length. */
  #sized(tag: number): number {
    const at = this.#at;
    const bytes = this.#bytes;
    const size = at + 1 < this.#limit && bytes[at] === tag ? (bytes[at + 1] as number) : 0x80;
    if ((size | tag) > 0x7f || at + 2 + size > this.#limit)
      return this.takes(tag) ? this.#advance(this.#varint()) : -1;
    this.#at = at + 2 + size;
    return at + 2;
  }

  #unsound<Value>(value: Value): Value {
    this.isSound = false;
    return value;
  }

  #takesLong(tag: number): boolean {
    let at = this.#at;
    for (let rest = tag; rest > 0; rest >>= 7) {
      if (at >= this.#limit || this.#bytes[at++] !== (rest >= 0x80 ? (rest & 0x7f) | 0x80 : rest))
        return false;
    }
    this.#at = at;
    return true;
  }

  #elements(values: number[]): void {
    if (this.takes(PACKED_VALUES_TAG)) {
      const outer = this.enter();
      while (this.more()) values.push(this.#view.getFloat64(this.#advance(8), true));
      this.leave(outer);
      return;
    }
    const { tag, value } = this.any();
    if (tag === ONE_VALUE_TAG) values.push(viewOf(value).getFloat64(0, true));
    else if (tag < 16) this.fail("an array of the wrong wire type");
  }

  #anyText(start: number): string {
    try {
      return readText(this.#bytes, start, this.#at);
    } catch {
      return this.fail("text that is not UTF-8");
    }
  }

  #advance(size: number): number {
    const start = this.#at;
    if (size > this.#limit - start) this.fail("a value that is cut short");
    this.#at = (start + size) | 0;
    return start;
  }

  #varint(): number {
    const first = this.#bytes[this.#advance(1)] as number;
    return first < 0x80 ? first : this.#longVarint(first & 0x7f);
  }

  #longVarint(low: number): number {
    let value = low;
    for (let scale = 0x80; scale <= 2 ** 63; scale *= 0x80) {
      const byte = this.#bytes[this.#advance(1)] as number;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    return this.fail("a number of more than ten bytes");
  }
}
