import { LEFT_OUT, type Batch, type Column } from "../../batch/batch.js";
import { Slots } from "../../batch/buffers.js";
import { DATETIME } from "../../batch/types/datetime.js";
import { NUM } from "../../batch/types/num.js";
import { writeAscii } from "../../batch/types/number-digits.js";
import { LONGEST_TEXT, type FixedType, type Formatter, type ValueType } from "../../batch/types/type.js";
import { valueTypeOf } from "../../batch/types/value-type.js";
import { viewOf } from "../../core/bytes.js";
import type { TableShape } from "../../core/table.js";
import { verbatimCells, type VerbatimCells } from "./verbatim.js";
import { firstMarked, marksBelow, marksOf, spread } from "./words.js";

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
  /** For CSV, whose plain cells can be copied from text that has the same one. */
  readonly delimiter?: number;
}

/** Some rows as text. Whoever has used its bytes should `free` them. */
export interface Encoded {
  readonly length: number;
  readonly bytes: Uint8Array;
}

/** Some bytes as words. Nearly every one is just its first. */
interface Literal {
  readonly first: number;
  readonly rest: Int32Array;
  readonly length: number;
}

/** A field's column, and the way that it is written. */
interface Cell extends Column {
  readonly prefix: Literal;
  readonly view: DataView;
  readonly kind: ValueType["kind"];
  /** For its values, or a list's elements. */
  readonly format: Formatter;
  readonly verbatim: VerbatimCells | undefined;
}

/** Makes the function that writes a table's batches in a style. */
export function textEncoder(style: TextStyle, table: TableShape): (batch: Batch) => Encoded {
  const encoder = new Encoder(style, table);
  return (batch) => ({ length: batch.length, bytes: encoder.encode(batch) });
}

class Encoder {
  private readonly slots = new Slots();
  private spare = new Uint8Array(0);
  private out = viewOf(this.spare);
  private readonly fields: ReadonlyArray<Pick<Cell, "prefix" | "format" | "kind">>;
  private readonly ending: Literal;
  private readonly missing: Literal;
  private readonly escapes: ReadonlyArray<Literal | undefined>;
  private readonly quotesAll: boolean;
  /** For each byte, 1 if it calls for quotes. */
  private readonly quotable = new Uint8Array(256);
  /** The two characters, besides the control ones, that keep text from simply being copied. */
  private readonly special: Int32Array;

  constructor(
    private readonly style: TextStyle,
    { fields }: TableShape,
  ) {
    const { escapes, quotes } = style;
    this.fields = fields.map((field, at) => {
      const own = valueTypeOf(field);
      return {
        prefix: literal(style.prefixes[at] ?? ""),
        kind: own.kind,
        format: formatterOf(own.width === 0 ? NUM : own, style),
      };
    });
    [this.ending, this.missing] = [literal(style.ending), literal(style.missing)];
    this.escapes = Array.from({ length: 256 }, (_, code) => escapes[String.fromCharCode(code)]).map((text) =>
      text ? literal(text) : undefined,
    );
    this.quotesAll = quotes === "strings";
    const quotable = typeof quotes === "object" ? quotes.ifAny : "";
    for (const code of Buffer.from(quotable)) this.quotable[code] = 1;
    const printable = [...new Set(Buffer.from(Object.keys(escapes).join("") + quotable))].filter(
      (code) => code >= SPACE,
    );
    this.special = Int32Array.of(spread(printable[0] ?? 0), spread(printable[1] ?? 0));
  }

  encode(batch: Batch): Uint8Array {
    const verbatim = verbatimCells(batch.columns, this.style.delimiter);
    const cells = batch.columns.map((column, at): Cell => {
      const { prefix, format, kind } = this.fields[at] as Cell;
      const { valid, data, offsets } =
        kind === "text" && verbatim[at]?.hasAll(batch.length) ? LEFT_OUT : column;
      return { valid, data, offsets, view: viewOf(data), prefix, format, kind, verbatim: verbatim[at] };
    });
    // No byte of text or of a list grows past an escape's six.
    const room = cells.reduce(
      (sum, { prefix, offsets, data }) =>
        sum + batch.length * (prefix.length + LONGEST_TEXT) + (offsets.length && 6 * data.length),
      batch.length * this.ending.length + LONGEST_TEXT + (verbatim.find(Boolean)?.room ?? 0),
    );
    const slot = this.slots.claim(room);
    if (slot === undefined && room > this.spare.length) this.spare = new Uint8Array(room);
    this.out = viewOf(slot ?? this.spare);
    const end = this.rows(cells, batch.length);
    return slot?.subarray(0, end) ?? this.spare.slice(0, end);
  }

  private rows(cells: readonly Cell[], length: number): number {
    const { out, quotesAll } = this;
    const quotesLoose = this.quotable[QUOTE] === 1;
    let at = 0;
    for (let row = 0; row < length; row++) {
      for (let index = 0; index < cells.length; index++) {
        const cell = cells[index] as Cell;
        at = copy(cell.prefix, out, at);
        if (cell.verbatim !== undefined && cell.verbatim.has(row)) {
          at = cell.verbatim.copy(row, out, at);
          index += cell.verbatim.others;
        } else if (cell.valid[row] === 0) at = copy(this.missing, out, at);
        else if (cell.kind === "text" || cell.kind === "list") {
          const start = cell.offsets[row] as number;
          const end = cell.offsets[row + 1] as number;
          if (cell.kind === "list") at = this.list(cell, start >> 3, end >> 3, at);
          else
            at = this.text(
              cell,
              start,
              end,
              at,
              quotesAll || (quotesLoose && isLoose(cell.data, start, end)),
            );
        } else at = cell.format(cell.view, row, out, at);
      }
      at = copy(this.ending, out, at);
    }
    return at;
  }

  /** Copies text a word at a time, up to each byte that may need an escape. It starts again if it turns out to need quotes. */
  private text(cell: Cell, start: number, end: number, at: number, isQuoted: boolean): number {
    const { view, data } = cell;
    const { out, special } = this;
    const lastWord = Math.min(end, data.length - 3) | 0;
    out.setInt8(at, QUOTE);
    let to = isQuoted ? at + 1 : at;
    for (let from = start; from < end; from++) {
      for (; from < lastWord; from += 4, to += 4) {
        const word = view.getInt32(from, true);
        out.setInt32(to, word, true);
        const marks =
          marksBelow(word, 0x20202020) |
          marksOf(word, special[0] as number) |
          marksOf(word, special[1] as number);
        if (marks === 0) continue;
        const clean = firstMarked(marks);
        from += clean;
        to += clean;
        break;
      }
      if (from >= end) {
        to -= from - end;
        break;
      }
      const byte = data[from] as number;
      if (!isQuoted && this.quotable[byte] === 1) return this.text(cell, start, end, at, true);
      const escape = this.escapes[byte];
      if (escape === undefined) out.setInt8(to++, byte);
      else to = copy(escape, out, to);
    }
    out.setInt8(to, QUOTE);
    return isQuoted ? to + 1 : to;
  }

  private list({ view, format }: Cell, start: number, end: number, at: number): number {
    const { out, style } = this;
    const quote = end - start > 1 && this.quotable[COMMA] === 1 ? '"' : "";
    let to = writeAscii(out, at, quote + style.brackets.charAt(0));
    for (let index = start; index < end; index++) {
      if (index > start) out.setInt8(to++, COMMA);
      to = format(view, index, out, to);
    }
    return writeAscii(out, to, style.brackets.charAt(1) + quote);
  }
}

function literal(text: string): Literal {
  const [length, bytes] = [Buffer.byteLength(text), Buffer.from(`${text}        `)];
  const rest = Int32Array.from({ length: length >> 2 }, (_, at) => bytes.readInt32LE(4 * at + 4));
  return { first: bytes.readInt32LE(), rest, length };
}

function copy(literal: Literal, out: DataView, at: number): number {
  const { length } = literal;
  out.setInt32(at, literal.first, true);
  for (let index = 4; index < length; index += 4)
    out.setInt32(at + index, literal.rest[(index >> 2) - 1] as number, true);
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
      out.setInt8(at + 10, timeMark.charCodeAt(0));
      return end;
    };
  }
  if (quotes !== "strings" || (type.typeOf !== "string" && type.kind !== "float64")) return format;
  // JSON has no NaN or Infinity, and `null` would lose them, so they go as text.
  return (column, index, out, at) => {
    if (type.kind === "float64" && Number.isFinite(column.getFloat64(index * 8, true)))
      return format(column, index, out, at);
    const end = format(column, index, out, at + 1);
    out.setInt8(at, QUOTE);
    out.setInt8(end, QUOTE);
    return end + 1;
  };
}
