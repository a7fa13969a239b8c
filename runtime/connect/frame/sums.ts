import {
  COMMA_FORM,
  parseDecimal,
  parseNonFinite,
  POINT_FORM,
  toNum,
  type NumberForm,
} from "../values/number-text.js";
import { kindOf, type GridRow } from "./looks.js";

const TOTAL =
  /(?<!\p{L})(?:(?:sub|grand)?tota[al]\p{L}{0,2}|totaux|^sum|summa|somm?[ae]|suma|\p{L}*summe|(?:ins)?gesamt\p{L}*|zusammen|^ensemble|^all|^overall|razem|celkem|yhteensä|i alt|összesen|toplam|итого|всего|jumlah)(?!\p{L})|[合総总總小][計计]|^計$|합계/iu;
const CATEGORY = /^(?:tota[al]\p{L}{0,2}|insgesamt|zusammen|ensemble|all)$|^all \p{L}+$/iu;
const LONGEST_LABEL = 60;

/** Whether a cell of a row says that it is a total, in one of the common languages. */
export function hasTotalLabel({ cells }: GridRow): boolean {
  return cells.some(saysTotal);
}

/** Whether such a cell says nothing else, so that it cannot be a name such as `Total SA`. */
export function hasPlainLabel({ cells }: GridRow): boolean {
  return cells.some(
    (cell) => saysTotal(cell) && (/^(?:sub|grand)|:$/i.test(cell) || !/\p{L}/u.test(cell.replace(TOTAL, ""))),
  );
}

function saysTotal(cell: string): boolean {
  // The first test is far quicker, and nearly every cell ends there.
  return cell.length <= LONGEST_LABEL && /[a-z]{3}|[^ -~]/i.test(cell) && TOTAL.test(cell);
}

/** One number of a supposed total, in one form, and what its column adds up to. */
interface Sum {
  readonly column: number;
  readonly form: NumberForm;
  readonly stated: number;
  /** The worth of its last digit. */
  readonly unit: number;
  ofPlain: number;
  ofLabelled: number;
  /** How many rows have a value that is no number. */
  bad: number;
  /** How many rows add something, and how much they add without their signs. */
  terms: number;
  size: number;
}

/** Adds up the rows above one that may be their total. Their form is not known here, so both are tried. */
export class Sums {
  private readonly sums: readonly Sum[];
  /** Whether its label is a value like any other, as `Total` is beside `Men` and `Women` in each year of a series. */
  private isCategory = false;

  /** Whether a row above has a cell too many, so that its numbers may be in other columns. */
  private hasLongRow = false;
  /** The columns that it leaves empty, and that every row above fills. */
  private gaps: readonly number[];
  private rows = 0;
  private rowsBelow = 0;
  private firstLabelled: number | undefined;

  constructor(
    readonly row: GridRow,
    private readonly width: number,
  ) {
    this.gaps = row.cells.flatMap((cell, column) => (cell === "" ? column : []));
    this.sums = row.cells.flatMap((cell, column) =>
      (kindOf(cell) === "date" ? [] : [POINT_FORM, COMMA_FORM]).flatMap((form) => {
        const decimal = parseDecimal(bare(cell), form);
        const stated = decimal && toNum(decimal);
        if (decimal === undefined || stated === undefined) return [];
        return {
          column,
          form,
          stated,
          unit: 10 ** decimal.exponent,
          ofPlain: 0,
          ofLabelled: 0,
          bad: 0,
          terms: 0,
          size: 0,
        };
      }),
    );
  }

  add(row: GridRow): void {
    const isLabelled = hasTotalLabel(row);
    if (isLabelled && row.line !== this.row.line)
      this.isCategory ||=
        row.cells.every(Boolean) &&
        row.cells.some((cell, at) => cell === this.row.cells[at] && CATEGORY.test(cell));
    if (row.line > this.row.line && row.cells.every(Boolean)) this.rowsBelow++;
    if (row.line >= this.row.line) return;
    if (isLabelled) this.firstLabelled ??= row.line;
    this.rows++;
    if (this.gaps.length > 0) this.gaps = this.gaps.filter((column) => row.cells[column]);
    this.hasLongRow ||= row.cells.findLastIndex(Boolean) >= this.width;
    for (const sum of this.sums) {
      const cell = row.cells[sum.column] ?? "";
      const value = numberIn(cell, sum.form);
      if (value === 0 && /^(?:text|money)$/.test(kindOf(cell)) && parseNonFinite(cell) === undefined)
        sum.bad++;
      sum[isLabelled ? "ofLabelled" : "ofPlain"] += value;
      if (value !== 0) sum.terms++;
      sum.size += Math.abs(value);
    }
  }

  isTotal(): boolean {
    const found = this.sums.filter((sum) => addsUp(sum, sum.ofPlain + sum.ofLabelled));
    if (this.isCategory) return false;
    if (hasPlainLabel(this.row)) return found.some(({ terms }) => terms > 1 || this.rowsBelow === 0);
    // With no plain label, a small file can add up by chance, as the ids 1, 2 and 3 do.
    const sure = found.filter(({ terms, stated, column }) => terms > (column === 0 ? 2 : 1) && stated !== 0);
    return (
      sure.some((sum) => sum.terms > 2 && (isTelling(sum) || !hasTotalLabel(this.row))) ||
      columnsOf(sure) > columnsOf(this.sums) / 2
    );
  }

  /** Whether it is plainly meant as a total, though it does not add up: a total counts the rows that are bad or missing too. */
  isMeantAsTotal(): boolean {
    if (this.isCategory || this.rowsBelow > 0 || this.rows < 2) return false;
    const spoilt = this.sums.filter(({ bad, terms }) => this.hasLongRow || (bad > 0 && bad < terms));
    // `ALL` is also a currency.
    const opening = this.row.cells
      .filter(Boolean)
      .slice(0, 1)
      .filter((cell) => cell !== "ALL");
    if (hasPlainLabel({ ...this.row, cells: opening })) return true;
    if (hasPlainLabel(this.row)) return spoilt.length > 0 || this.gaps.length > 0;
    return spoilt.some(({ terms, stated, ofPlain }) => terms > 1 && stated / ofPlain > 1);
  }

  /** Whether it gives the number of rows, with or without the header and itself. */
  isCount(): boolean {
    const isTrailer = this.row.cells.some((cell) => /^(?:T|TR|TRL|Z|9+)$/.test(cell));
    return isTrailer && this.sums.some(({ stated }) => [0, 1, 2].includes(stated - this.rows));
  }

  /** Where the first subtotal is, if the row is the sum of the rows but those, or the last of subtotals that cover them all. */
  subtotalLine(): number | undefined {
    const covers = (sum: Sum): boolean =>
      (hasPlainLabel(this.row) ? sum.stated !== 0 : isTelling(sum)) &&
      sum.ofLabelled !== 0 &&
      (addsUp(sum, sum.ofPlain) || (!this.isCategory && addsUp(sum, sum.ofPlain - sum.ofLabelled)));
    return hasTotalLabel(this.row) && this.sums.some(covers) ? this.firstLabelled : undefined;
  }
}

/** Each term may have been rounded, which a total that is right to a thousandth is allowed for. */
function addsUp({ stated, unit, terms, size }: Sum, sum: number): boolean {
  return (
    terms > 0 &&
    Math.abs(sum - stated) <= size * 1e-11 + Math.min((unit * (terms + 1)) / 2, Math.abs(stated) / 1000)
  );
}

/** A number of one significant digit can match by chance. */
function isTelling({ stated }: Sum): boolean {
  return /[1-9].*[1-9]/.test(String(stated));
}

function columnsOf(sums: readonly Sum[]): number {
  return new Set(sums.map(({ column }) => column)).size;
}

function numberIn(cell: string, form: NumberForm): number {
  if (/^-?\d+$/.test(cell) || (form === POINT_FORM && /^-?\d+\.\d+$/.test(cell))) return Number(cell);
  const decimal = parseDecimal(bare(cell), form);
  return (decimal && toNum(decimal)) ?? 0;
}

function bare(cell: string): string {
  return cell.replaceAll(/\s?[\p{Sc}%]\s?/gu, "");
}
