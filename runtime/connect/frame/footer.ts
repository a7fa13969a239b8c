import { count, PlaypenError } from "../../core/errors.js";
import type { PlaceOf } from "./header.js";
import { filledIn, kindOf, Looks, type GridRow } from "./looks.js";
import { hasPlainLabel, hasTotalLabel, Sums } from "./sums.js";

/** How many of the last rows of data are looked at. */
export const TAIL_ROWS = 24;
/** How many of them may be a total and the notes under it. */
const FOOTER_ROWS = 8;

const FOOTER_WORD =
  /^\W*(?:end|eof|trailer|count|rows?|records?|sources?|notes?|average|mean|(?:closing|ending|opening|final) balance|\w*saldo)\b/i;

/** The end of a table. */
export interface Tail {
  /** The last rows that are taken for data. */
  readonly rows: readonly GridRow[];
  /** The rows that `footer=` leaves out. */
  readonly footer: readonly GridRow[];
  readonly width: number;
  readonly placeOf: PlaceOf;
  /** Reads all rows under the header once more. It is called only if the last ones look odd. */
  again(): AsyncIterable<Iterable<GridRow>> | Iterable<Iterable<GridRow>>;
}

/** What to add to the error of a bad row from `line` on. */
export interface FooterHint {
  readonly line: number;
  readonly text: string;
}

/** Throws if a total is about to be read as data, or data to be left out as a footer. `given` is the `footer=` option. */
export async function checkFooter(tail: Tail, given: number | undefined): Promise<FooterHint | undefined> {
  const { rows, footer, width, placeOf } = tail;
  if (given === 0) return undefined;
  if (footer.length < (given ?? 0))
    throw new PlaypenError(
      `${placeOf(footer[0]?.line ?? 1)}: footer=${given} is more than the ${count(footer.length, "row")} that there are`,
    );
  const option = (first: GridRow): string => `footer=${rows.length - rows.indexOf(first) + footer.length}`;
  const looks = new Looks(rows.slice(0, Math.max(rows.length - FOOTER_ROWS, rows.length >> 1, 1)), width);
  const odd = rows.slice(
    Math.max(rows.findLastIndex((row) => looks.readsAsData(row)) + 1, rows.length - FOOTER_ROWS, 1),
  );
  // A total with a label reads as data, and so may the rows under it.
  const labelledFrom = Math.min(
    rows.length - FOOTER_ROWS,
    rows.findLastIndex((row) => filledIn(row) > 1),
  );
  const totals = rows
    .filter((row, at) => at >= (hasTotalLabel(row) ? labelledFrom : rows.length - odd.length - 1))
    .filter((row) => mayBeTotal(row, rows, width));
  const whole = footer.length > 0 ? new Looks(rows, width) : looks;
  const plain = footer.filter(
    (row, at) =>
      (whole.readsAsData(row) || whole.readsAsBadData(row)) &&
      !isMarked(row) &&
      !footer.slice(0, at + 1).some((above) => above.isSetApart || hasTotalLabel(above)),
  );

  const sums = [...totals, ...plain, ...footer.filter(hasTotalLabel)].map((row) => new Sums(row, width));
  if (sums.length > 0)
    for await (const batch of tail.again()) for (const row of batch) for (const sum of sums) sum.add(row);
  for (const sum of sums.toReversed()) {
    const [{ row }, place] = [sum, placeOf(sum.row.line)];
    const subtotal = sum.subtotalLine();
    const trailing = rows.slice(
      rows.findLastIndex((each) => each.line < row.line && !hasTotalLabel(each)) + 1,
    );
    if (subtotal !== undefined && subtotal === trailing[0]?.line)
      throw new PlaypenError(
        `${placeOf(subtotal)}: the rows from here on are totals of those above; add ${option(trailing[0])} to leave them out, or footer=0 if they are data`,
      );
    if (subtotal !== undefined && subtotal < (footer[0]?.line ?? Infinity))
      throw new PlaypenError(
        `${place}: this row is a total, and the one on line ${subtotal} a subtotal, so sums would count them again; remove them, or add footer=0 and leave them out with where=`,
      );
  }
  for (const sum of sums) {
    const [{ row }, place] = [sum, placeOf(sum.row.line)];
    if (totals.includes(row) && sum.isTotal())
      throw new PlaypenError(
        `${place}: this row is the total of those above it; add ${option(row)} to leave it out, or footer=0 if it is data`,
      );
    if (totals.includes(row) && sum.isMeantAsTotal())
      throw new PlaypenError(
        `${place}: this row looks like a total, but the rows above it that can be read do not add up to it; add ${option(row)} to leave it out, or footer=0 if it is data`,
      );
    if (plain.includes(row) && !sum.isTotal() && !sum.isCount())
      throw new PlaypenError(
        `${place}: footer=${given} would leave out this row, which reads as ordinary data`,
      );
  }
  const notes = odd.slice(odd.findLastIndex((row) => !isNote(row)) + 1).find(({ isSetApart }) => isSetApart);
  if (notes !== undefined && looks.filled.length > 1)
    throw new PlaypenError(
      `${placeOf(notes.line)}: this row looks like a note under the table; add ${option(notes)} to leave it out, or footer=0 if it is data`,
    );
  // A row with too many cells is more likely data that has slipped.
  const [first] = odd[0]?.isSetApart || !odd[0]?.cells.slice(width).some(Boolean) ? odd : [];
  const other =
    first?.isSetApart && odd.length > 1 && filledIn(first) > 1
      ? `, or skip=${first.line - 1} to read the table that begins here`
      : "";
  const isCut =
    first && !first.isSetApart && odd.length === 1 && first.cells.length < width && filledIn(first) > 1;
  const cut = isCut ? "; the file may have been cut short" : "";
  return (
    first && { line: first.line, text: `${cut}; if the table ends above this, add ${option(first)}${other}` }
  );
}

/** Whether a row has a number, and is labelled as a total or leaves empty the cells that name those above it. */
function mayBeTotal(row: GridRow, rows: readonly GridRow[], width: number): boolean {
  const { cells } = row;
  if (filledIn(row) >= width && cells.length === width && !hasTotalLabel(row)) return false;
  const above = rows.slice(0, rows.indexOf(row)).filter((each) => !hasTotalLabel(each));
  if (above.length === 0 || !cells.some((cell) => /^(?:number|money|percent)$/.test(kindOf(cell))))
    return false;
  if (hasPlainLabel(row)) return true;
  const looks = new Looks(above, width);
  const isName = (column: number): boolean =>
    /^(?:text|date)$/.test(looks.kinds[column] ?? "") ||
    (column < cells.findIndex(Boolean) && looks.values(column).every((value) => /^\d+$/.test(value)));
  const names = looks.filled.filter(isName);
  const isLabel = (column: number): boolean => hasTotalLabel({ ...row, cells: [cells[column] ?? ""] });
  const isUnnamed = (column: number): boolean => !cells[column] || isLabel(column);
  // A currency or a reporting date is the same in a total as in every row.
  return (
    (hasTotalLabel(row) || names.some(isUnnamed)) &&
    names.every(
      (column) => isUnnamed(column) || looks.values(column).every((value) => value === cells[column]),
    )
  );
}

function isMarked(row: GridRow): boolean {
  return hasTotalLabel(row) || row.cells.some((cell) => FOOTER_WORD.test(cell));
}

function isNote(row: GridRow): boolean {
  return filledIn(row) === 1 && /\p{L}.*(?::|\s.*\s)/su.test(row.cells.join(""));
}
