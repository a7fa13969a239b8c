import type { z } from "zod";
import { count, PlaypenError, quote, ValueError } from "../errors.js";
import { fieldAt, type Table, type TableShape } from "../table.js";
import { CellError, FormError } from "./cells.js";

/** Rows on their way out of a source, with the line or row number of each. */
export interface SourceRows<Row> {
  readonly rows: Row[];
  readonly places: number[];
}

/** What a reader does with input that gives no row. */
export interface ReadReport {
  /** Counts a row with no value in it. */
  skip(): void;
  /** Counts the rows with values that stand above the header. */
  preamble(rows: number): void;
  /** Sets a bad row aside, or throws `error` if it is to stop the run. */
  reject(error: ValueError, place: number, raw: () => unknown): void;
}

/** A report for readers outside a run: the first bad row throws. */
export const STRICT_REPORT: ReadReport = {
  skip(): void {},
  preamble(): void {},
  reject(error: ValueError): void {
    throw error;
  },
};

/** The bytes of a file, wherever it is stored. */
export interface ByteSource {
  /** The name to show in messages. */
  readonly name: string;
  chunks(): AsyncIterable<Buffer>;
}

/** Takes rows and stores them in a local file. */
export interface RowWriter<Row> {
  write(rows: readonly Row[]): Promise<void> | void;
  /** Completes the file. */
  close(): Promise<void>;
}

/** Where a writer's bytes go. */
export interface ByteTarget {
  /** Takes bytes that the caller may reuse once this has resolved. */
  write(bytes: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

/** A way to turn bytes into rows. */
export interface FormatReader<Schema extends z.ZodObject = z.ZodObject> {
  readonly options: Schema;
  /** Names the place of a row, for messages. */
  place(name: string, place: number): string;
  read<Row extends object>(
    source: ByteSource,
    table: Table<Row>,
    options: z.output<Schema>,
    report: ReadReport,
  ): AsyncIterable<SourceRows<Row>>;
}

/** A way to turn rows into bytes. */
export interface FormatWriter<Schema extends z.ZodObject = z.ZodObject> {
  readonly options: Schema;
  open<Row extends object>(target: ByteTarget, table: Table<Row>, options: z.output<Schema>): RowWriter<Row>;
}

/**
 * Deals with an error from reading one row: a bad value comes back, with its place, for the caller
 * to reject; anything worse is thrown.
 */
export function badRow(error: unknown, table: TableShape, place: (index?: number) => string): ValueError {
  if (error instanceof CellError || error instanceof FormError) {
    const { name, column } = fieldAt(table, error.index);
    const field = column === undefined ? quote(name) : `${quote(column)} (field ${name})`;
    const joint = /^(is|has) /.test(error.message) ? " " : ": ";
    const message = `${place(error.index)}: column ${field}${joint}${error.message}`;
    if (error instanceof FormError) throw new PlaypenError(message);
    return new ValueError(message);
  }
  if (error instanceof ValueError) return new ValueError(`${place()}: ${error.message}`);
  throw error;
}

/** The error for a row with too many or too few cells. */
export function wrongLength(line: number, found: number, expected: number): ValueError {
  return new ValueError(`line ${line} has ${count(found, "cell")}, expected ${expected}`);
}
