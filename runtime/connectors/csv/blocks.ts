import { CsvScanner } from "../../connect/delimited/scanner.js";
import { TextWindow } from "../../connect/files/text-window.js";
import { rowTooLong, type ByteSource } from "../../connect/format.js";
import type { FooterHint } from "../../connect/frame/footer.js";
import { MAX_ROW_BYTES } from "../../connect/limits.js";
import type { TableShape } from "../../core/table.js";
import { CsvBody } from "./body.js";
import { settleLayout, type CsvLayout } from "./layout.js";
import type { CsvReadOptions } from "./options.js";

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
  readonly hint?: FooterHint | undefined;
}

/** A CSV file whose form has been settled, and whose rows have yet to be read. */
export interface CsvSplit {
  readonly layout: CsvLayout;
  readonly options: CsvReadOptions;
  /** Each block has about the bytes that are `wanted` just then, or else one row. */
  blocks(wanted: () => number): AsyncIterable<CsvBlock>;
}

/** Settles a file's layout, and cuts the rest of it at the ends of rows. */
export async function splitCsv(
  source: ByteSource,
  table: TableShape,
  options: CsvReadOptions,
): Promise<CsvSplit> {
  const window = new TextWindow(
    { name: source.name, onUsed: source.onUsed, chunks: () => source.chunks(BLOCK_BYTES) },
    options.encoding,
  );
  const layout = await settleLayout(source.name, window, table, options);
  const scanner = new CsvScanner(layout.delimiter.charCodeAt(0), options.trim);
  async function* blocks(wanted: () => number): AsyncGenerator<CsvBlock, void, void> {
    try {
      const body = await CsvBody.open(source, window, layout, options);
      for (let size = wanted(); ;) {
        const { bytes, line, hint } = body;
        if (body.isLast && size >= bytes.length) return yield { bytes, line, hint };
        const { end, lines } = wholeRows(bytes.subarray(0, size), scanner);
        body.drop(end, line + lines);
        if (end > 0) yield { bytes: bytes.subarray(0, end), line, hint };
        else if (size > MAX_ROW_BYTES && body.isOverfull) throw rowTooLong(`${source.name}:${line}`);
        size = end > 0 ? wanted() : size * 2;
        if (!body.isLast && body.bytes.length < size) await body.grow();
      }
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
  const head = Math.min(bytes.length, -bytes.byteOffset & 3);
  const length = (bytes.length - head) >> 2;
  const words =
    length === 0 ? new Int32Array() : new Int32Array(bytes.buffer, bytes.byteOffset + head, length);
  let count = 0;
  for (let at = 0; at < length; at++) {
    const word = (words[at] as number) ^ 0x0a0a0a0a;
    const marks = (~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >>> 7) & 0x01010101;
    count = (count + (Math.imul(marks, 0x01010101) >>> 24)) | 0;
  }
  return (
    count +
    [...bytes.subarray(0, head), ...bytes.subarray(head + length * 4)].filter((byte) => byte === LF).length
  );
}
