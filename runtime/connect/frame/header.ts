import { PlaypenError, ValueError } from "../../core/errors.js";
import { fieldAt, type TableShape } from "../../core/table.js";
import type { FieldType } from "../../core/types.js";
import { looseName, type ColumnMatch, type ColumnMatcher, type Placement } from "../columns.js";
import { Looks, type GridRow, type Kind } from "./looks.js";

/** How many of a file's opening rows may be its header. */
export const HEADER_ROWS = 100;

/** Names the place of a line or a sheet's row. */
export type PlaceOf = (line: number) => string;

const DECLARED_KINDS: Readonly<Partial<Record<FieldType, Kind>>> = {
  num: "number",
  int: "number",
  decimal: "number",
  date: "date",
};

/** Looks among a file's opening rows for the first that holds all of a table's fields. */
export class HeaderSearch {
  private nearest: { headers: readonly string[]; match: ColumnMatch; place: string } | undefined;

  constructor(private readonly matcher: ColumnMatcher) {}

  /** Gives each field's column if this row is the header. */
  offer(headers: readonly string[], place: string): readonly Placement[] | undefined {
    const match = this.matcher.match(headers);
    const { nearest } = this;
    const gain = match.placements.length - (nearest?.match.placements.length ?? -1);
    if (gain > 0 || (gain === 0 && place === nearest?.place && headers.length > nearest.headers.length)) {
      this.nearest = { headers, match, place };
    }
    if (match.missing.length > 0) return undefined;
    if (match.doubts.length > 0) throw this.failure(place);
    return match.placements;
  }

  /** Explains, by the row that came nearest, why none was the header. */
  failure(name: string): PlaypenError {
    if (this.nearest === undefined) return new PlaypenError(`${name}: it is empty; expected a header`);
    const { headers, match, place } = this.nearest;
    return new PlaypenError(`${place}: ${this.matcher.problem(headers, match)}`);
  }
}

/** A header that has been found, and the rows around it. */
export interface Heading {
  readonly above: readonly GridRow[];
  readonly header: GridRow;
  /** The rows that `units=` leaves out, and some that follow. */
  readonly units: readonly GridRow[];
  readonly below: readonly GridRow[];
  readonly placements: readonly Placement[];
}

/** Throws if a row that is to be passed over, as a title or as units, reads as data. */
export function checkTitles(
  { above, header, units, below, placements }: Heading,
  table: TableShape,
  placeOf: PlaceOf,
): void {
  if (above.length + units.length === 0) return;
  const width = Math.max(header.cells.findLastIndex(Boolean), ...placements.map(({ column }) => column)) + 1;
  // The rows show more than the types do, such as a date that is written as a number.
  const declared = (below.length > 0 ? [] : placements).map(
    ({ column }, index) => [column, DECLARED_KINDS[fieldAt(table, index).type] ?? "text"] as const,
  );
  const looks = new Looks(below, width, new Map(declared));
  const unit = units.find((row) => looks.readsAsData(row) && looks.compare(row).like.length > 0);
  if (unit !== undefined)
    throw new PlaypenError(
      `${placeOf(unit.line)}: units=${units.length} would leave out this row, which reads as data`,
    );
  const data = above.find(
    (row) => looks.readsAsData(row) && (looks.compare(row).like.length > 0 || !header.isSetApart),
  );
  if (data === undefined) return;
  throw new PlaypenError(
    `${placeOf(data.line)}: this row reads as data, but it stands above the header. Move it below, or if it is a title, add skip=${header.line - 1}`,
  );
}

/** Knows the header when it comes again, as in files that were joined end to end. */
export class RepeatedHeader {
  private readonly names: readonly string[];
  private readonly known: ReadonlySet<string>;
  private readonly spellings: ReadonlySet<string>;

  constructor(headers: readonly string[]) {
    this.names = headers.map(looseName).filter(Boolean);
    this.spellings = new Set(headers.map((header) => header.trim().toLowerCase()));
    // A single value may well equal its header.
    this.known = new Set(this.names.length > 1 ? this.names : []);
  }

  /** A quick test of one cell, which most rows fail. */
  isName(cell: string): boolean {
    return this.spellings.has(cell.trim().toLowerCase());
  }

  /** The error for a row, if it is the header. After one in another order, no row can be trusted. */
  problem(cells: readonly string[], place: string): PlaypenError | undefined {
    const names = cells.map((cell) => looseName(cell.replace(/^\ufeff"?(.*?)"?$/s, "$1"))).filter(Boolean);
    const { known } = this;
    if (known.size === 0 || new Set(names).size !== known.size || !names.every((name) => known.has(name)))
      return undefined;
    return names.join() === this.names.join()
      ? new ValueError("this row repeats the header, as when files are joined; remove it")
      : new PlaypenError(
          `${place}: this row repeats the header in another order, as when files are joined; split the file`,
        );
  }
}
