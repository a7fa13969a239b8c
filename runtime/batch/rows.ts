// Row objects, which exist only where a user's code sees them.
import { readText, viewOf } from "../core/bytes.js";
import type { TableShape } from "../core/table.js";
import { type Typed } from "../core/types.js";
import { BATCH_BYTES, BATCH_ROWS, type Batch, type Column } from "./batch.js";
import { ColumnBuilder } from "./column-builder.js";
import { compile } from "./compile.js";
import { numText } from "./types/num.js";
import { valueTypeOf } from "./types/value-type.js";

/** Gives the JavaScript value of each row of a column. */
export function valuesOf(field: Typed, { valid, data, offsets }: Column): (row: number) => unknown {
  const [own, view] = [valueTypeOf(field), viewOf(data)];
  if (own.width !== 0) {
    const { load } = own;
    return (row) => (valid[row] === 0 ? null : load(view, row));
  }
  if (own.kind === "text")
    return (row) =>
      valid[row] === 0 ? null : readText(data, offsets[row] as number, offsets[row + 1] as number);
  return (row) => {
    if (valid[row] === 0) return null;
    const elements: number[] = [];
    for (let at = offsets[row] as number; at < (offsets[row + 1] as number); at += 8)
      elements.push(view.getFloat64(at, true));
    return elements;
  };
}

/** For a batch, gives the function that makes a new object of one of its rows. */
export type RowReader<Row = object> = (batch: Batch) => (row: number) => Row;

/** The reader of a table's rows, which hold all its fields or only the `wanted` ones. */
export function rowReader<Row = object>({ fields }: TableShape, wanted?: readonly string[]): RowReader<Row> {
  const held = [...fields.entries()].filter(([, { name }]) => wanted?.includes(name) ?? true);
  const members = held.map(([, { name }], at) => `${JSON.stringify(name)}: values[${at}](row)`);
  const bind = compile<(values: unknown[]) => (row: number) => Row>(
    ["values"],
    `return (row) => ({ ${members.join(", ")} });`,
  );
  return ({ columns }) => bind(held.map(([at, field]) => valuesOf(field, columns[at] as Column)));
}

/** All the rows of a batch. */
export function rowsOf<Row>(reader: RowReader<Row>, batch: Batch): Row[] {
  const [rowAt, rows] = [reader(batch), [] as Row[]];
  for (let row = 0; row < batch.length; row++) rows.push(rowAt(row));
  return rows;
}

/** Gathers row objects, whose values are known to fit, into a batch. */
export class BatchBuilder {
  length = 0;

  private columns: ColumnBuilder[] = [];
  private readonly add: (columns: ColumnBuilder[], row: object) => void;

  constructor(private readonly table: TableShape) {
    const pushes = table.fields.map(({ name }, at) => `columns[${at}].push(row[${JSON.stringify(name)}]);`);
    this.add = compile(["columns", "row"], pushes.join("\n"));
  }

  get isFull(): boolean {
    return this.length >= BATCH_ROWS || this.columns.reduce((sum, { size }) => sum + size, 0) >= BATCH_BYTES;
  }

  push(row: object): void {
    if (this.length++ === 0)
      this.columns = this.table.fields.map((field) => new ColumnBuilder(valueTypeOf(field), 64));
    this.add(this.columns, row);
  }

  /** Hands over the rows so far, of which there must be one, and starts afresh. */
  take(): Batch {
    const batch = {
      length: this.length,
      columns: this.columns.map((column) => column.finish()),
      places: undefined,
    };
    this.length = 0;
    return batch;
  }
}

/** One of those values as text, or nothing if it is missing. */
export function textOf({ type }: Typed, value: unknown): string | null {
  if (value === null) return null;
  if (type === "array") return `[${(value as number[]).map(numText).join(",")}]`;
  return type === "num" ? numText(value as number) : (value as string).toString();
}
