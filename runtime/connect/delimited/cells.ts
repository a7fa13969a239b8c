import { dateInBytes, isDateTime, type IsoDate, type IsoDateTime } from "../../core/calendar.js";
import type { TableShape } from "../../core/table.js";
import type { Placement } from "../columns.js";
import { Cells, joinElements } from "../values/cells.js";
import { EXACT_DECIMALS, type TextValues } from "../values/text-values.js";
import type { CsvScanner } from "./scanner.js";

const MINUS = 0x2d;
const ZERO = 0x30;
const NO_MARK = -1;

// A double holds every integer of 15 digits and every power of ten here, so one division rounds right.
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

const ZERO_TIME = "0000-00-00T00:00:00.000000Z";

/** The scanner's current row. Clean values are read from its bytes; `TextValues` reads the rest. */
export class CsvCells extends Cells {
  private readonly columns: Int32Array;
  private readonly decimalMarks: Int32Array;
  private readonly isPlain: readonly boolean[];
  private readonly instant = Buffer.alloc(ZERO_TIME.length);

  constructor(
    table: TableShape,
    private readonly scanner: CsvScanner,
    private readonly placements: readonly Placement[],
    private readonly values: TextValues,
  ) {
    super(table, values.options.truncate);
    this.columns = Int32Array.from(placements, ({ column }) => column);
    this.decimalMarks = Int32Array.from(
      table.fields,
      (_, at) => values.decimalMark(at)?.charCodeAt(0) ?? NO_MARK,
    );
    this.isPlain = table.fields.map(
      ({ format }, at) => format !== "percent" && values.readsIso(at) && values.options.na === undefined,
    );
  }

  num(index: number): number | null {
    return this.numAt(index, this.columns[index] as number);
  }

  int(index: number): bigint | null {
    const column = this.columns[index] as number;
    if (this.isEmpty(column)) return null;
    const value = this.isPlain[index] ? this.plainNumber(column, NO_MARK) : NaN;
    return Number.isNaN(value) ? this.values.int(index, this.scanner.text(column)) : BigInt(value);
  }

  char(index: number): string | null {
    const column = this.columns[index] as number;
    return this.scanner.isBlank(column) ? null : this.scanner.text(column);
  }

  bool(index: number): boolean | null {
    const text = this.scanner.text(this.columns[index] as number);
    if (text === "true") return true;
    return text === "false" ? false : this.values.bool(index, text);
  }

  date(index: number): IsoDate | null {
    const column = this.columns[index] as number;
    if (this.isEmpty(column)) return null;
    const { bytes, starts, ends } = this.scanner;
    const start = starts[column] as number;
    const date = this.isPlain[index] && ends[column] === start + 10 ? dateInBytes(bytes, start) : undefined;
    return date ?? this.values.date(index, this.scanner.text(column));
  }

  datetime(index: number): IsoDateTime | null {
    const column = this.columns[index] as number;
    if (this.isEmpty(column)) return null;
    const text = this.paddedInstant(column);
    if (this.isPlain[index] && isDateTime(text)) return text;
    return this.values.datetime(index, this.scanner.text(column));
  }

  raw(index: number): string | null {
    return this.char(index);
  }

  protected elements(index: number): number[] | null {
    const { column, spread } = this.placements[index] as Placement;
    if (spread === undefined) return this.values.array(index, this.scanner.text(column));
    return joinElements(spread.map((at) => this.numAt(index, at)));
  }

  private isEmpty(column: number): boolean {
    return this.scanner.starts[column] === this.scanner.ends[column];
  }

  private numAt(index: number, column: number): number | null {
    if (this.isEmpty(column)) return null;
    const value = this.isPlain[index] ? this.plainNumber(column, this.decimalMarks[index] as number) : NaN;
    return Number.isNaN(value) ? this.values.num(index, this.scanner.text(column)) : value;
  }

  /** Reads digits with an optional minus and decimal mark, or gives NaN. */
  private plainNumber(column: number, mark: number): number {
    const { bytes, starts, ends } = this.scanner;
    const end = ends[column] as number;
    const negative = bytes[starts[column] as number] === MINUS;
    const first = (starts[column] as number) + (negative ? 1 : 0);
    let value = 0;
    let markAt = -1;
    for (let at = first; at < end; at++) {
      const byte = bytes[at] as number;
      if ((byte - ZERO) >>> 0 < 10) value = value * 10 + (byte - ZERO);
      else if (byte === mark && markAt < 0) markAt = at;
      else return NaN;
    }
    const digits = end - first - (markAt < 0 ? 0 : 1);
    if (digits === 0) return NaN;
    if (digits > EXACT_DIGITS) {
      // An amount with few decimals has to read back the same, which `TextValues` looks into.
      const isMeasure =
        markAt >= 0 && mark === 0x2e && end - markAt > EXACT_DECIMALS + 1 && bytes[end - 1] !== ZERO;
      return isMeasure ? belowLong(Number(this.scanner.text(column))) : NaN;
    }
    if (markAt >= 0) value /= POWERS_OF_TEN[end - markAt - 1] as number;
    return negative ? -value : value;
  }

  /** Pads `2025-03-30 02:30:00` and its like to the full form. The caller checks the result. */
  private paddedInstant(column: number): string {
    const { bytes, starts, ends } = this.scanner;
    const { instant } = this;
    const start = starts[column] as number;
    const end = ends[column] as number;
    const length = end - start - (bytes[end - 1] === 0x5a ? 1 : 0);
    if (length < 19 || length === 20 || length > 26) return "";
    for (let at = 0; at < instant.length; at++) {
      instant[at] = at < length ? (bytes[start + at] as number) : ZERO_TIME.charCodeAt(at);
    }
    if (instant[10] === 0x20) instant[10] = 0x54;
    return instant.toString("latin1");
  }
}

/** Past this size a double may lose whole digits, which `TextValues` looks into. */
function belowLong(value: number): number {
  return Math.abs(value) < 2 ** 53 ? value : NaN;
}
