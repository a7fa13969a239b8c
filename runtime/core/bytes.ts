import { quote, ValueError } from "../connect/errors.js";

/** A buffer that grows as it is written to. */
export class ByteWriter {
  protected bytes: Buffer = Buffer.alloc(1024);
  protected end = 0;
  // A plain integer is much quicker to read than a buffer's length.
  private capacity = 1024;

  /** How many bytes have been written since the last `take`. */
  get length(): number {
    return this.end;
  }

  /** Hands over what has been written. The bytes are valid until the next write. */
  take(): Buffer {
    const written = this.bytes.subarray(0, this.end);
    this.end = 0;
    return written;
  }

  /** Makes room for `more` bytes. */
  protected reserve(more: number): void {
    if (this.end + more > this.capacity) this.grow(more);
  }

  protected grow(more: number): void {
    this.capacity = Math.max(this.capacity * 2, this.end + more);
    const larger = Buffer.alloc(this.capacity);
    this.bytes.copy(larger, 0, 0, this.end);
    this.bytes = larger;
  }

  /** Writes text that is known to be ASCII, into room already reserved. */
  protected ascii(text: string): void {
    const { bytes, end } = this;
    for (let at = 0; at < text.length; at++) bytes[end + at] = text.charCodeAt(at);
    this.end = end + text.length;
  }

  /** Writes any text as UTF-8. */
  protected utf8(text: string): void {
    this.reserve(Buffer.byteLength(wellFormed(text)));
    this.end += this.bytes.write(text, this.end);
  }
}

/** Returns text that UTF-8 can hold, and refuses the rest, which encoders would silently alter. */
export function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  throw new ValueError(`${quote(text)} holds half of a surrogate pair, which UTF-8 cannot store`);
}
