import type { ColumnBuilder } from "../../batch/column-builder.js";
import { PLAIN_MARKS, type Marks } from "../../batch/types/type.js";
import type { Cells } from "../../connect/values/cells.js";
import { pushList } from "../../connect/values/plain.js";
import type { Value } from "../../connect/values/source-value.js";
import { readText, viewOf } from "../../core/bytes.js";
import { ValueError } from "../../core/errors.js";
import { NULL, STRING, TOKEN, type FlatScanner, type Step } from "./flat.js";
import { parseValue } from "./row.js";
import type { JsonText } from "./split.js";

/** The kind of each cell of a row that has been parsed. */
const PARSED = 4;

/** Some rows of JSON, with a column for each field. */
export class JsonCells implements Cells {
  readonly spellsNumbers = true;
  readonly size: number;
  readonly bytes: number;
  private readonly text: Buffer;
  private readonly view: DataView;
  // A column at a time.
  private readonly starts: Int32Array;
  private readonly ends: Int32Array;
  private readonly kinds: Uint8Array;
  private readonly parsed = new Map<number, readonly Value[] | ValueError>();

  constructor(
    private readonly rows: readonly JsonText[],
    private readonly width: number,
  ) {
    const [first, last] = [rows[0], rows.at(-1)] as [JsonText, JsonText];
    [this.size, this.bytes, this.text, this.view] = [
      rows.length,
      last.end - first.start,
      first.bytes,
      viewOf(first.bytes),
    ];
    this.starts = new Int32Array(rows.length * width);
    this.ends = new Int32Array(rows.length * width);
    this.kinds = new Uint8Array(rows.length * width);
  }

  /** Cuts a row up, if it is flat and `positionsOf` gives each field's position among its values, or -1. */
  scan(
    row: number,
    scanner: FlatScanner,
    positionsOf: (last: Step, line: number) => Int32Array | undefined,
  ): boolean {
    const { start, end, line, key } = this.rows[row] as JsonText;
    const last = key === undefined ? scanner.scan(this.text, this.view, start, end) : undefined;
    const positions = last && positionsOf(last, line);
    if (positions === undefined) return false;
    const { starts, ends, kinds, size } = this;
    for (let field = 0, at = row; field < positions.length; field++, at += size) {
      const position = positions[field] as number;
      if (position < 0) continue;
      starts[at] = scanner.starts[position] as number;
      ends[at] = scanner.ends[position] as number;
      kinds[at] = scanner.kinds[position] as number;
    }
    return true;
  }

  /** Takes what has come of parsing a row. */
  put(row: number, values: readonly Value[] | ValueError): void {
    this.parsed.set(row, values);
    for (let field = 0; field < this.width; field++) this.kinds[field * this.size + row] = PARSED;
  }

  place(row: number): number {
    return this.rows[row]?.line ?? 0;
  }

  value(row: number, column: number): Value {
    const at = column * this.size + row;
    const [kind, start, end] = [this.kinds[at], this.starts[at] as number, this.ends[at] as number];
    if (kind === NULL) return null;
    if (kind === PARSED) return (this.parsed.get(row) as readonly Value[])[column] ?? null;
    if (kind === STRING) return readText(this.text, start, end);
    return parseValue(
      kind === TOKEN ? readText(this.text, start, end) : readText(this.text, start - 1, end + 1),
    );
  }

  fill(column: number, builder: ColumnBuilder, other: (row: number) => void, marks: Marks): boolean {
    const { type } = builder;
    const { text, view, starts, ends, kinds, size } = this;
    const parse = type.width === 0 ? undefined : type.parse;
    // Whether text may stand for a boolean is the general reader's to say.
    const quickKinds = type.typeOf === "boolean" ? TOKEN : STRING;
    for (let row = 0, at = column * size; row < size; row++, at++) {
      const kind = kinds[at] as number;
      const start = starts[at] as number;
      const end = ends[at] as number;
      if (parse === undefined) {
        if (kind === NULL) builder.pushMissing();
        else if (kind === STRING && type.kind === "text") builder.pushBytes(view, start, end);
        else if (kind !== TOKEN || type.kind === "text" || !pushList(builder, text, start, end)) other(row);
      } else if (kind !== NULL) {
        if (
          kind <= quickKinds &&
          parse(text, start, end, builder.view, row, kind === TOKEN ? PLAIN_MARKS : marks)
        )
          builder.valid[row] = 1;
        else other(row);
      }
    }
    return true;
  }

  fault(row: number): ValueError | undefined {
    const values = this.parsed.size === 0 ? undefined : this.parsed.get(row);
    return values instanceof ValueError ? values : undefined;
  }

  raw(row: number): string {
    return this.text.toString("utf8", this.rows[row]?.start, this.rows[row]?.end);
  }
}
