// Text as UTF-8, with only what both Node and browsers have.
import { quote, ValueError } from "./errors.js";

// Declared here, a copy of this file compiles with neither Node's types nor the DOM's.
declare const TextEncoder: new () => { encodeInto(text: string, bytes: Uint8Array): { written: number } };
declare const TextDecoder: new (label: string, options: object) => { decode(bytes: Uint8Array): string };

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Below this length, a loop beats a call to the encoder. */
const SHORT_TEXT = 64;
/** An array for each length of text that is quicker made from its codes than by the decoder. */
const CODES = Array.from({ length: 32 }, (_, length) => Array.from({ length }, () => 0));

const recentKeys = new Int32Array(2 * 4096);
const recentTexts = Array.from({ length: 4096 }, () => "");

/** `Uint8Array<ArrayBuffer>`, which `fetch` takes as a body, in a spelling that TypeScript before 5.7 knows too. */
export type Bytes = ReturnType<Uint8Array["slice"]>;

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
  if (end - start >= 8) return newText(bytes, start, end);
  // Codes and names repeat, so short text is looked up by its bytes and length.
  let low = 0;
  let high = 0;
  for (let at = start; at < end; at++) {
    high = (high << 8) | (low >>> 24);
    low = (low << 8) | (bytes[at] as number);
  }
  high |= (end - start + 1) << 24;
  const slot = Math.imul(low ^ Math.imul(high, 31), 0x9e3779b1) >>> 20;
  if (recentKeys[2 * slot] === low && recentKeys[2 * slot + 1] === high) return recentTexts[slot] as string;
  const text = (recentTexts[slot] = newText(bytes, start, end));
  recentKeys[2 * slot] = low;
  recentKeys[2 * slot + 1] = high;
  return text;
}

function newText(bytes: Uint8Array, start: number, end: number): string {
  const codes = CODES[end - start];
  if (codes !== undefined) {
    let seen = 0;
    for (let at = 0; at < codes.length; at++) seen |= codes[at] = bytes[start + at] as number;
    if (seen < 0x80) return String.fromCharCode(...codes);
  }
  return decoder.decode(new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start));
}

/** Writes any text, which takes at most three bytes for each of its units, and gives its end. */
export function writeText(bytes: Uint8Array, at: number, text: string): number {
  const { length } = text;
  if (length >= SHORT_TEXT) return encodeAt(bytes, at, text);
  for (let index = 0; index < length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0x7f) return encodeAt(bytes, at, text);
    bytes[at + index] = code;
  }
  return at + length;
}

function encodeAt(bytes: Uint8Array, at: number, text: string): number {
  return at + encoder.encodeInto(wellFormed(text), bytes.subarray(at)).written;
}

/** Returns text that UTF-8 can hold, and refuses the rest, which encoders would silently alter. */
function wellFormed(text: string): string {
  if ((text as string & { isWellFormed(): boolean }).isWellFormed()) return text;
  throw new ValueError(`${quote(text)} holds half of a surrogate pair, which UTF-8 cannot store`);
}
