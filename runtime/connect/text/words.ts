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
