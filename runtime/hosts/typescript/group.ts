import { show } from "../../core/errors.js";
import { MisuseError } from "../../engine/failure.js";
import type { Current } from "../../engine/stages/poster.js";

/** The group that `group` has been called with. It finds the row that a post is to copy. */
export class CurrentGroup {
  /** The node's own array, which it may change. */
  readonly given: object[];

  private readonly rows: object[] = [];
  private readonly originals: readonly object[];
  private indexes: Map<unknown, number> | undefined;
  private last = 0;

  constructor(
    rowAt: (row: number) => object,
    readonly start: number,
    end: number,
    mayChange: boolean,
  ) {
    const { rows } = this;
    for (let at = start; at < end; at++) rows.push(rowAt(at));
    this.originals = mayChange ? rows.map((row) => ({ ...row })) : rows;
    this.given = mayChange ? [...rows] : rows;
  }

  /** Makes `current` the row that is to be copied. With none, that is the first as it came. Says no to any other object, such as a copy. */
  choose(row: unknown, current: Current): boolean {
    if (row !== undefined && (typeof row !== "object" || row === null))
      throw new MisuseError(`the second argument of post must be a row, got ${show(row)}`);
    const at = row === undefined ? undefined : this.indexOf(row);
    current.index = this.start + (at ?? 0);
    current.original = this.originals[at ?? 0] as object;
    current.row = at === undefined ? current.original : (row as object);
    return row === undefined || at !== undefined;
  }

  private indexOf(row: object): number | undefined {
    const { rows, last } = this;
    if (rows[last] === row) return last;
    if (rows[last + 1] === row) return ++this.last;
    this.indexes ??= new Map(rows.map((each, at) => [each, at]));
    const found = this.indexes.get(row);
    this.last = found ?? 0;
    return found;
  }
}
