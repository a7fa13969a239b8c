import { PlaypenError } from "../errors.js";
import type { SourceColumn } from "./format.js";

/** The columns under a header that is to be found by its looks, among the opening rows that have values. */
export function guessColumns(
  name: string,
  rows: ReadonlyArray<readonly string[]>,
  hasHeader: boolean,
  width: number,
): SourceColumn[] {
  if (rows[0] === undefined) throw new PlaypenError(`${name}: it is empty`);
  if (!hasHeader) return Array.from({ length: width }, (_, at) => ({ header: `column_${at + 1}` }));
  const header = rows.find((row, at) => !isTitle(row, rows.slice(at + 1), width)) ?? rows[0];
  if (header.some(isNumber) && header.every((cell) => cell === "" || isNumber(cell))) {
    throw new PlaypenError(`${name}: its first row holds only numbers, so it is no header; add header=false`);
  }
  return header.map((cell) => ({ header: cell }));
}

/** A title or a note starts at the left, fills little of its row, and has a fuller row below that could be the header. */
function isTitle(row: readonly string[], below: ReadonlyArray<readonly string[]>, width: number): boolean {
  const filled = (cells: readonly string[]): number => cells.filter((cell) => cell !== "").length;
  const fuller = below.find((cells) => cells.length === width && filled(cells) > Math.max(1, width / 2));
  if (fuller === undefined) return row.length !== width && below.some((cells) => cells.length === width);
  if (row.length !== width && filled(row) === 1) return true;
  const isSparse =
    row.length !== width || (filled(row) <= width / 2 && (row[0] !== "" || (filled(row) === 1 && width > 2)));
  // Years as headers are the one kind of number that a header has.
  return isSparse && !fuller.some((cell) => isNumber(cell) && !/^(?:19|20)\d\d$/.test(cell));
}

function isNumber(cell: string): boolean {
  return /^[+-]?\d[\d.,]*$/.test(cell);
}
