// While the text that a column came from is at hand, its exact cells can be copied to an output, a run at a time.
import type { Column } from "../../batch/batch.js";
import { copyBytes } from "../../batch/buffers.js";
import { EXACT, QUOTED, type CsvScanner } from "./scanner.js";

/** Some rows of delimited text. A cell that is still `EXACT` once it has been read is just what its value would be written as. */
export interface ScannedRows {
  readonly scanner: CsvScanner;
  readonly width: number;
  /** For each column that has been read from them, its place in a row. It is emptied when the scanner moves on. */
  readonly columns: Map<Column, number>;
}

let latest: ScannedRows | undefined;

/** Notes where a column's values are. Only the last rows to be read on this thread are remembered. */
export function noteOrigin(rows: ScannedRows, column: Column, place: number): void {
  (latest = rows).columns.set(column, place);
}

/** For each column, the cells that it came from, if they are at hand and have this delimiter. */
export function verbatimCells(
  columns: readonly Column[],
  delimiter: number | undefined,
): Array<VerbatimCells | undefined> {
  const [rows, found] = [latest, [] as Array<VerbatimCells | undefined>];
  if (rows === undefined || rows.scanner.delimiter !== delimiter) return found;
  for (const column of columns.toReversed()) {
    const [place, next] = [rows.columns.get(column), found.at(-1)];
    found.push(
      place === undefined
        ? undefined
        : new VerbatimCells(rows, place, next?.place === place + 1 ? next.followers + 1 : 0),
    );
  }
  return found.toReversed();
}

/** One column's cells. */
export class VerbatimCells {
  /** How many cells of the next columns the last `copy` has taken too. */
  others = 0;

  private readonly scanner: CsvScanner;
  private readonly width: number;

  constructor(
    { scanner, width }: ScannedRows,
    readonly place: number,
    /** How many of the output's next columns are the text's next ones. */
    readonly followers: number,
  ) {
    this.scanner = scanner;
    this.width = width;
  }

  has(row: number): boolean {
    return (this.scanner.kinds[row * this.width + this.place] as number) >= EXACT;
  }

  /** Whether the first rows all have one, so that the column's values are not needed. */
  hasAll(rows: number): boolean {
    for (let row = 0; row < rows; row++) if (!this.has(row)) return false;
    return true;
  }

  /** No fewer bytes than all the cells of its rows have. */
  get room(): number {
    return this.scanner.next;
  }

  /** Writes a row's cell, and as many of the next as it can. Gives their end. */
  copy(row: number, out: DataView, at: number): number {
    const { view, starts, ends, kinds } = this.scanner;
    const first = row * this.width + this.place;
    let last = first;
    for (const most = first + this.followers; last < most && (kinds[last + 1] as number) >= EXACT;) last++;
    this.others = last - first;
    const start = (starts[first] as number) - ((kinds[first] as number) & QUOTED);
    return copyBytes(view, start, (ends[last] as number) + ((kinds[last] as number) & QUOTED), out, at);
  }
}
