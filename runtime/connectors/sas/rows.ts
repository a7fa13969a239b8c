import type { ByteSource } from "../../connect/format.js";
import { count, grouped, PlaypenError } from "../../core/errors.js";
import type { DataSet, OpenDataSet } from "./data-set.js";
import { damaged } from "./header.js";
import { readPages, slotOf, STORED, type Entry, type Page } from "./pages.js";
import { hasSignature, isTextSubheader } from "./subheaders.js";

/** A row as it lies in the file. */
export interface StoredRow {
  /** Its number as SAS counts: from 1, with the deleted rows. */
  readonly number: number;
  readonly bytes: Buffer;
  readonly start: number;
  readonly length: number;
  readonly isCompressed: boolean;
}

type MovedRows = Map<number, Omit<StoredRow, "number">>;

const MAX_MOVED_BYTES = 64 * 1024 * 1024;
const MOVED_ROW_OVERHEAD = 200;

/** Gives the rows of each page, without the deleted ones, and checks their number against the file's own. */
export async function* storedRows(source: ByteSource, dataSet: OpenDataSet): AsyncGenerator<StoredRow[]> {
  const expected = dataSet.rowSize.total - dataSet.rowSize.deleted;
  const miscounted = (found: string): Error =>
    damaged(source.name, `it should have ${count(expected, "row")}, but has ${found}`);
  let moved: MovedRows | undefined;
  let number = 0;
  let found = 0;
  for await (const page of dataSet.pages()) {
    const { bytes } = page;
    const rows: StoredRow[] = [];
    for (const entry of page.entries) {
      const { stored, start, length } = entry;
      if (stored === STORED.deleted) number++;
      else if (stored === STORED.forwarded) {
        moved ??= await findMovedRows(source);
        const row = moved.get(slotOf(start, length));
        if (row === undefined)
          throw damaged(source.name, `row ${grouped(number + 1)} is not where it was moved`);
        moved.delete(slotOf(start, length));
        rows.push({ number: ++number, ...row });
      } else if (stored === STORED.compressed || isPlainRow(dataSet, page, entry)) {
        rows.push({ number: ++number, bytes, start, length, isCompressed: stored === STORED.compressed });
      }
    }
    addPackedRows(rows, page, dataSet.rowSize.bytes, number);
    number += page.packedRows;
    found += rows.length;
    if (found > expected) throw miscounted("more");
    yield rows;
  }
  if (found !== expected) throw miscounted(grouped(found));
}

/** A row that compression would not shorten is stored like a subheader, and may even start like one. */
function isPlainRow({ layout, rowSize, lastSubheaderSlot }: DataSet, page: Page, entry: Entry): boolean {
  if (entry.stored !== STORED.plain || !entry.mayBeRow || entry.length !== rowSize.bytes) return false;
  const bytes = page.bytes.subarray(entry.start, entry.start + entry.length);
  const isAfterSubheaders = slotOf(page.number, entry.number) > lastSubheaderSlot;
  return isAfterSubheaders ? !isTextSubheader(layout, bytes) : !hasSignature(layout, bytes);
}

function addPackedRows(rows: StoredRow[], page: Page, length: number, before: number): void {
  const { bytes, packedRows, marksGap, entries } = page;
  if (packedRows === 0) return;
  const first = firstRowAt(page);
  const end = first + packedRows * length;
  const marks = marksGap === undefined ? undefined : end + marksGap;
  const room = entries.reduce(
    (least, { stored, start }) => (stored === STORED.plain ? Math.min(least, start) : least),
    bytes.length,
  );
  if (end > room || (marks !== undefined && marks + Math.ceil(packedRows / 8) > bytes.length)) {
    throw damaged(page.header.layout.name, `the rows of page ${grouped(page.number)} do not fit in it`);
  }
  for (let row = 0; row < packedRows; row++) {
    if (marks !== undefined && bytes.readUInt8(marks + (row >> 3)) & (0x80 >> (row & 7))) continue;
    rows.push({ number: before + row + 1, bytes, start: first + row * length, length, isCompressed: false });
  }
}

/** SAS starts rows at a multiple of 8 bytes. Some files from Stat/Transfer lack that padding. */
function firstRowAt({ bytes, pointersEnd, header }: Page): number {
  if (pointersEnd % 8 === 0) return pointersEnd;
  const gap = bytes.toString("hex", pointersEnd, pointersEnd + 4);
  return !header.isImitation || gap === "00000000" || gap === "20202020" ? pointersEnd + 4 : pointersEnd;
}

/** A compressed row that outgrows its page in an update moves to another, but keeps its place in the order. */
async function findMovedRows(source: ByteSource): Promise<MovedRows> {
  const moved: MovedRows = new Map();
  let size = 0;
  for await (const page of readPages(source)) {
    for (const { stored, start, length, number } of page.entries) {
      if (stored !== STORED.movedPlain && stored !== STORED.movedCompressed) continue;
      size += length + MOVED_ROW_OVERHEAD;
      if (size > MAX_MOVED_BYTES) {
        throw new PlaypenError(
          `${source.name}: updates have moved more than ${MAX_MOVED_BYTES / 2 ** 20} MiB of its rows; copy it in SAS with a DATA step`,
        );
      }
      const bytes = Buffer.from(page.bytes.subarray(start, start + length));
      const isCompressed = stored === STORED.movedCompressed;
      moved.set(slotOf(page.number, number), { bytes, start: 0, length, isCompressed });
    }
  }
  return moved;
}
