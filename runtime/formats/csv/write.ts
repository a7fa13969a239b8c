import { headerOf, type Table } from "../../table.js";
import { shortDateTime, type IsoDate, type IsoDateTime } from "../../values/calendar.js";
import { numText } from "../../values/number-text.js";
import { ByteWriter } from "../../wire/byte-writer.js";
import type { CellWriter } from "../cells.js";
import type { ByteTarget, FormatWriter, RowWriter } from "../format.js";
import { csvWriteOptions, type CsvWriteOptions } from "./options.js";

const LF = 0x0a;
const SPACE = 0x20;
const QUOTE = 0x22;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const FLUSH_BYTES = 256 * 1024;
const LONGEST_SCALAR = 32;

/** Writes CSV. */
export const csvWriter: FormatWriter<typeof csvWriteOptions> = { options: csvWriteOptions, open: openCsv };

function openCsv<Row extends object>(
  target: ByteTarget,
  table: Table<Row>,
  options: CsvWriteOptions,
): RowWriter<Row> {
  const out = new CsvBytes(options.delim ?? ",");
  if (options.header) {
    for (const field of table.fields) out.char(headerOf(field));
    out.endRow();
  }
  return writeRows(target, table, out);
}

/** Writes rows through `out`, and sends its bytes on as they gather. */
export function writeRows<Row extends object>(
  target: ByteTarget,
  table: Table<Row>,
  out: CsvBytes,
): RowWriter<Row> {
  return {
    async write(rows: readonly Row[]): Promise<void> {
      for (const row of rows) {
        table.write(row, out);
        out.endRow();
      }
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

  num(value: number | null): void {
    this.reserve(LONGEST_SCALAR);
    if (value !== null && !this.shortNumber(value)) this.ascii(numText(value));
    this.bytes[this.end++] = this.delimiter;
  }

  int(value: bigint | null): void {
    this.reserve(LONGEST_SCALAR);
    if (value !== null && !this.shortNumber(Number(value))) this.ascii(value.toString());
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
  private plainText(text: string): boolean {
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

  /**
   * Writes a number of at most nine digits before the point and six after, and declines any other.
   * No two decimals of 15 digits share a double, so one that reads back exactly is the shortest.
   */
  private shortNumber(value: number): boolean {
    const size = Math.abs(value);
    const millionths = Math.round(size * 1e6);
    if (!(size < 1e9) || millionths / 1e6 !== size) return false;
    if (value < 0 || Object.is(value, -0)) this.bytes[this.end++] = MINUS;
    const whole = size | 0;
    let width = 1;
    for (let bound = 10; whole >= bound; bound *= 10) width++;
    this.digits(whole, width);
    const fraction = (millionths - whole * 1e6) | 0;
    if (fraction === 0) return true;
    this.bytes[this.end++] = POINT;
    this.digits(fraction, 6);
    while (this.bytes[this.end - 1] === ZERO) this.end--;
    return true;
  }

  private digits(value: number, width: number): void {
    const { bytes, end } = this;
    let rest = value;
    for (let at = end + width - 1; at >= end; at--) {
      const higher = (rest / 10) | 0;
      bytes[at] = ZERO + rest - higher * 10;
      rest = higher;
    }
    this.end = end + width;
  }
}
