import { PlaypenError } from "../../connect/errors.js";
import type { ByteTarget, FormatWriter, RowWriter } from "../../connect/format.js";
import type { CellWriter } from "../../connect/values/cells.js";
import { numText } from "../../connect/values/number-text.js";
import { ByteWriter } from "../../core/bytes.js";
import { shortDateTime, type IsoDate, type IsoDateTime } from "../../core/calendar.js";
import { headerOf, type Field, type Table } from "../../core/table.js";
import { DECLINED, writeNumber } from "../../core/types/number-digits.js";
import { csvWriteOptions, type CsvWriteOptions } from "./options.js";

const LF = 0x0a;
const SPACE = 0x20;
const QUOTE = 0x22;
const FLUSH_BYTES = 256 * 1024;
const LONGEST_SCALAR = 32;

/** Writes CSV. */
export const csvWriter: FormatWriter<typeof csvWriteOptions> = { options: csvWriteOptions, open: openCsv };

function openCsv<Row extends object>(
  file: ByteTarget,
  table: Table<Row>,
  options: CsvWriteOptions,
): RowWriter<Row> {
  const [only, second] = table.fields;
  const target = only && !second && !options.keep_empty ? withPlainEnd(file, only) : file;
  const out = new CsvBytes(options.delim ?? ",");
  if (options.header) out.header(table.fields.map(headerOf));
  const write = async (bytes: Uint8Array): Promise<void> => {
    if (out.length > 0) await target.write(out.take());
    await target.write(bytes);
  };
  return { ...writeRows(target, table, out), raw: { delimiter: options.delim ?? ",", write } };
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

/** Writes rows through `out`, and sends its bytes on as they gather. */
export function writeRows<Row extends object>(
  target: ByteTarget,
  table: Table<Row>,
  out: CsvBytes,
): RowWriter<Row> {
  return {
    async write(rows: readonly Row[]): Promise<void> {
      out.rows(table, rows);
      if (out.length >= FLUSH_BYTES) await target.write(out.take());
    },
    async close(): Promise<void> {
      await target.write(out.take());
      await target.close();
    },
  };
}

/** Formats cells as bytes. Each is followed by the delimiter, and `endRow` replaces the last. */
export class CsvBytes extends ByteWriter implements CellWriter {
  private readonly delimiter: number;

  constructor(private readonly delimiterText: string) {
    super();
    this.delimiter = delimiterText.charCodeAt(0);
  }

  header(names: readonly string[]): this {
    for (const name of names) this.char(name);
    this.endRow();
    return this;
  }

  rows<Row extends object>(table: Table<Row>, rows: readonly Row[]): void {
    for (const row of rows) {
      table.write(row, this);
      this.endRow();
    }
  }

  num(value: number | null): void {
    this.reserve(LONGEST_SCALAR);
    if (value !== null && !this.quickNumber(value)) this.ascii(numText(value));
    this.bytes[this.end++] = this.delimiter;
  }

  int(value: bigint | null): void {
    this.reserve(LONGEST_SCALAR);
    if (value !== null && !this.quickNumber(Number(value))) this.ascii(value.toString());
    this.bytes[this.end++] = this.delimiter;
  }

  char(value: string | null): void {
    if (value !== null && !this.plainText(value)) {
      const needsQuotes = /^$|["\r\n]|^[ \t\ufeff]|[ \t]$/.test(value) || value.includes(this.delimiterText);
      this.utf8(needsQuotes ? `"${value.replaceAll('"', '""')}"` : value);
    }
    this.scalar(null);
  }

  bool(value: boolean | null): void {
    this.scalar(value === null ? null : value ? "true" : "false");
  }

  date(value: IsoDate | null): void {
    this.scalar(value);
  }

  datetime(value: IsoDateTime | null): void {
    this.scalar(value === null ? null : shortDateTime(value));
  }

  array(value: readonly number[] | null): void {
    this.char(value === null ? null : `[${value.map(numText).join(",")}]`);
  }

  endRow(): void {
    this.bytes[this.end - 1] = LF;
  }

  protected scalar(text: string | null): void {
    this.reserve(LONGEST_SCALAR);
    if (text !== null) this.ascii(text);
    this.bytes[this.end++] = this.delimiter;
  }

  /** Writes printable ASCII that needs no quotes, and declines any other text. */
  protected plainText(text: string): boolean {
    const { length } = text;
    if (length === 0 || text.charCodeAt(0) === SPACE || text.charCodeAt(length - 1) === SPACE) return false;
    this.reserve(length);
    const { bytes, end, delimiter } = this;
    for (let at = 0; at < length; at++) {
      const code = text.charCodeAt(at);
      if (code < SPACE || code > 0x7e || code === QUOTE || code === delimiter) return false;
      bytes[end + at] = code;
    }
    this.end = end + length;
    return true;
  }

  private quickNumber(value: number): boolean {
    const end = writeNumber(this.bytes, this.end, value);
    if (end !== DECLINED) this.end = end;
    return end !== DECLINED;
  }
}
