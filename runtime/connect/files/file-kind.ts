import * as z from "zod";
import { splitCsv, type CsvSplit } from "../../connectors/csv/blocks.js";
import { csvReader } from "../../connectors/csv/read.js";
import type { Table } from "../../core/table.js";
import { parseOptions, type RawOptions } from "../../engine/step-options.js";
import type { Source } from "../connector.js";
import { PlaypenError } from "../errors.js";
import type { ByteSource, ByteTarget, FormatWriter, RowWriter, Workspace } from "../format.js";
import { formatNamed, formatOfPath, FORMATS, isGzipName, type Format } from "../formats.js";
import { flag } from "../options.js";
import { gunzipped, gzipped } from "./gzip.js";
import { MeteredBytes } from "./metered-bytes.js";

/** The options of every file, wherever it is stored. */
export const fileOptions = z.object({ db: z.string().optional(), compress: flag() });

/** The format of a file: as `db=` says, or else its ending, or else CSV. */
export function formatOf(path: string, options: RawOptions): Format {
  return formatNamed(options.db) ?? formatOfPath(path) ?? FORMATS.csv;
}

/** Whether a file's bytes are gzipped. */
export function isCompressed(path: string, options: RawOptions): boolean {
  return isGzipName(path) || parseOptions(fileOptions, options).compress;
}

/** Joins a store's bytes to the reader of their format. */
export function readAs(
  path: string,
  bytes: ByteSource,
  table: Table,
  options: RawOptions,
  workspace: Workspace,
): Source {
  const { reader } = formatOf(path, options);
  const parsed = parseOptions(reader.options, options);
  const metered = new MeteredBytes(bytes);
  const plain = isCompressed(path, options) ? gunzipped(metered) : metered;
  // A change explains whatever else went wrong, so its error takes the place of any other.
  async function* confirmed<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item> {
    try {
      yield* items;
    } finally {
      bytes.confirm?.();
    }
  }
  const split = async (): Promise<CsvSplit> => {
    const whole = await splitCsv(plain, table, parseOptions(csvReader.options, options)).finally(() =>
      bytes.confirm?.(),
    );
    return { ...whole, blocks: (wanted) => confirmed(whole.blocks(wanted)) };
  };
  return {
    name: bytes.name,
    version: bytes.version,
    progress: metered,
    place: (place) => reader.place(bytes.name, place),
    columns: () => reader.columns(plain, parsed, workspace),
    split: reader === csvReader ? split : undefined,
    read: (report) => confirmed(reader.read(plain, table, parsed, report, workspace)),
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
  open(target: ByteTarget): RowWriter<object>;
  /** Makes the file from its parts. */
  join(parts: ReadonlyArray<{ name: string; path: string }>, target: ByteTarget): Promise<void>;
}

/** An output's options, with the tab that a `.tsv` ending stands for. */
export function withUsualDelimiter(path: string, options: RawOptions): RawOptions {
  return /\.tsv(\.gz)?$/i.test(path) ? { delim: "\t", ...options } : options;
}

/** Checks the options for writing a file. */
export function writeAs(path: string, table: Table, options: RawOptions, workspace: Workspace): FileWriting {
  const writer = writerOf(formatOf(path, options));
  const parsed = parseOptions(writer.options, withUsualDelimiter(path, options));
  const whole = (target: ByteTarget): ByteTarget => (isCompressed(path, options) ? gzipped(target) : target);
  return {
    part: writer.parts?.nameOf(table, parsed),
    open: (target) => writer.open(writer.parts ? target : whole(target), table, parsed, workspace),
    join: async (parts, target) => writer.parts?.join(parts, whole(target)),
  };
}
