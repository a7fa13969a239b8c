import type { z } from "zod";
import { fieldAt, type FieldType, type Table, type TableShape } from "../core/table.js";
import { count, grouped, PlaypenError, quote, ValueError } from "./errors.js";
import { MAX_COLUMNS, MAX_ROW_BYTES } from "./limits.js";
import { CellError, FormError } from "./values/cells.js";

/** Rows on their way out of a source, with the line or row number of each. */
export interface SourceRows<Row> {
  readonly rows: Row[];
  readonly places: number[];
}

/** What a reader does with input that gives no row. */
export interface ReadReport {
  /** Counts a row with no value in it. */
  skip(): void;
  /** Counts the rows with values that stand outside the table. */
  passOver(where: "aboveHeader" | "inFooter", rows: number): void;
  /** Hears where in a document the rows were found. */
  foundAt?(path: string): void;
  /** Sets a bad row aside, or throws `error` if it is to stop the run. */
  reject(error: ValueError, place: number, raw: () => unknown): void;
}

/** A report for readers outside a run: the first bad row throws. */
export const STRICT_REPORT: ReadReport = {
  skip(): void {},
  passOver(): void {},
  reject(error: ValueError): void {
    throw error;
  },
};

/** The bytes of a file, wherever it is stored. */
export interface ByteSource {
  /** The name to show in messages. */
  readonly name: string;
  /** Where the same bytes are on local disk, if they are. */
  readonly path?: string | undefined;
  readonly size?: number | undefined;
  /** Text that differs for any other contents, where the store has such a thing. */
  readonly version?: string | undefined;
  /** Throws if the bytes have changed since they were found, in a store that cannot hold them to one version. */
  confirm?(): void;
  /** Hears what share of the bytes that a reader has got, by `path` or by `chunks`, it has turned into rows. */
  readonly onUsed?: ((share: number) => void) | undefined;
  /** Reads from the start. It may be called again, also while an earlier pass is open. */
  chunks(preferredSize?: number): AsyncIterable<Buffer>;
}

/** What a run lends to a format or a store that needs temporaries. */
export interface Workspace {
  /** A path in the run's scratch folder that nothing has yet. */
  newPath(purpose: string): string;
  /** Has something done when the run ends, however it ends. Throws if it has failed already. */
  onEnd(cleanUp: () => void | Promise<void>): void;
}

/** Takes rows and stores them in a local file. */
export interface RowWriter<Row> {
  write(rows: readonly Row[]): Promise<void> | void;
  /** For CSV: the way to add rows that another thread has formatted. */
  readonly raw?: { readonly delimiter: string; write(bytes: Uint8Array): Promise<void> };
  /** Completes the file. */
  close(): Promise<void>;
}

/** Where a writer's bytes go. */
export interface ByteTarget {
  /** Takes bytes that the caller may reuse once this has resolved. */
  write(bytes: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

/** A column of a source that has no table yet. */
export interface SourceColumn {
  readonly header: string;
  /** Its type, where the source declares one. */
  readonly type?: FieldType | undefined;
  /** The type to fall back on if a value does not fit that. */
  readonly otherwise?: FieldType | undefined;
  /** Whether all its values come as text, so that `12` may be a number. */
  readonly isUntyped?: boolean;
  readonly label?: string;
}

/** A way to turn bytes into rows. */
export interface FormatReader<Schema extends z.ZodObject = z.ZodObject> {
  readonly options: Schema;
  /** Names the place of a row, for messages. */
  place(name: string, place: number): string;
  /** Lists the columns, with no table to look for. */
  columns(source: ByteSource, options: z.output<Schema>, workspace: Workspace): Promise<SourceColumn[]>;
  read<Row extends object>(
    source: ByteSource,
    table: Table<Row>,
    options: z.output<Schema>,
    report: ReadReport,
    workspace: Workspace,
  ): AsyncIterable<SourceRows<Row>>;
}

/** A way to turn rows into bytes. */
export interface FormatWriter<Schema extends z.ZodObject = z.ZodObject> {
  readonly options: Schema;
  open<Row extends object>(
    target: ByteTarget,
    table: Table<Row>,
    options: z.output<Schema>,
    workspace: Workspace,
  ): RowWriter<Row>;
  /** For a format whose one file holds several outputs. `open` then writes only one part of it. */
  readonly parts?: {
    nameOf(table: TableShape, options: z.output<Schema>): string;
    join(parts: ReadonlyArray<{ name: string; path: string }>, target: ByteTarget): Promise<void>;
  };
}

/**
 * Deals with an error from reading one row: a bad value comes back, with its place, for the caller
 * to reject; anything worse is thrown.
 */
export function badRow(error: unknown, table: TableShape, place: (index?: number) => string): ValueError {
  if (error instanceof CellError || error instanceof FormError) {
    const { name, column } = fieldAt(table, error.index);
    const field = quote(column ?? name);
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

/** The error for a row past the size limit. */
export function rowTooLong(place: string, hint = "; is a quote left open?"): PlaypenError {
  return new PlaypenError(`${place}: the row is longer than the limit of ${MAX_ROW_BYTES >> 20} MiB${hint}`);
}

/** The error for a row past the column limit. */
export function rowTooWide(place: string): PlaypenError {
  return new PlaypenError(`${place}: the row has more than the limit of ${grouped(MAX_COLUMNS)} columns`);
}

/** A writer that is opened when it is first used. */
export function lazyWriter<Row>(open: () => Promise<RowWriter<Row>>): RowWriter<Row> {
  let opened: Promise<RowWriter<Row>> | undefined;
  return {
    write: async (rows) => (await (opened ??= open())).write(rows),
    close: async () => (await (opened ??= open())).close(),
  };
}
