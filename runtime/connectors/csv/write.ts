import { ColumnBuilder } from "../../batch/column-builder.js";
import { CHAR } from "../../batch/types/char.js";
import type { Appending, ByteTarget, FormatWriter, TextWriter } from "../../connect/format.js";
import { textEncoder, type TextStyle } from "../../connect/text/encode.js";
import { CsvScanner } from "../../connect/text/scanner.js";
import { count, PlaypenError, quote } from "../../core/errors.js";
import { headerOf, type Field, type TableShape } from "../../core/table.js";
import { csvWriteOptions, type CsvWriteOptions } from "./options.js";

const LF = 0x0a;

/** Writes CSV. */
export const csvWriter: FormatWriter<typeof csvWriteOptions> = {
  options: csvWriteOptions,
  optionsOf: (path) => (/\.tsv(\.gz)?$/i.test(path) ? { delim: "\t" } : {}),

  async open(file, table, options): Promise<TextWriter> {
    const [only, second] = table.fields;
    const target = only && !second && !options.keep_empty ? withPlainEnd(file, only) : file;
    await target.write(headerLine(table, options));
    return {
      style: styleOf(table, options),
      write: ({ bytes }) => target.write(bytes),
      close: () => target.close(),
    };
  },

  appending: (table, options) => ({
    header: headerLine(table, options),
    objection: (start, isWhole) => objection(start, isWhole, table.fields.map(headerOf), options),
  }),
};

function styleOf({ fields }: TableShape, { delim = "," }: CsvWriteOptions): TextStyle {
  const prefixes = fields.map((_, at) => (at === 0 ? "" : delim));
  return {
    prefixes,
    ending: "\n",
    missing: "",
    escapes: { '"': '""' },
    quotes: { ifAny: `"\r\n${delim}` },
    brackets: "[]",
    delimiter: delim.charCodeAt(0),
  };
}

function headerLine(table: TableShape, options: CsvWriteOptions): Uint8Array {
  const columns = table.fields.map((field) => {
    const builder = new ColumnBuilder(CHAR, 1);
    builder.push(headerOf(field));
    return builder.finish();
  });
  const names: TableShape = { ...table, fields: table.fields.map(({ name }) => ({ name, type: "char" })) };
  return textEncoder(
    styleOf(table, options),
    names,
  )({ length: options.header ? 1 : 0, columns, places: undefined }).bytes;
}

function objection(
  start: Buffer,
  isWhole: boolean,
  names: readonly string[],
  { delim = ",", header }: CsvWriteOptions,
): ReturnType<Appending["objection"]> {
  const scanner = new CsvScanner(delim.charCodeAt(0), true);
  scanner.load(start, 1, isWhole);
  if (!scanner.scan()) return true;
  const found = scanner.texts();
  const at = header ? names.findIndex((name, column) => name !== found[column]) : -1;
  if (scanner.fault === undefined && found.length === names.length && at < 0) return undefined;
  return header
    ? `its header is ${quote(scanner.raw())}, and this output's is ${quote(names.join(delim))}; they differ from column ${(at < 0 ? names.length : at) + 1}`
    : `its first row is not ${count(names.length, "cell")} with the delimiter ${quote(delim)}`;
}

/** In a file of one column, a missing last value would be an empty last line, which readers take for the file's end. */
function withPlainEnd(target: ByteTarget, field: Field): ByteTarget {
  let [beforeLast, last]: Array<number | undefined> = [];
  return {
    async write(bytes: Uint8Array): Promise<void> {
      if (bytes.length === 0) return;
      if (last !== undefined) await target.write(Uint8Array.of(last));
      [beforeLast, last] = [bytes.at(-2) ?? last, bytes.at(-1)];
      await target.write(bytes.subarray(0, -1));
    },
    async close(): Promise<void> {
      const endsEmpty = last === LF && (beforeLast ?? LF) === LF;
      if (endsEmpty && field.type === "char") {
        throw new PlaypenError(
          `the last value of ${field.name} is missing, and in a CSV file of one column that row would be lost; add a field, leave such rows out with where=, or add keep_empty here and where the file is read`,
        );
      }
      if (last !== undefined) await target.write(endsEmpty ? Buffer.from('""\n') : Uint8Array.of(last));
      await target.close();
    },
  };
}
