// The frame of a table is where its header and its rows begin and end. CSV and Excel find it by the same rules, from
// the looks of the cells, so that a run, an inference and a load agree about a file.

/** A row that has at least one value, as trimmed texts. */
export interface GridRow {
  /** Its line, or its number in a sheet. */
  readonly line: number;
  readonly cells: readonly string[];
  /** Whether an empty row stands just above it. */
  readonly isSetApart: boolean;
}

/** What a cell looks like. `none` is for one that is empty, or holds a mark such as `n.a.`. */
export type Kind = "none" | "number" | "percent" | "money" | "date" | "bool" | "text";

const NO_VALUE = /^(?:[-–—.:*?x]{0,3}|n[./]?[ad]\.?|n\.\s?[ad]\.|nan|null|none|#[\w/]+[!?]?)$/i;
const MONTH =
  "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const DATE = new RegExp(
  String.raw`^\d{1,4}([-/.])\d\d?\1\d{1,4}(?!\d)|^\d{4}(?:-\d\d|[- ]?[QMH]\d\d?)$|^\d\d?:\d\d|^(?:\d{1,4}\W*)?${MONTH}\W*\d[\d\W]*(?:[AP]M)?$`,
  "i",
);
const AMOUNT =
  /^[-+−(]?\s?(\p{Sc}|[A-Z]{3} )?\s?[-+]?(?:\d[\d.,'’\s]*|[.,]\d+)(?:[eE][-+]?\d+)?(%|\p{Sc}|[A-Z]{3})?(?:CR|DR)?[-)]?$/u;
const LONGEST_VALUE = 60;

/** What a cell's text looks like. */
export function kindOf(text: string): Kind {
  if (text.length > LONGEST_VALUE) return "text";
  if (/^-?\d+(?:\.\d+)?$/.test(text)) return "number";
  if (NO_VALUE.test(text)) return "none";
  if (DATE.test(text)) return "date";
  if (/^(?:true|false)$/i.test(text)) return "bool";
  const [amount, before, after] = AMOUNT.exec(text) ?? [];
  return amount === undefined ? "text" : after === "%" ? "percent" : (before ?? after) ? "money" : "number";
}

/** How many of a row's cells have a value. */
export function filledIn({ cells }: GridRow): number {
  return cells.filter((cell) => cell !== "").length;
}

/** What some rows have in common. */
export class Looks {
  /** For each column, the kind of most of its values, or else `text`. */
  readonly kinds: readonly Kind[];
  /** The columns that every row fills. */
  readonly filled: readonly number[];
  /** The columns whose kind is neither `text` nor `none`. */
  readonly typed: readonly number[];

  /** `declared` has the kinds that a table's fields settle, by column. */
  constructor(
    readonly rows: readonly GridRow[],
    readonly width: number,
    declared: ReadonlyMap<number, Kind> = new Map(),
  ) {
    const columns = Array.from({ length: width }, (_, column) => column);
    this.kinds = columns.map((column) => declared.get(column) ?? usualKind(this.values(column)));
    this.filled = columns.filter((column) => rows.every(({ cells }) => cells[column]));
    this.typed = columns.filter((column) => this.kinds[column] !== "text" && this.kinds[column] !== "none");
  }

  /** The values of a column. */
  values(column: number): string[] {
    return this.rows.flatMap(({ cells }) => cells[column] || []);
  }

  /** The typed columns in which a row has a value of the same kind, and those in which it has another. */
  compare({ cells }: GridRow): { like: number[]; unlike: number[] } {
    const [like, unlike]: [number[], number[]] = [[], []];
    for (const column of this.typed) {
      const kind = kindOf(cells[column] ?? "");
      if (kind !== "none") (kind === this.kinds[column] ? like : unlike).push(column);
    }
    return { like, unlike };
  }

  /** Whether a row would pass for one of them. */
  readsAsData(row: GridRow): boolean {
    const { cells } = row;
    const filled = filledIn(row);
    return (
      cells.length >= this.width &&
      cells.slice(this.width).every((cell) => cell === "") &&
      filled > Math.min(1, this.kinds.filter((kind) => kind !== "none").length - 1) &&
      filled > this.filled.length / 2 &&
      !cells.find(Boolean)?.endsWith(":") &&
      this.compare(row).unlike.length === 0
    );
  }

  /** Whether a row would pass for one of them but for a slip: a few bad values, a currency, or a delimiter too many. */
  readsAsBadData({ cells }: GridRow): boolean {
    const family = (kind = ""): string => kind.replace(/money|percent/, "number");
    const isLike = (column: number): boolean =>
      [column, column + cells.length - this.width].some(
        (at) => family(kindOf(cells[at] ?? "")) === family(this.kinds[column]),
      );
    return (
      this.filled.every((column) => cells[column]) && this.typed.filter(isLike).length > this.typed.length / 2
    );
  }
}

function usualKind(values: readonly string[]): Kind {
  const kinds = values.map(kindOf).filter((kind) => kind !== "none");
  const isUsual = (kind: Kind): boolean => kinds.filter((each) => each === kind).length > kinds.length / 2;
  return kinds.length === 0 ? "none" : ([...new Set(kinds)].find(isUsual) ?? "text");
}
