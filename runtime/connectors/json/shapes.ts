import { ColumnMatcher, type Placement } from "../../connect/columns.js";
import { rowTooWide } from "../../connect/format.js";
import { MAX_COLUMNS } from "../../connect/limits.js";
import type { Cells } from "../../connect/values/cells.js";
import type { Value } from "../../connect/values/source-value.js";
import { PlaypenError, ValueError } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { parseRow, type JsonRow } from "./row.js";
import type { JsonText } from "./split.js";

const MOST_SHAPES = 256;

/** Matches each row's keys to the fields. Rows may differ in their keys, and one left out is missing. */
export class Shapes {
  private readonly matcher: ColumnMatcher;
  private readonly known = new Map<string, ReadonlyArray<Placement | undefined>>();
  private readonly allKeys = new Set<string>();
  private readonly unseen: Set<string>;
  private last: { keys: readonly string[]; placements: ReadonlyArray<Placement | undefined> } | undefined;

  constructor(
    private readonly name: string,
    private readonly table: TableShape,
    mapped: ReadonlyMap<string, string> | undefined,
  ) {
    this.matcher = new ColumnMatcher(table, mapped);
    this.unseen = new Set(table.fields.map((field) => field.name));
  }

  /** Whether each field has been in some row. */
  get hasSeenAll(): boolean {
    return this.unseen.size === 0;
  }

  block(texts: readonly JsonText[]): Cells {
    const faults = new Map<number, ValueError>();
    const rows = texts.map((text, at): readonly Value[] => {
      try {
        const row = parseRow(text);
        return this.place(row.keys, text.line).map((placement) => valueAt(row, placement));
      } catch (error) {
        if (!(error instanceof ValueError)) throw error;
        faults.set(at, error);
        return [];
      }
    });
    return {
      size: rows.length,
      bytes: texts.reduce((sum, { text }) => sum + text.length, 0),
      place: (row) => texts[row]?.line ?? 0,
      value: (row, column) => rows[row]?.[column] ?? null,
      fault: (row) => faults.get(row),
      raw: (row) => texts[row]?.text ?? "",
    };
  }

  /** A field that no row has is a missing column, and most likely a slip in its name. */
  checkAllSeen(hint: string): void {
    if (this.last === undefined || this.unseen.size === 0) return;
    const keys = [...this.allKeys];
    const missing = this.table.fields.filter(({ name }) => this.unseen.has(name));
    throw new PlaypenError(
      `${this.name}: ${this.matcher.problem(keys, { ...this.matcher.match(keys), missing })}${hint}`,
    );
  }

  private place(keys: readonly string[], line: number): ReadonlyArray<Placement | undefined> {
    const { last, known } = this;
    if (last?.keys.length === keys.length && keys.every((key, at) => key === last.keys[at]))
      return last.placements;
    if (keys.length > MAX_COLUMNS) throw rowTooWide(`${this.name}:${line}`);
    const signature = JSON.stringify(keys);
    if (known.size >= MOST_SHAPES) known.clear();
    const placements = known.get(signature) ?? this.match(keys);
    known.set(signature, placements);
    this.last = { keys, placements };
    return placements;
  }

  private match(keys: readonly string[]): Array<Placement | undefined> {
    const match = this.matcher.match(keys);
    if (match.doubts.length > 0) throw new ValueError(this.matcher.problem(keys, { ...match, missing: [] }));
    for (const key of keys) if (this.allKeys.size < MAX_COLUMNS) this.allKeys.add(key);
    const missing = new Set(match.missing);
    let found = 0;
    return this.table.fields.map((field) => {
      if (missing.has(field)) return undefined;
      this.unseen.delete(field.name);
      return match.placements[found++];
    });
  }
}

function valueAt({ values }: JsonRow, placement: Placement | undefined): Value {
  if (placement?.spread === undefined) return values[placement?.column ?? -1] ?? null;
  const elements = placement.spread.map((column) => values[column] ?? null);
  return elements.every((element) => element === null) ? null : elements;
}
