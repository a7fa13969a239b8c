import type { ByteSource } from "../../connect/format.js";
import { grouped } from "../../core/errors.js";
import { damaged, HEADER_BYTES, parseHeader, type Header } from "./header.js";

/** What the flags of a pointer say about its entry. */
export const STORED = {
  plain: 0,
  unused: 1,
  movedPlain: 2,
  /** The row is elsewhere: the pointer's start and length are the numbers of a page and an entry. */
  forwarded: 3,
  compressed: 4,
  deleted: 5,
  movedCompressed: 6,
  abandonedPlain: 9,
  abandonedCompressed: 13,
} as const;

/** A part of a page that a pointer leads to: a subheader, or a row of a compressed file. */
export interface Entry {
  /** Its number on the page, from 1. */
  readonly number: number;
  readonly stored: number;
  readonly mayBeRow: boolean;
  readonly start: number;
  readonly length: number;
}

/** One page of a file. */
export interface Page {
  readonly header: Header;
  /** Its number in the file, from 1. */
  readonly number: number;
  readonly bytes: Buffer;
  readonly entries: readonly Entry[];
  /** The number of rows that lie end to end after the pointers. */
  readonly packedRows: number;
  readonly pointersEnd: number;
  /** The gap between those rows and the bits that mark the deleted ones, if any are deleted. */
  readonly marksGap: number | undefined;
}

const KIND_BITS = 0x0f00;
const DATA = 0x0100;
const MIX = 0x0200;
const AMENDMENT = 0x0400;
const INDEX_BITS = 0x9000;
const HAS_DELETIONS = 0x0080;
const KNOWN: ReadonlySet<number> = new Set(Object.values(STORED));

/** A number for an entry of a file, which grows in the order of reading. */
export function slotOf(page: number, entry: number): number {
  return page * 2 ** 16 + entry;
}

/** Reads a file from its start, a page at a time. */
export async function* readPages(source: ByteSource): AsyncGenerator<Page, void> {
  const chunks = source.chunks()[Symbol.asyncIterator]();
  let rest: Buffer = Buffer.alloc(0);
  const take = async (size: number): Promise<Buffer> => {
    const bytes = Buffer.allocUnsafe(size);
    for (let filled = 0; ;) {
      const copied = rest.copy(bytes, filled);
      rest = rest.subarray(copied);
      filled += copied;
      if (filled === size) return bytes;
      const step = await chunks.next();
      if (step.done) return bytes.subarray(0, filled);
      rest = step.value;
    }
  };
  try {
    const header = parseHeader(source.name, await take(HEADER_BYTES));
    const padding = header.headerBytes - HEADER_BYTES;
    if ((await take(padding)).length < padding) throw damaged(source.name, "it ends within its header");
    for (let number = 1; number <= header.pageCount; number++) {
      const bytes = await take(header.pageBytes);
      if (bytes.length < header.pageBytes) {
        throw damaged(source.name, `it ends at page ${grouped(number)} of ${grouped(header.pageCount)}`);
      }
      yield parsePage(header, number, bytes);
    }
    // A gzipped source only checks its sum at the end.
    while (!(await chunks.next()).done);
  } finally {
    await chunks.return?.();
  }
}

function parsePage(header: Header, number: number, bytes: Buffer): Page {
  const { layout } = header;
  const word = layout.wordBytes;
  const fault = (why: string): Error => damaged(layout.name, `page ${grouped(number)} ${why}`);
  const type = layout.uint(bytes, 4 * word, 2);
  // The row index of a compressed file has counts too, but no pointers behind them.
  const isIndex = (type & INDEX_BITS) !== 0;
  const kind = isIndex ? 0 : type & KIND_BITS;
  if (![0, DATA, MIX, AMENDMENT].includes(kind)) throw fault("is of an unknown type");
  const pointers = isIndex || kind === DATA ? 0 : layout.uint(bytes, 4 * word + 4, 2);
  const packedRows = kind === DATA || kind === MIX ? layout.uint(bytes, 4 * word + 2, 2) - pointers : 0;
  const pointersStart = 4 * word + 8;
  const pointersEnd = pointersStart + pointers * 3 * word;
  if (pointersEnd > bytes.length || packedRows < 0) throw fault("has impossible counts");
  const entries: Entry[] = [];
  for (let index = 0; index < pointers; index++) {
    const at = pointersStart + index * 3 * word;
    const start = layout.word(bytes, at);
    const length = layout.word(bytes, at + word);
    const stored = bytes.readUInt8(at + 2 * word);
    if (stored === STORED.unused || (length === 0 && stored !== STORED.deleted)) continue;
    if (!KNOWN.has(stored)) throw fault(`has an entry stored in an unknown way (${stored})`);
    const hasBytes = stored % 2 === 0;
    if (hasBytes && (start < pointersEnd || start + length > bytes.length))
      throw fault("points outside itself");
    const mayBeRow = kind !== MIX && bytes[at + 2 * word + 1] === 1;
    entries.push({ number: index + 1, stored, mayBeRow, start, length });
  }
  const marksGap = type & HAS_DELETIONS ? layout.word(bytes, 3 * word) : undefined;
  return { header, number, bytes, entries, packedRows, pointersEnd, marksGap };
}
