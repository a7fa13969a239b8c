import { count, PlaypenError, quote } from "../../core/errors.js";
import type { SourceColumn } from "../format.js";
import type { PlaceOf } from "./header.js";
import { filledIn, kindOf, Looks, type GridRow } from "./looks.js";
import type { FrameOptions } from "./options.js";

const MOST_HEADER_ROWS = 12;
const YEAR = /^(?:19|20)\d\d$/;
const COMPACT_PERIOD = /^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d)?$/;

/** The opening rows of a file or a sheet. Most have `width` cells. */
export interface Opening {
  readonly name: string;
  readonly placeOf: PlaceOf;
  readonly rows: readonly GridRow[];
  readonly width: number;
}

/** The columns under a header that is to be found by its looks, there being no table to look for. */
export function guessColumns(
  opening: Opening,
  { header: hasHeader, units = 0 }: FrameOptions,
): SourceColumn[] {
  const { name, width } = opening;
  if (opening.rows.length === 0) throw new PlaypenError(`${name}: it is empty`);
  if (hasHeader === false) return Array.from({ length: width }, (_, at) => ({ header: `column_${at + 1}` }));
  const { cells } = new HeaderGuess(opening).find(hasHeader === true, units);
  return cells.map((header) => ({ header }));
}

class HeaderGuess {
  private readonly rows: readonly GridRow[];
  private readonly width: number;
  private readonly placeOf: PlaceOf;

  constructor({ rows, width, placeOf }: Opening) {
    // A delimiter may end the header alone, or each row but the header.
    const endsEmpty = width > 1 && rows.every(({ cells }) => !cells[width - 1]);
    this.width =
      endsEmpty && rows.some(({ cells }) => cells.length === width - 1 && cells.length > 1)
        ? width - 1
        : width;
    this.rows = rows.map((row) =>
      row.cells.slice(this.width).some(Boolean) ? row : { ...row, cells: row.cells.slice(0, this.width) },
    );
    this.placeOf = placeOf;
  }

  /** With `isCertain`, the user has said that the first row after any titles is the header. */
  find(isCertain: boolean, units: number): GridRow {
    const { rows } = this;
    const at = Math.max(
      0,
      rows.findIndex((row, index) => !this.isTitle(row, rows.slice(index + 1))),
    );
    const header = rows[at] as GridRow;
    const below = rows.slice(at + 1 + units).filter(({ cells }) => cells.length === this.width);
    // Further rows of header would spoil the looks of the upper half.
    const typical = Math.max(
      Math.ceil(below.length / 2),
      below.slice(0, MOST_HEADER_ROWS).findLastIndex(isLabelled) + 2,
    );
    const looks = new Looks(below.slice(Math.min(typical, below.length - 1)), this.width);
    this.refuseRagged(rows.slice(0, at), header, looks);
    if (isCertain) return header;
    // Under a header of several levels, pandas puts the names of the index in a row of their own.
    const namesIndex =
      at > 0 &&
      !header.isSetApart &&
      below[0]?.cells.every((cell, column) => !cell !== !header.cells[column]);
    const hasOnlyMarks = looks.typed.length > 0 && below[0]?.cells.every((cell) => /^[-–—]*$/.test(cell));
    if ((namesIndex || hasOnlyMarks) && below[0]) throw this.severalRows(header, below[0]);
    const last = this.lastHeaderRow(header, below, looks);
    const all = new Looks(
      below.length === 0 ? [last] : below.filter(({ line }) => line > last.line),
      this.width,
    );
    const data = valueIn(last, all.typed.length < looks.typed.length ? looks : all);
    if (data === undefined) return last;
    throw new PlaypenError(
      `${this.placeOf(last.line)}: this row holds ${quote(data)}, so it seems to be data and no header; add header=false, or header=true if it is one`,
    );
  }

  /** A title or a note starts at the left, fills little of its row, and has a fuller row below that could be the header. */
  private isTitle(row: GridRow, below: readonly GridRow[]): boolean {
    const { width } = this;
    const [{ cells }, filled] = [row, filledIn(row)];
    const fuller = below.find(
      (each) => each.cells.length === width && filledIn(each) > Math.max(1, width / 2),
    );
    if (fuller === undefined)
      return cells.length !== width && below.some((each) => each.cells.length === width);
    if (cells.length !== width) return true;
    const isSparse = filled <= width / 2 && (cells[0] !== "" || (filled === 1 && width > 2));
    return isSparse && !fuller.cells.some((cell) => kindOf(cell) === "number" && !YEAR.test(cell));
  }

  /** Rows of several cells above a header are notes only if something shows that it is the header. */
  private refuseRagged(above: readonly GridRow[], header: GridRow, looks: Looks): void {
    const other = above.find((row) => row.cells.length !== this.width && filledIn(row) > 1);
    const { like, unlike } = looks.compare(header);
    if (other === undefined || unlike.length > like.length || (header.isSetApart && like.length === 0))
      return;
    if (like.length > 0 && valueIn(header, looks) === undefined) return;
    throw new PlaypenError(
      `${this.placeOf(header.line)}: line ${header.line} has ${count(header.cells.length, "cell")}, expected ${other.cells.length} as on line ${other.line}; if it is the header, add skip=${header.line - 1}`,
    );
  }

  /** Of a header in several rows, the last has the names if it is the fullest. Otherwise the user has to choose. */
  private lastHeaderRow(first: GridRow, below: readonly GridRow[], looks: Looks): GridRow {
    const end = below.findIndex((row) => looks.compare(row).unlike.length === 0);
    // A line such as `As of, 31 March` stands apart from the header under it.
    const follows = (row: GridRow): boolean =>
      row === below[0] &&
      row.isSetApart &&
      first.cells.some(
        (cell) => kindOf(cell) === "date" || cell.endsWith(":") || (this.width === 1 && cell.includes(" ")),
      );
    const isHeaderLike = (row: GridRow): boolean => {
      const { like, unlike } = looks.compare(row);
      // A few words among whole numbers may be codes or grades, and the same word throughout a missing value.
      const hasNames =
        new Set(unlike.map((column) => row.cells[column])).size > 1 &&
        unlike.some((column) => looks.values(column).some((value) => /\d[-/.,]\d|\d{4}/.test(value))) &&
        below.slice(end, -1).every((each) => looks.compare(each).unlike.length === 0);
      return (
        like.length === 0 &&
        (hasNames || follows(row) || filledIn(row) > filledIn(first) || below.slice(0, end).some(isLabelled))
      );
    };
    const last = below.slice(0, Math.max(0, end)).findLast(isHeaderLike);
    if (last === undefined) return first;
    if (filledIn(last) > filledIn(first) || follows(last)) return last;
    throw this.severalRows(first, last);
  }

  private severalRows(first: GridRow, last: GridRow): PlaypenError {
    const units = this.rows.indexOf(last) - this.rows.indexOf(first);
    return new PlaypenError(
      `${this.placeOf(last.line)}: the header seems to take several rows, down to this one. Add skip=${last.line - 1} if this has the names, units=${units} if line ${first.line} has, or header=true if this is data`,
    );
  }
}

function isLabelled({ cells }: GridRow): boolean {
  return /:$|^units?$/i.test(cells.find(Boolean) ?? "");
}

/** A cell of a supposed header that shows it to be a row like those below it, if one does. */
function valueIn(header: GridRow, looks: Looks): string | undefined {
  const { like, unlike } = looks.compare(header);
  const cells = like.map((column) => header.cells[column] ?? "");
  const isAlone = looks.rows[0] === header;
  const values = isAlone ? [] : like.flatMap((column) => looks.values(column));
  const steps = cells.slice(1).map((cell, at) => Number(cell) - Number(cells[at]));
  const arePeriods = (form: RegExp): boolean =>
    cells.every((cell) => form.test(cell)) &&
    values.filter((value) => form.test(value)).length <= values.length / 2;
  const areYears =
    arePeriods(YEAR) &&
    (steps.length > 0 ? steps.every((step) => Math.abs(step) <= 25) : /^20(?!00)[0-4]/.test(cells[0] ?? ""));
  // Terms, grades or months, such as 1, 2, 5, 10.
  const areSteps =
    cells.every((cell) => /^\d+(?:\.\d+)?$/.test(cell)) &&
    steps.every((step) => step > 0) &&
    filledIn(header) > cells.length &&
    (unlike.length > 0 ||
      (steps.length > 3 && steps.every((step) => step === 1)) ||
      (steps.length > 1 &&
        !/\./.test(cells.join()) &&
        values.filter((value) => /[.,]/.test(value)).length > values.length / 2));
  const unnamed = looks.typed.filter((column) => !header.cells[column]);
  // An index has no name, but it comes first.
  if (unnamed.length > Math.max(1, unlike.length + like.length) && header.cells[0]) return header.cells[0];
  if (like.length + unlike.length === 0 && !isAlone) return textValueIn(header, looks);
  const areDates = isAlone && like.length > 1 && like.every((column) => looks.kinds[column] === "date");
  return unlike.length > like.length || areYears || areSteps || areDates || arePeriods(COMPACT_PERIOD)
    ? undefined
    : cells[0];
}

/** Where all is text: a cell that comes again in its column, or that is a code or an address of the same build as all below it. */
function textValueIn({ cells }: GridRow, looks: Looks): string | undefined {
  const build = (text: string): string =>
    /^\S+@\S+\.\w+$/.test(text) ? "@" : text.replaceAll(/\d/g, "0").replaceAll(/\p{L}/gu, "a");
  // The header may stand again further down, which is a fault of its own.
  const letters = (text: string): string => text.toLowerCase().replaceAll(/[^\p{L}\d]/gu, "");
  const names = new Set(cells.map(letters));
  const others = looks.rows.filter((row) => row.cells.some((cell) => !names.has(letters(cell))));
  return cells.find(
    (cell, column) =>
      cell !== "" &&
      (others.some((row) => row.cells[column] === cell) ||
        (/00|@/.test(build(cell)) &&
          others.length > 0 &&
          others.every((row) => build(row.cells[column] ?? "") === build(cell)))),
  );
}
