import { EXACT_DIGITS, typeName, type Decimal, type Typed } from "../../../runtime/entries/basics.js";
import type { Run } from "../../../runtime/entries/data.js";
import { plainly, type Session } from "../../../runtime/entries/duckdb.js";
import type { Alignment, Shared } from "./align.js";
import { isNumeric } from "./common-types.js";
import { withJoined, type Oversight } from "./load.js";
import { aggregate, allRows, blocksOf, NUM, TEXT, type Block, type Cell, type Selected } from "./results.js";
import { isChangedSql } from "./sql.js";
import { totalsOf } from "./totals.js";

const EXAMPLES = 5;

/** One value of one row that differs. Only a number that both sides have has a `change`. */
export interface Difference {
  readonly kind: "added" | "removed" | "changed";
  readonly key: readonly Cell[];
  readonly column: string | null;
  readonly old: Cell;
  readonly new: Cell;
  readonly change: Cell;
}

/** What differs in one column. Its totals are over all rows, whatever the tolerance. */
export interface ColumnResult {
  readonly name: string;
  readonly type: string;
  readonly changes: number;
  readonly total?: { readonly old: string; readonly new: string; readonly change: string };
  /** Its largest changes, or for a column that is no number, the first. */
  readonly movers: ReadonlyArray<Omit<Difference, "kind" | "column">>;
}

/** What differs between two sides. */
export interface Comparison {
  readonly names: readonly string[];
  readonly key: readonly string[];
  readonly isSame: boolean;
  readonly rows: Readonly<Record<"old" | "new" | "added" | "removed" | "changed", number>>;
  /** The first few such rows, by their key, or whole if there is none. */
  readonly examples: Readonly<Record<"added" | "removed", ReadonlyArray<readonly Cell[]>>>;
  readonly columns: readonly ColumnResult[];
  readonly removedColumns: readonly string[];
  readonly addedColumns: readonly string[];
  readonly notes: readonly string[];
}

/** How to compare. */
export interface CompareSettings extends Oversight {
  readonly tolerance: Decimal;
  /** Takes every difference, in the order of the key. */
  readonly take?: ((some: Iterable<Difference>) => Promise<void>) | undefined;
}

/** Compares two sides in DuckDB, which spills to disk past `system.memory`. */
export async function compare(
  run: Run,
  alignment: Alignment,
  settings: CompareSettings,
): Promise<Comparison> {
  return withJoined(run, alignment, settings, async (session) => {
    const queries = new Queries(session, alignment, settings.tolerance);
    if (settings.take) for await (const some of queries.differences()) await settings.take(some);
    return queries.summary();
  }).catch((error: unknown) => Promise.reject(plainly(error, "the comparison", run.job.memory)));
}

class Queries {
  /** The columns of `d` that name a row. */
  private readonly keys: readonly Selected[];
  private readonly order: string;

  constructor(
    private readonly session: Session,
    private readonly alignment: Alignment,
    private readonly tolerance: Decimal,
  ) {
    this.keys =
      alignment.key.length === 0
        ? [["k0", { type: "int" }]]
        : alignment.key.map((column, at) => [`k${at}`, column]);
    this.order = this.keys.map(([sql]) => sql).join(", ");
  }

  async summary(): Promise<Comparison> {
    const { sides, key, values, only } = this.alignment;
    const tests = values.map((column, at) => isChangedSql(column, at, this.tolerance));
    const counted = ["not in_a", "not in_b", tests.join(" or ") || "false", ...tests].map(
      (test) => `count(*) filter (where ${test})`,
    );
    const counts = await aggregate(
      this.session,
      ["(select count(*) from a)", "(select count(*) from b)", ...counted].map((sql) => [
        sql,
        { type: "int" },
      ]),
      "d",
    );
    const [old = 0, now = 0, added = 0, removed = 0, changed = 0, ...changes] = counts.map(Number);
    const [totals, columns] = [await this.totals(), [] as ColumnResult[]];
    for (const [at, column] of values.entries()) {
      const total = totals.get(column);
      columns.push({ ...(await this.column(column, at, changes[at] ?? 0)), ...(total && { total }) });
    }
    const examples = (side: string, test: string): Promise<Cell[][]> =>
      this.all(
        key.length > 0 ? this.keys : values.map((column, at) => [side + at, column]),
        `from d where ${test} order by ${this.order} limit ${EXAMPLES}`,
      );
    return {
      names: sides.map(({ name }) => name),
      key: key.map(({ name }) => name),
      isSame: added + removed + changed + only[0].length + only[1].length === 0,
      rows: { old, new: now, added, removed, changed },
      examples: { added: await examples("new", "not in_a"), removed: await examples("old", "not in_b") },
      columns,
      removedColumns: only[0],
      addedColumns: only[1],
      notes: await this.notes(columns),
    };
  }

  private async notes(results: readonly ColumnResult[]): Promise<string[]> {
    const { key, values, ignored } = this.alignment;
    const notes = [...ignored.map((name) => `${name} is ignored`), ...key.flatMap(({ note }) => note ?? [])];
    for (const column of values) {
      const isExempt = !isNumeric(column) && !this.tolerance.equals("0");
      if (column.note !== undefined)
        notes.push(isExempt ? `${column.note}. The tolerance does not apply to it` : column.note);
    }
    const spoilt = [...results.entries()].filter(
      ([, { total }]) => total?.old === "NaN" || total?.new === "NaN",
    );
    const finite = spoilt.map(([at]): Selected => [
      `if(isfinite(c${key.length + at}), c${key.length + at}, 0)`,
      NUM,
    ]);
    const [old, now] = [await totalsOf(this.session, finite, "a"), await totalsOf(this.session, finite, "b")];
    for (const [at, [, { name }]] of spoilt.entries())
      notes.push(`the finite values of ${name} add up to ${old[at]} before, and ${now[at]} after`);
    return notes;
  }

  async *differences(): AsyncGenerator<Iterable<Difference>> {
    const [{ values }, { keys }] = [this.alignment, this];
    const tests = values.map((column, at) => isChangedSql(column, at, this.tolerance));
    const columns = values.flatMap((column, at) => [
      [tests[at], { type: "bool" }] as Selected,
      ...this.moved(column, at),
    ]);
    const kinds = "case when not in_a then 'added' when not in_b then 'removed' else 'changed' end";
    const rest = `from d where ${["not in_a", "not in_b", ...tests].join(" or ")} order by ${this.order}`;
    for await (const block of blocksOf(this.session, [[kinds, TEXT], ...keys, ...columns], rest))
      yield this.differencesIn(block);
  }

  private *differencesIn({ length, cell }: Block): Generator<Difference> {
    const [{ values }, { keys }] = [this.alignment, this];
    for (let row = 0; row < length; row++) {
      const kind = cell(row, 0) as Difference["kind"];
      const key = keys.map((_, at) => cell(row, 1 + at));
      if (values.length === 0) yield { kind, key, column: null, old: null, new: null, change: null };
      let at = keys.length + 1;
      for (const { name } of values) {
        if (kind !== "changed" || cell(row, at) === "true")
          yield {
            kind,
            key,
            column: name,
            old: cell(row, at + 1),
            new: cell(row, at + 2),
            change: cell(row, at + 3),
          };
        at += 4;
      }
    }
  }

  private async column(column: Shared, at: number, changes: number): Promise<ColumnResult> {
    const rows = changes === 0 ? [] : await this.movers(column, at);
    const movers = rows.map(([old = null, now = null, change = null, ...key]) => ({
      key,
      old,
      new: now,
      change,
    }));
    return { name: column.name, type: typeName(column), changes, movers };
  }

  private async totals(): Promise<Map<Shared, NonNullable<ColumnResult["total"]>>> {
    const { key, values } = this.alignment;
    const numbers = [...values.entries()].filter(([, column]) => isNumeric(column));
    const sums = (table: string, sql: (at: number) => string): Promise<string[]> =>
      totalsOf(
        this.session,
        numbers.map(([at, column]) => [sql(at), column]),
        table,
      );
    const own = (at: number): string => `c${key.length + at}`;
    const [old, now, change] = [
      await sums("a", own),
      await sums("b", own),
      await sums("d", (at) => `change${at}`),
    ];
    return new Map(
      numbers.map(([, column], at) => [
        column,
        { old: old[at] ?? "", new: now[at] ?? "", change: change[at] ?? "" },
      ]),
    );
  }

  /** A change to or from NaN has no size. One such comes first, and more only where they crowd out no other. */
  private async movers(column: Shared, at: number): Promise<Cell[][]> {
    const order = `order by ${isNumeric(column) ? `abs(change${at}) desc, ` : ""}${this.order}`;
    const needed = [this.order, `old${at}, new${at}`, ...(isNumeric(column) ? [`change${at}`] : [])].join(
      ", ",
    );
    const first = (test: string): Promise<Cell[][]> =>
      this.all(
        [...this.moved(column, at), ...this.keys],
        `from (select ${needed} from d where ${test} and ${isChangedSql(column, at, this.tolerance)} ${order} limit ${EXAMPLES}) ${order}`,
      );
    if (column.type !== "num") return first("true");
    const [sizeless, others] = [await first(`isnan(change${at})`), await first(`not isnan(change${at})`)];
    return [...sizeless.slice(0, Math.max(1, EXAMPLES - others.length)), ...others].slice(0, EXAMPLES);
  }

  /** A column's old value, its new one, and the change between two numbers. */
  private moved(column: Typed, at: number): Selected[] {
    const change = `case when old${at} is not null and new${at} is not null then change${at} end`;
    // DuckDB's rounding to many places leaves noise.
    const tidy = `if(abs(${change}) < 1, printf('%.${EXACT_DIGITS}g', ${change})::double, ${change})`;
    return [
      [`old${at}`, column],
      [`new${at}`, column],
      column.type === "num"
        ? [tidy, NUM]
        : [isNumeric(column) ? `(${change})::varchar` : "null::varchar", TEXT],
    ];
  }

  private all(columns: readonly Selected[], rest: string): Promise<Cell[][]> {
    return allRows(this.session, columns, rest);
  }
}
