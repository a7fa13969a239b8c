import * as z from "zod";
import { PlaypenError } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import type { Context, Source } from "../connector.js";
import type { ByteSource, ByteTarget, Format, FormatWriter, Workspace, Writer } from "../format.js";
import { formatOf, isGzipName } from "../lookup.js";
import { flag, parseOptions, type RawOptions } from "../options.js";
import { gunzipped, gzipped } from "./gzip.js";
import { MeteredBytes } from "./metered-bytes.js";

/** The options of every file, wherever it is stored. */
export const fileOptions = z.object({ db: z.string().optional(), compress: flag() });

/** Whether a file's bytes are gzipped. */
export function isCompressed(path: string, options: RawOptions): boolean {
  return isGzipName(path) || parseOptions(fileOptions, options).compress;
}

/** What it takes to read or write a file. */
export type FileContext = Workspace & Pick<Context, "connectors"> & Partial<Pick<Context, "isJournalled">>;

/** Joins a store's bytes to the reader of their format. */
export function readAs(
  path: string,
  bytes: ByteSource,
  table: TableShape,
  options: RawOptions,
  workspace: FileContext,
): Source {
  const { reader } = formatOf(workspace.connectors, path, options.db);
  const parsed = parseOptions(reader.options, options);
  const metered = new MeteredBytes(bytes, workspace.isJournalled ?? false);
  const plain = isCompressed(path, options) ? gunzipped(metered) : metered;
  return {
    name: bytes.name,
    version: bytes.version,
    progress: metered,
    place: (place) => reader.place(bytes.name, place),
    columns: (extent) => reader.columns(plain, parsed, workspace, extent),
    read: (context) => reader.read(plain, table, parsed, context, workspace),
    query: async () => reader.query?.(plain, table, parsed, workspace),
    digests: async () => [await metered.digest()],
    confirm: () => bytes.confirm?.(),
  };
}

/** The writer of a format that can be written. */
export function writerOf({ writer, title }: Format): FormatWriter {
  if (writer === undefined) throw new PlaypenError(`${title} files can be read but not written`);
  return writer;
}

/** A format's writer, with its options checked. */
export interface FileWriting {
  /** Which part of the file this output is, in a format that holds several. */
  readonly part: string | undefined;
  /** Starts writing the file, or else only this output's part. */
  open(target: ByteTarget): Promise<Writer>;
  /** Makes the file from its parts. */
  join(parts: ReadonlyArray<{ name: string; path: string }>, target: ByteTarget): Promise<void>;
}

/** An output's options, with those that its file's name stands for. */
export function writeOptionsOf(
  writer: FormatWriter,
  path: string,
  options: RawOptions,
): Record<string, unknown> {
  return parseOptions(writer.options, { ...writer.optionsOf?.(path), ...options });
}

/** Checks the options for writing a file. */
export function writeAs(
  path: string,
  table: TableShape,
  options: RawOptions,
  workspace: FileContext,
): FileWriting {
  const writer = writerOf(formatOf(workspace.connectors, path, options.db));
  const parsed = writeOptionsOf(writer, path, options);
  const whole = (target: ByteTarget): ByteTarget => (isCompressed(path, options) ? gzipped(target) : target);
  return {
    part: writer.parts?.nameOf(table, parsed),
    open: async (target) => writer.open(writer.parts ? target : whole(target), table, parsed, workspace),
    join: async (parts, target) => writer.parts?.join(parts, whole(target)),
  };
}
