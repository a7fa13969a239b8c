import type { Batch, Column } from "../../batch/batch.js";
import { viewOf } from "../../core/bytes.js";
import type { TableShape } from "../../core/table.js";
import { DATETIME } from "../../core/types/datetime.js";
import { NUM } from "../../core/types/num.js";
import { LONGEST_TEXT, type FixedType, type Formatter, type ValueType } from "../../core/types/type.js";
import { TYPES } from "../../core/types/types.js";

const [TAB, SPACE, QUOTE, COMMA] = [0x09, 0x20, 0x22, 0x2c];

/** How a format writes rows as text. It is plain data. */
export interface TextStyle {
  /** What goes before each field's value, and after each row. */
  readonly prefixes: readonly string[];
  readonly ending: string;
  readonly missing: string;
  /** What is written in place of some ASCII characters of text. */
  readonly escapes: Readonly<Record<string, string>>;
  /** Which values go in quotes: all that JSON has as strings, or those that are empty, padded or hold one of some characters. */
  readonly quotes?: "strings" | { readonly ifAny: string };
  readonly brackets: "[]" | "{}";
  /** What stands between a day and its time, if not a T. */
  readonly timeMark?: string;
}

/** Some rows as text. */
export interface Encoded {
  readonly length: number;
  readonly bytes: Uint8Array;
}

/** A field's column, and the way that it is written. */
interface Cell extends Column {
  readonly prefix: Uint8Array;
  readonly view: DataView;
  /** For a type of fixed width. */
  readonly format: Formatter | undefined;
  readonly isList: boolean;
}

/** Makes the function that writes a table's batches in a style. */
export function textEncoder(style: TextStyle, table: TableShape): (batch: Batch) => Encoded {
  const encoder = new Encoder(style, table);
  return (batch) => ({ length: batch.length, bytes: encoder.encode(batch) });
}

class Encoder {
  private out = new Uint8Array(0);
  private readonly fields: ReadonlyArray<Pick<Cell, "prefix" | "format" | "isList">>;
  private readonly ending: Uint8Array;
  private readonly missing: Uint8Array;
  private readonly escapes: ReadonlyArray<Uint8Array | undefined>;
  /** For each byte, 1 if text that holds it cannot simply be copied. */
  private readonly special: Uint8Array;
  private readonly quotedIfAny: string | undefined;
  private readonly element: Formatter;

  constructor(
    private readonly style: TextStyle,
    { fields }: TableShape,
  ) {
    const bytesOf = (text: string): Uint8Array => new Uint8Array(Buffer.from(text));
    this.fields = fields.map(({ type }, at) => {
      const own: ValueType = TYPES[type];
      const format = own.width === 0 ? undefined : formatterOf(own, style);
      return { prefix: bytesOf(style.prefixes[at] ?? ""), format, isList: own.kind === "list" };
    });
    [this.ending, this.missing] = [bytesOf(style.ending), bytesOf(style.missing)];
    const characters = Array.from({ length: 256 }, (_, code) => String.fromCharCode(code));
    this.escapes = characters.map((each) =>
      each in style.escapes ? bytesOf(style.escapes[each] ?? "") : undefined,
    );
    this.quotedIfAny = typeof style.quotes === "object" ? style.quotes.ifAny : undefined;
    this.special = Uint8Array.from(characters, (each) =>
      Number(each in style.escapes || this.quotedIfAny?.includes(each)),
    );
    this.element = formatterOf(NUM, style);
  }

  encode(batch: Batch): Uint8Array {
    const cells = batch.columns.map(({ valid, data, offsets }, at): Cell => {
      const { prefix, format, isList } = this.fields[at] as Cell;
      return { valid, data, offsets, view: viewOf(data), prefix, format, isList };
    });
    // No byte of text or of a list grows past an escape's six.
    const room = cells.reduce(
      (sum, { prefix, format, data }) =>
        sum + batch.length * (prefix.length + LONGEST_TEXT) + (format ? 0 : 6 * data.length),
      batch.length * this.ending.length,
    );
    if (room > this.out.length) this.out = new Uint8Array(room);
    let at = 0;
    for (let row = 0; row < batch.length; row++) at = this.row(cells, row, at);
    return this.out.slice(0, at);
  }

  private row(cells: readonly Cell[], row: number, start: number): number {
    const { out } = this;
    let at = start;
    for (let index = 0; index < cells.length; index++) {
      const cell = cells[index] as Cell;
      at = copy(cell.prefix, out, at);
      if (cell.valid[row] === 0) at = copy(this.missing, out, at);
      else if (cell.format !== undefined) at = cell.format(cell.view, row, out, at);
      else if (cell.isList)
        at = this.list(
          cell.view,
          (cell.offsets[row] as number) >> 3,
          (cell.offsets[row + 1] as number) >> 3,
          at,
        );
      else at = this.text(cell.data, cell.offsets[row] as number, cell.offsets[row + 1] as number, at);
    }
    return copy(this.ending, out, at);
  }

  private text(data: Uint8Array, start: number, end: number, at: number): number {
    const { out, special } = this;
    let isQuoted =
      this.style.quotes === "strings" || (this.quotedIfAny !== undefined && isLoose(data, start, end));
    if (!isQuoted) {
      let seen = 0;
      for (let from = start, to = at; from < end; from++, to++)
        seen |= special[(out[to] = data[from] as number)] as number;
      if (seen === 0) return at + end - start;
      isQuoted = this.quotedIfAny !== undefined;
    }
    let to = at;
    if (isQuoted) out[to++] = QUOTE;
    for (let from = start; from < end; from++) {
      const byte = data[from] as number;
      const escape = special[byte] === 0 ? undefined : this.escapes[byte];
      if (escape === undefined) out[to++] = byte;
      else to = copy(escape, out, to);
    }
    if (isQuoted) out[to++] = QUOTE;
    return to;
  }

  private list(view: DataView, start: number, end: number, at: number): number {
    const { out, style } = this;
    const isQuoted = end - start > 1 && this.special[COMMA] === 1;
    let to = at;
    if (isQuoted) out[to++] = QUOTE;
    out[to++] = style.brackets.charCodeAt(0);
    for (let index = start; index < end; index++) {
      if (index > start) out[to++] = COMMA;
      to = this.element(view, index, out, to);
    }
    out[to++] = style.brackets.charCodeAt(1);
    if (isQuoted) out[to++] = QUOTE;
    return to;
  }
}

function copy(bytes: Uint8Array, out: Uint8Array, at: number): number {
  const length = bytes.length | 0;
  for (let index = 0; index < length; index++) out[at + index] = bytes[index] as number;
  return at + length;
}

/** Whether a reader would take text for missing, or drop the space or byte order mark at its edge. */
function isLoose(data: Uint8Array, start: number, end: number): boolean {
  if (start === end) return true;
  const first = data[start];
  const last = data[end - 1];
  if (first === 0xef && data[start + 1] === 0xbb && data[start + 2] === 0xbf) return true;
  return first === SPACE || first === TAB || last === SPACE || last === TAB;
}

function formatterOf(type: FixedType, { quotes, timeMark }: TextStyle): Formatter {
  const { format } = type;
  if (timeMark !== undefined && type === DATETIME) {
    return (column, index, out, at) => {
      const end = format(column, index, out, at);
      out[at + 10] = timeMark.charCodeAt(0);
      return end;
    };
  }
  if (quotes !== "strings" || (type.typeOf !== "string" && type.kind !== "float64")) return format;
  // JSON has no NaN or Infinity, and `null` would lose them, so they go as text.
  return (column, index, out, at) => {
    if (type.kind === "float64" && Number.isFinite(column.getFloat64(index * 8, true)))
      return format(column, index, out, at);
    const end = format(column, index, out, at + 1);
    out[at] = out[end] = QUOTE;
    return end + 1;
  };
}
