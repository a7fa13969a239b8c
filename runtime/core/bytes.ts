// Text as UTF-8, with only what both Node and browsers have.
import { quote, ValueError } from "./errors.js";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Below this length, a loop beats a call to the encoder. */
const SHORT_TEXT = 64;

/** A `DataView` over exactly these bytes. */
export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** The first `used` bytes in an array with room for at least `size`, and twice as many as before. */
export function grown(bytes: Uint8Array, used: number, size: number): Uint8Array {
  const larger = new Uint8Array(Math.max(bytes.length * 2, size));
  larger.set(bytes.subarray(0, used));
  return larger;
}

/** The text from byte `start` up to `end`. Throws if it is not UTF-8. */
export function readText(bytes: Uint8Array, start: number, end: number): string {
  const length = end - start;
  let seen = length > 12 ? 0xff : 0;
  for (let at = start; at < end && seen < 0x80; at++) seen |= bytes[at] as number;
  if (seen > 0x7f) return decoder.decode(new Uint8Array(bytes.buffer, bytes.byteOffset + start, length));
  if (length === 1) return String.fromCharCode(seen);
  // One call with a fixed number of codes is the quickest way to a short string.
  const code = (at: number): number => (at < length ? (bytes[start + at] as number) : 0);
  const text =
    length <= 6
      ? String.fromCharCode(code(0), code(1), code(2), code(3), code(4), code(5))
      : String.fromCharCode(
          code(0),
          code(1),
          code(2),
          code(3),
          code(4),
          code(5),
          code(6),
          code(7),
          code(8),
          code(9),
          code(10),
          code(11),
        );
  return text.slice(0, length);
}

/** Writes text that is known to be ASCII, and gives its end. */
export function writeAscii(out: DataView, at: number, text: string): number {
  for (let index = 0; index < text.length; index++) out.setInt8(at + index, text.charCodeAt(index));
  return at + text.length;
}

/** Writes any text, which takes at most three bytes for each of its units, and gives its end. */
export function writeText(bytes: Uint8Array, at: number, text: string): number {
  const { length } = text;
  let seen = length < SHORT_TEXT ? 0 : 0xff;
  for (let index = 0; index < length && seen < 0x80; index++) {
    const code = text.charCodeAt(index);
    seen |= code;
    bytes[at + index] = code;
  }
  return at + (seen < 0x80 ? length : encoder.encodeInto(wellFormed(text), bytes.subarray(at)).written);
}

/** Returns text that UTF-8 can hold, and refuses the rest, which encoders would silently alter. */
export function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  throw new ValueError(`${quote(text)} holds half of a surrogate pair, which UTF-8 cannot store`);
}
