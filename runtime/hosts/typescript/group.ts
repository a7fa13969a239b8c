import { show } from "../../core/errors.js";
import { MisuseError } from "../../engine/failure.js";
import type { Current } from "../../engine/stages/poster.js";

/** The group that `group` has been called with. It finds the row that a post is to copy. */
export class CurrentGroup {
  /** The node's own array, which it may change. */
  readonly given: object[];

  private readonly rows: object[] = [];
  private readonly originals: object[] = [];
  private indexes: Map<unknown, number> | undefined;
  private last = 0;

  constructor(
    rowAt: (row: number) => object,
    readonly start: number,
    end: number,
  ) {
    for (let at = start; at < end; at++) {
      const row = rowAt(at);
      this.rows.push(row);
      this.originals.push({ ...row });
    }
    this.given = [...this.rows];
  }

  /** Makes `current` the row that is to be copied. With none, that is the first as it came. */
  choose(row: unknown, current: Current): void {
    if (row !== undefined && (typeof row !== "object" || row === null))
      throw new MisuseError(`the second argument of post must be a row, got ${show(row)}`);
    const at = row === undefined ? 0 : this.indexOf(row);
    current.index = this.start + at;
    current.original = this.originals[at] as object;
    current.row = row ?? current.original;
  }

  /** Any other object, such as a copy, counts as the first row with every field changed that differs. */
  private indexOf(row: object): number {
    const { rows, last } = this;
    if (rows[last] === row) return last;
    if (rows[last + 1] === row) return ++this.last;
    this.indexes ??= new Map(rows.map((each, at) => [each, at]));
    const found = this.indexes.get(row);
    const lacking =
      found === undefined && Object.keys(this.originals[0] ?? {}).find((name) => !(name in row));
    if (lacking)
      throw new MisuseError(
        `the second argument of post must be a row of the input, but it lacks ${lacking}`,
      );
    return (this.last = found ?? 0);
  }
}
