import type { z } from "zod";
import type { Batch } from "../batch/batch.js";
import { free } from "../batch/buffers.js";
import { frameOf } from "../batch/frames.js";
import { count, grouped, PlaypenError, ValueError } from "../core/errors.js";
import type { TableShape } from "../core/table.js";
import type { FieldType, Typed } from "../core/types.js";
import type { FooterHint } from "./frame/footer.js";
import { MAX_COLUMNS, MAX_ROW_BYTES } from "./limits.js";
import type { RawOptions } from "./options.js";
import type { Cleaner } from "./staging/scratch.js";
import { textEncoder, type Encoded, type TextStyle } from "./text/encode.js";
import type { RawRows } from "./values/raw-rows.js";

/** Whole rows of a source as bytes, which any thread can read by itself. It is plain data. */
export interface Block {
  /** The connector whose `decoder` reads it, and what that needs to know. */
  readonly connector: string;
  readonly plan: unknown;
  readonly bytes: Uint8Array;
  /** The line or row on which it starts. */
  readonly first: number;
  readonly hint?: FooterHint | undefined;
}

/** What a source yields: a block if it can be split, and otherwise rows that it has cut into cells itself. */
export type Piece = (Block | RawRows) & { file?: FileTag | undefined };

/** Which of a source's several files a piece is from. */
export interface FileTag {
  /** Its position among them. */
  readonly index: number;
  /** Its name, and the field that is to hold that. */
  readonly name: string;
  readonly field: string | undefined;
}

/** Cuts the blocks of one source into cells. */
export type BlockDecoder = (block: Block) => Iterable<RawRows>;

/** What every connector says of itself. */
export interface Manifest extends Cleaner {
  /** What `db=` and journals call it. */
  readonly name: string;
  /** What messages call it. */
  readonly title: string;
  /** For one that yields blocks. */
  decoder?(plan: unknown, table: TableShape): BlockDecoder;
}

/** What a reader asks of whoever reads it, and tells them. */
export interface ReadContext {
  /** How large the next block should be, if not of the usual size. */
  blockBytes?(): number;
  /** Counts the rows with values that stand outside the table, in one of the source's files. */
  passOver?(where: "aboveHeader" | "inFooter", rows: number, file?: number): void;
  /** Hears of one of a source's several files that has no rows. */
  foundEmpty?(name: string): void;
  /** Hears where in a document the rows were found. */
  foundAt?(path: string): void;
  /** Hears what a column of durations counts, if it is read. */
  foundUnit?(header: string, unit: DurationUnit): void;
}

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
  /** Reads from the start. It may be called again, also while an earlier pass is open. With a size, a chunk lasts only until the next is asked for. */
  chunks(preferredSize?: number): AsyncIterable<Buffer>;
}

/** What a run lends to a format or a store that needs temporaries. */
export interface Workspace {
  /** A path in the run's scratch folder that nothing has yet. */
  newPath(purpose: string): string;
  /** Has something done when the run ends, however it ends. Throws if it has failed already. */
  onEnd(cleanUp: () => void | Promise<void>): void;
}

/** Takes batches and stores them in a local file. */
export interface BatchWriter {
  readonly style?: undefined;
  write(batch: Batch): Promise<void>;
  /** Completes the file. */
  close(): Promise<void>;
}

/** Takes rows that have been written in its style, which any thread can do. */
export interface TextWriter {
  readonly style: TextStyle;
  /** It may not use the bytes after it has resolved. */
  write(rows: Encoded): Promise<void>;
  close(): Promise<void>;
}

/** The way that an output takes its rows. */
export type Writer = BatchWriter | TextWriter;

/** A writer that takes batches, whichever kind it is given. */
export function batchWriter(writer: Writer, table: TableShape): BatchWriter {
  if (writer.style === undefined) return writer;
  const encode = textEncoder(writer.style, table);
  return { write: (batch) => writeOnce(writer, encode(batch)), close: () => writer.close() };
}

/** Writes rows that nothing else will use. */
export async function writeOnce(writer: Writer, rows: Batch | Encoded): Promise<void> {
  await writer.write(rows as never);
  if ("bytes" in rows) free(rows.bytes);
}

/** A writer that tells how many rows each write has. */
export function counted(writer: Writer, hear: (rows: number) => void): Writer {
  const write = (rows: Batch | Encoded): Promise<void> => (hear(rows.length), writer.write(rows as never));
  return { ...writer, write };
}

/** A writer that stages batches as they are, for `readFrames`. */
export function frameWriter(target: ByteTarget): BatchWriter {
  return {
    write: (batch) => target.write(frameOf({ ...batch, places: undefined })),
    close: () => target.close(),
  };
}

/** Where a writer's bytes go. */
export interface ByteTarget {
  /** Takes bytes that the caller may reuse once this has resolved. */
  write(bytes: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

/** A column of a source that has no table yet. */
export interface SourceColumn extends Omit<Typed, "type"> {
  readonly header: string;
  /** Its type, where the source declares one. */
  readonly type?: FieldType | undefined;
  /** The type to fall back on if a value does not fit that. */
  readonly otherwise?: FieldType | undefined;
  /** Whether all its values come as text, so that `12` may be a number. */
  readonly isUntyped?: boolean;
  readonly label?: string;
  /** What it counts, if it holds durations. */
  readonly unit?: DurationUnit | undefined;
  /** Whether it holds floats of 32 bits. */
  readonly isSingle?: boolean | undefined;
}

/** Each is a thousandth of the one before. */
export const DURATION_UNITS = ["seconds", "milliseconds", "microseconds", "nanoseconds"] as const;
export type DurationUnit = (typeof DURATION_UNITS)[number];

/** A way to turn bytes into rows. */
export interface FormatReader<Schema extends z.ZodObject = z.ZodObject> {
  readonly options: Schema;
  /** Names the place of a row, for messages. */
  place(name: string, place: number): string;
  /** Lists the columns, with no table to look for. */
  columns(
    source: ByteSource,
    options: z.output<Schema>,
    workspace: Workspace,
    extent?: "opening",
  ): Promise<SourceColumn[]>;
  read(
    source: ByteSource,
    table: TableShape,
    options: z.output<Schema>,
    context: ReadContext,
    workspace: Workspace,
  ): AsyncIterable<Piece>;
  /** For a format that DuckDB reads. It gives nothing if any field has to be converted or checked on its way. */
  query?(
    source: ByteSource,
    table: TableShape,
    options: z.output<Schema>,
    workspace: Workspace,
  ): Promise<FileQuery | undefined>;
}

/** A query that gives a table's fields just as reading would, or else fails. */
export interface FileQuery {
  readonly sql: string;
  /** The folders that it must be allowed to read. */
  readonly folders: readonly string[];
}

/** How rows are added to a file that has some. They are written with `header=false`. */
export interface Appending {
  /** What goes before the rows of a new file. */
  readonly header: Uint8Array;
  /** Why the rows do not fit a file that starts so: nothing if they do, or `true` if it takes more bytes to tell. */
  objection(start: Buffer, isWhole: boolean): string | true | undefined;
}

/** A file format. */
export interface Format extends Manifest {
  readonly kind: "format";
  readonly endings: readonly string[];
  readonly reader: FormatReader;
  readonly writer?: FormatWriter;
}

/** A way to turn rows into bytes. */
export interface FormatWriter<Schema extends z.ZodObject = z.ZodObject> {
  readonly options: Schema;
  /** The options that a file's name stands for. */
  optionsOf?(path: string): RawOptions;
  open(
    target: ByteTarget,
    table: TableShape,
    options: z.output<Schema>,
    workspace: Workspace,
  ): Writer | Promise<Writer>;
  /** For a format whose files can be joined end to end. */
  appending?(table: TableShape, options: z.output<Schema>): Appending;
  /** For a format whose one file holds several outputs. `open` then writes only one part of it. */
  readonly parts?: {
    nameOf(table: TableShape, options: z.output<Schema>): string;
    join(parts: ReadonlyArray<{ name: string; path: string }>, target: ByteTarget): Promise<void>;
  };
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

/** Names a row of a source that has no lines, for messages. */
export function rowPlace(name: string, row: number): string {
  return `${name}, row ${grouped(row)}`;
}
