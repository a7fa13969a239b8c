import { ColumnMatcher, type Placement } from "../../connect/columns.js";
import { attempt } from "../../connect/errors.js";
import { rowTooWide } from "../../connect/format.js";
import { MAX_COLUMNS } from "../../connect/limits.js";
import { gridRows, type Cells } from "../../connect/values/cells.js";
import type { Value } from "../../connect/values/source-value.js";
import { list, PlaypenError, ValueError } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { JsonCells } from "./cells.js";
import { FlatScanner, type Step } from "./flat.js";
import { parseRow, type JsonRow } from "./row.js";
import type { JsonText } from "./split.js";

const MOST_SHAPES = 256;
const MOST_POSITIONS = 1_000_000;

/** Matches each row's keys to the fields. Rows may differ in their keys, and one left out is missing. */
export class Shapes {
  private readonly matcher: ColumnMatcher;
  private readonly known = new Map<string, ReadonlyArray<Placement | undefined>>();
  private readonly scanner = new FlatScanner();
  private readonly positions = new Map<Step, Int32Array | undefined>();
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

  *blocks(texts: readonly JsonText[]): Generator<Cells> {
    const width = this.table.fields.length;
    for (let first = 0; first < texts.length; first += gridRows(width)) {
      const rows = texts.slice(first, first + gridRows(width));
      const cells = new JsonCells(rows, width);
      for (let row = 0; row < rows.length; row++)
        if (!cells.scan(row, this.scanner, this.positionsOf))
          cells.put(row, this.parse(rows[row] as JsonText));
      yield cells;
    }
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

  private parse(text: JsonText): readonly Value[] | ValueError {
    try {
      const row = parseRow(text, this.name);
      return this.place(row.keys, text.line).map((placement) => valueAt(row, placement));
    } catch (error) {
      if (error instanceof ValueError) return error;
      throw error;
    }
  }

  /** Nothing for keys that are doubled or in doubt, or that spread an array. */
  private readonly positionsOf = (last: Step, line: number): Int32Array | undefined => {
    const known = this.positions.get(last);
    if (known !== undefined || this.positions.has(last)) return known;
    const { keys } = last;
    const placements = new Set(keys).size === keys.length ? attempt(() => this.place(keys, line)) : undefined;
    const isPlain = placements?.every((placement) => placement?.spread === undefined);
    if (this.positions.size * this.table.fields.length > MOST_POSITIONS) this.positions.clear();
    return this.positions
      .set(
        last,
        placements && isPlain ? Int32Array.from(placements, (each) => each?.column ?? -1) : undefined,
      )
      .get(last);
  };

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
    if (match.doubts.length > 0) throw new ValueError(list(match.doubts));
    if (match.placements.length < keys.length && this.table.fields.some(({ isGuessed }) => isGuessed))
      throw new ValueError("the row has a key that the opening rows lack");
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
