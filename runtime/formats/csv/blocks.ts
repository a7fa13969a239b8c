import { MAX_ROW_BYTES } from "../../limits.js";
import type { TableShape } from "../../table.js";
import { viewOf } from "../../wire/writer.js";
import { rowTooLong, type ByteSource } from "../format.js";
import { TextWindow } from "../text-window.js";
import { settleLayout, type CsvLayout } from "./layout.js";
import type { CsvReadOptions } from "./options.js";
import { CsvScanner } from "./scanner.js";

const LF = 0x0a;
const CR = 0x0d;
const QUOTE = 0x22;

/** Large enough that passing a block between threads costs little beside reading it. */
const BLOCK_BYTES = 256 * 1024;

/** Whole rows of a CSV file, which another thread can read by itself. */
export interface CsvBlock {
  readonly bytes: Uint8Array;
  /** The line on which they start. */
  readonly line: number;
}

/** A CSV file whose form has been settled, and whose rows have yet to be read. */
export interface CsvSplit {
  readonly layout: CsvLayout;
  readonly options: CsvReadOptions;
  blocks(): AsyncIterable<CsvBlock>;
}

/** Settles a file's layout, and cuts the rest of it at the ends of rows. */
export async function splitCsv(
  source: ByteSource,
  table: TableShape,
  options: CsvReadOptions,
): Promise<CsvSplit> {
  const window = new TextWindow(
    { name: source.name, chunks: () => source.chunks(BLOCK_BYTES) },
    options.encoding,
  );
  const layout = await settleLayout(source.name, window, table, options);
  const scanner = new CsvScanner(layout.delimiter.charCodeAt(0), options.trim);
  async function* blocks(): AsyncGenerator<CsvBlock> {
    try {
      while (!window.isLast) {
        const { bytes, line } = window;
        const { end, lines } = wholeRows(bytes, scanner);
        window.drop(end, line + lines);
        if (end > 0) yield { bytes: bytes.subarray(0, end), line };
        if (window.bytes.length > MAX_ROW_BYTES) throw rowTooLong(`${source.name}:${window.line}`);
        await window.grow();
      }
      yield { bytes: window.bytes, line: window.line };
    } finally {
      await window.close();
    }
  }
  return { layout, options, blocks };
}

/** Where the last whole row ends, and how many lines lie before that. */
function wholeRows(bytes: Buffer, scanner: CsvScanner): { end: number; lines: number } {
  if (!bytes.includes(QUOTE) && !bytes.includes(CR))
    return { end: bytes.lastIndexOf(LF) + 1, lines: countLineFeeds(bytes) };
  // Only the scanner's own rules can tell which line ends are inside quotes.
  scanner.load(bytes, 0, false);
  while (scanner.scan());
  return { end: scanner.next, lines: scanner.nextLine };
}

/** Looks at four bytes at once: `marks` has a 1 in each byte that was a line feed, and the product adds them. */
function countLineFeeds(bytes: Buffer): number {
  const [view, length] = [viewOf(bytes), bytes.length | 0];
  let [count, at] = [0, 0];
  for (; at + 4 <= length; at += 4) {
    const word = view.getInt32(at, true) ^ 0x0a0a0a0a;
    const marks = (~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >>> 7) & 0x01010101;
    count += Math.imul(marks, 0x01010101) >>> 24;
  }
  for (; at < length; at++) if (bytes[at] === LF) count++;
  return count;
}
