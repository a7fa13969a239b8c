import { didYouMean } from "../../connect/errors.js";
import { HEADER_ROWS } from "../../connect/frame/header.js";
import type { GridRow } from "../../connect/frame/looks.js";
import { plainValue } from "../../connect/values/field-reader.js";
import { list, PlaypenError, quote } from "../../core/errors.js";
import type { Book, Sheet } from "./book.js";
import { columnLetters } from "./notation.js";
import { SheetReader, type SheetRow } from "./sheet.js";

/** The sheets that `sheet=` leaves in question: the one of that name or number, or else the visible ones. */
export function sheetsInQuestion({ sheets, archive }: Book, wanted: string | undefined): readonly Sheet[] {
  if (wanted === undefined) return sheets.filter(({ isHidden }) => !isHidden);
  const sheet =
    sheets.find(({ name }) => name.trim().toLowerCase() === wanted.trim().toLowerCase()) ??
    sheets[Number(wanted) - 1];
  if (sheet !== undefined) return [sheet];
  const names = sheets.map(({ name }) => name);
  throw new PlaypenError(
    `${archive.name}: there is no sheet ${quote(wanted)}${didYouMean(wanted, names) || `; the sheets are ${list(names)}`}`,
  );
}

/** A sheet's row as texts, with at least `width` of them. */
export function gridRow({ number, cells, isSetApart }: SheetRow, width: number): GridRow {
  const texts = Array.from({ length: Math.max(width, cells.length) }, (_, at) =>
    cells[at] === undefined ? "" : `${plainValue(cells[at]) as string}`.trim(),
  );
  return { line: number, cells: texts, isSetApart };
}

/** The opening rows of a sheet, all equally wide, and how many rows with values `skip` has left out. */
export async function openingRows(
  book: Book,
  sheet: Sheet,
  skip = 0,
): Promise<{ rows: GridRow[]; skipped: number }> {
  const rows: SheetRow[] = [];
  let skipped = 0;
  for await (const batch of new SheetReader(book, sheet).batches()) {
    const kept = batch.filter(({ number }) => number > skip);
    skipped += batch.length - kept.length;
    if (rows.push(...kept.slice(0, HEADER_ROWS - rows.length)) >= HEADER_ROWS) break;
  }
  const width = Math.max(0, ...rows.map(({ cells }) => cells.length));
  return { rows: rows.map((row) => gridRow(row, width)), skipped };
}

/** Names a row of a sheet, or one of its cells. */
export function placeIn({ archive }: Book, { name }: Sheet): (row: number, column?: number) => string {
  return (row, column) =>
    `${archive.name}, sheet ${name}, ${column === undefined ? "row " : `cell ${columnLetters(column)}`}${row}`;
}
