// Text is searched four bytes at a time. Each of these sets the top bit of the first byte of a word that it looks
// for, and of none before it.

/** A byte in all four places of a word. */
export function spread(byte: number): number {
  return Math.imul(byte, 0x01010101);
}

/** Looks for the byte of a `spread`. */
export function marksOf(word: number, wanted: number): number {
  return marksBelow(word ^ wanted, 0x01010101);
}

/** Looks for any byte below that of a `spread`, which must be ASCII. */
export function marksBelow(word: number, limit: number): number {
  return ((word - limit) | 0) & ~word & -0x7f7f7f80;
}

/** How many bytes of a word come before its first mark. */
export function firstMarked(marks: number): number {
  return (31 - Math.clz32(marks & -marks)) >> 3;
}

/** How often the byte of a `spread` is in the first `length` bytes, which must be a multiple of 16. */
export function countIn(bytes: DataView, length: number, wanted: number): number {
  let count = 0;
  for (let at = 0; at < length; at = (at + 16) | 0) {
    const ones =
      onesOf(bytes.getInt32(at, true) ^ wanted) +
      onesOf(bytes.getInt32((at + 4) | 0, true) ^ wanted) +
      onesOf(bytes.getInt32((at + 8) | 0, true) ^ wanted) +
      onesOf(bytes.getInt32((at + 12) | 0, true) ^ wanted);
    count = (count + (Math.imul(ones, 0x01010101) >>> 24)) | 0;
  }
  return count;
}

/** A word with 1 for each byte that is 0, and 0 for any other. */
function onesOf(word: number): number {
  return ~((((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >>> 7) & 0x01010101;
}
