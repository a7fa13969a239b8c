import { BLOCK_BYTES } from "../../batch/batch.js";
import { viewOf } from "../../core/bytes.js";
import type { Block, ReadContext } from "../format.js";
import { MAX_ROW_BYTES } from "../limits.js";
import type { CsvLayout } from "./layout.js";
import type { Window } from "./window.js";
import { countIn, firstMarked, marksBelow, spread } from "./words.js";

const [TAB, LF, CR, SPACE, QUOTE] = [0x09, 0x0a, 0x0d, 0x20, 0x22];

/** Where the last whole row of some bytes ends, and how many lines or rows lie before that. */
export type RowFinder = (bytes: Buffer) => { end: number; count: number };

/** Cuts what is left of some text at the ends of rows. Each block has about the bytes that are wanted just then, or else one row, and lasts until the next is asked for. */
export async function* cutBlocks(
  window: Window & Pick<Block, "hint">,
  kind: Pick<Block, "connector" | "plan">,
  wholeRows: RowFinder,
  context: ReadContext,
  tooLong: (first: number) => Error,
): AsyncGenerator<Block> {
  const wanted = (): number => context.blockBytes?.() ?? BLOCK_BYTES;
  for (let size = wanted(), isDone = false; !isDone;) {
    const { bytes, line: first, hint } = window;
    isDone = window.isLast && size >= bytes.length;
    const { end, count } = isDone ? { end: bytes.length, count: 0 } : wholeRows(bytes.subarray(0, size));
    window.drop(end, first + count);
    if (end > 0) yield { ...kind, bytes: bytes.subarray(0, end), first, hint };
    else if (size > MAX_ROW_BYTES && window.isOverfull) throw tooLong(first);
    size = end > 0 ? wanted() : Math.min(size * 2, MAX_ROW_BYTES * 2);
    if (!window.isLast && window.bytes.length < size && !window.isOverfull) await window.grow();
  }
}

/** Finds rows by the scanner's rules for quotes, but only stops at the bytes that can matter, so it is several times quicker. */
export function delimitedRows({ delimiter }: CsvLayout, trim: boolean, countsRows: boolean): RowFinder {
  return (bytes) =>
    bytes.includes(QUOTE) || bytes.includes(CR)
      ? quotedRows(bytes, delimiter.charCodeAt(0), trim, countsRows)
      : plainRows(bytes);
}

function quotedRows(
  bytes: Buffer,
  delimiter: number,
  trim: boolean,
  countsRows: boolean,
): ReturnType<RowFinder> {
  const view = viewOf(bytes);
  // The last byte may be a CR that an LF has yet to follow.
  const length = (bytes.length - (bytes.at(-1) === CR ? 1 : 0)) | 0;
  let end = 0;
  let count = 0;
  let counted = 0;
  let closedAt = -2;
  let isQuoted = false;
  for (let at = 0; at < length; at++) {
    for (; at + 16 <= length; at = (at + 16) | 0) {
      const a = stopsAt(view, at);
      const b = stopsAt(view, at + 4);
      const c = stopsAt(view, at + 8);
      const d = stopsAt(view, at + 12);
      if ((a | b | c | d) === 0) continue;
      at +=
        a !== 0
          ? firstMarked(a)
          : b !== 0
            ? 4 + firstMarked(b)
            : c !== 0
              ? 8 + firstMarked(c)
              : 12 + firstMarked(d);
      break;
    }
    const byte = at < length ? bytes[at] : 0;
    if (byte === QUOTE) {
      // A doubled quote closes the cell and opens it again.
      if (isQuoted) closedAt = at;
      isQuoted = !isQuoted && (at === closedAt + 1 || startsCell(bytes, at, delimiter, trim));
    } else if (byte === LF || (byte === CR && bytes[at + 1] !== LF)) {
      if (!isQuoted || !countsRows) counted++;
      if (isQuoted) continue;
      end = at + 1;
      count = counted;
    }
  }
  return { end, count };
}

/** Marks quotes and control characters. With one bit flipped, a quote is just above those, and a space is not. */
function stopsAt(bytes: DataView, at: number): number {
  return marksBelow(bytes.getInt32(at | 0, true) ^ 0x02020202, 0x21212121);
}

function startsCell(bytes: Buffer, quote: number, delimiter: number, trim: boolean): boolean {
  let before = quote - 1;
  while (trim && (bytes[before] === SPACE || bytes[before] === TAB) && bytes[before] !== delimiter) before--;
  return before < 0 || bytes[before] === delimiter || bytes[before] === LF || bytes[before] === CR;
}

/** Where no row has a quote or a CR, lines can be counted without a stop at each. */
function plainRows(bytes: Buffer): ReturnType<RowFinder> {
  const end = bytes.lastIndexOf(LF) + 1;
  let count = countIn(viewOf(bytes), end & ~15, spread(LF));
  for (let at = end & ~15; at < end; at++) if (bytes[at] === LF) count++;
  return { end, count };
}
