import { MAX_COLUMNS, MAX_ROW_BYTES } from "../../connect/limits.js";
import { grouped, PlaypenError } from "../../core/errors.js";
import { damaged, type Layout } from "./header.js";
import { slotOf, STORED, type Page } from "./pages.js";

const ROW_SIZE = 0xf7f7f7f7;
const COLUMN_COUNT = 0xf6f6f6f6;
const TEXT = 0xfffffffd;
const NAMES = 0xffffffff;
const ATTRIBUTES = 0xfffffffc;
const FORMAT = 0xfffffbfe;
const UNNEEDED = [0xfffffc00, 0xfffffffe];

const MAX_TEXT_BYTES = 2 * MAX_ROW_BYTES;
const LONGEST_LABEL = 2048;

/** Where a name, format or label lies among the text subheaders. */
export interface TextRef {
  readonly block: number;
  readonly start: number;
  readonly length: number;
}

/** How long the rows are, and how many. */
export interface RowSize {
  readonly bytes: number;
  /** This counts the deleted rows too. */
  readonly total: number;
  readonly deleted: number;
  readonly compression: TextRef | undefined;
}

/** Where a column lies in a row. */
export interface Attributes {
  readonly start: number;
  readonly width: number;
  /** 1 for a number, and 2 for text. */
  readonly type: number;
}

/** Whether these bytes are a text subheader, and not a row that happens to start like one. */
export function isTextSubheader(layout: Layout, bytes: Buffer): boolean {
  const word = layout.wordBytes;
  return signatureOf(layout, bytes) === TEXT && layout.uint(bytes, word, 2) === bytes.length - 2 * word - 4;
}

/** Whether these bytes start as a subheader does. */
export function hasSignature(layout: Layout, bytes: Buffer): boolean {
  return [ROW_SIZE, COLUMN_COUNT, TEXT, NAMES, ATTRIBUTES, FORMAT, ...UNNEEDED].includes(
    signatureOf(layout, bytes),
  );
}

function signatureOf(layout: Layout, bytes: Buffer): number {
  if (bytes.length < layout.wordBytes + 4) return 0;
  const first = layout.uint(bytes, 0, 4);
  const isHighHalf =
    layout.wordBytes === 8 && !layout.isLittleEndian && (first === 0 || first === 0xffffffff);
  return isHighHalf ? layout.uint(bytes, 4, 4) : first;
}

/** Gathers the subheaders that describe a file's columns, from as many pages as they take. */
export class Subheaders {
  rowSize: RowSize | undefined;
  columnCount: number | undefined;
  readonly names: TextRef[] = [];
  readonly attributes: Attributes[] = [];
  readonly formats: Array<{ readonly format: TextRef; readonly label: TextRef }> = [];
  /** The slot of the last subheader, except for text that was added later. */
  lastSlot = 0;
  private readonly texts: Buffer[] = [];
  private textBytes = 0;
  private textsNeeded = 0;

  constructor(private readonly layout: Layout) {}

  /** Whether the pages still to come can add nothing. */
  get isComplete(): boolean {
    return this.hasColumns && this.texts.length >= this.textsNeeded;
  }

  add(page: Page): void {
    for (const { stored, start, length, number } of page.entries) {
      if (stored !== STORED.plain) continue;
      const bytes = page.bytes.subarray(start, start + length);
      // Renaming or labelling a column puts its new text after the rows.
      if (this.hasColumns) {
        if (isTextSubheader(this.layout, bytes)) this.addText(bytes);
      } else if (hasSignature(this.layout, bytes)) {
        this.addSubheader(bytes);
        this.lastSlot = slotOf(page.number, number);
      }
    }
  }

  /** The bytes that a reference leads to, if it is sound. */
  text({ block, start, length }: TextRef): Buffer | undefined {
    if (length === 0) return Buffer.alloc(0);
    const bytes = this.texts[block]?.subarray(start, start + length);
    return bytes?.length === length && length <= LONGEST_LABEL ? bytes : undefined;
  }

  private get hasColumns(): boolean {
    return this.rowSize !== undefined && Math.min(...this.counts) >= (this.columnCount ?? Infinity);
  }

  private get counts(): number[] {
    return [this.names.length, this.attributes.length, this.formats.length];
  }

  private addSubheader(bytes: Buffer): void {
    const { layout } = this;
    const word = layout.wordBytes;
    const items = (size: number): number[] =>
      Array.from(
        { length: Math.floor((bytes.length - 2 * word - 12) / size) },
        (_, at) => word + 8 + at * size,
      );
    switch (signatureOf(layout, bytes)) {
      case ROW_SIZE:
        this.rowSize ??= this.readRowSize(bytes);
        break;
      case COLUMN_COUNT:
        this.columnCount ??= layout.word(bytes, word);
        break;
      case TEXT:
        this.addText(bytes);
        break;
      case NAMES:
        for (const at of items(8)) this.names.push(this.neededRef(bytes, at));
        break;
      case ATTRIBUTES:
        for (const at of items(word + 8)) {
          this.attributes.push({
            start: layout.word(bytes, at),
            width: layout.uint(bytes, at + word, 4),
            type: layout.uint(bytes, at + word + 6, 1),
          });
        }
        break;
      case FORMAT:
        this.formats.push({
          format: this.neededRef(bytes, 3 * word + 22),
          label: this.neededRef(bytes, 3 * word + 28),
        });
        break;
    }
    if (Math.max(this.columnCount ?? 0, ...this.counts) > MAX_COLUMNS) {
      throw new PlaypenError(`${layout.name}: it has more than ${grouped(MAX_COLUMNS)} columns`);
    }
  }

  private readRowSize(bytes: Buffer): RowSize {
    const { layout } = this;
    const word = layout.wordBytes;
    const rowBytes = layout.word(bytes, 5 * word);
    if (rowBytes > MAX_ROW_BYTES) {
      throw new PlaypenError(`${layout.name}: its rows are longer than ${MAX_ROW_BYTES / 2 ** 20} MiB`);
    }
    const compressionAt = word === 8 ? 690 : 362;
    return {
      bytes: rowBytes,
      total: layout.word(bytes, 6 * word),
      deleted: layout.word(bytes, 7 * word),
      compression: bytes.length >= compressionAt + 6 ? this.ref(bytes, compressionAt) : undefined,
    };
  }

  private addText(bytes: Buffer): void {
    this.textBytes += bytes.length;
    if (this.textBytes > MAX_TEXT_BYTES || this.texts.length >= 2 ** 16) {
      throw damaged(this.layout.name, "its names and labels are too long");
    }
    // A copy lets go of the page.
    this.texts.push(Buffer.from(bytes.subarray(this.layout.wordBytes)));
  }

  private neededRef(bytes: Buffer, at: number): TextRef {
    const ref = this.ref(bytes, at);
    if (ref.length > 0) this.textsNeeded = Math.max(this.textsNeeded, ref.block + 1);
    return ref;
  }

  private ref(bytes: Buffer, at: number): TextRef {
    const short = (offset: number): number => this.layout.uint(bytes, at + offset, 2);
    return { block: short(0), start: short(2), length: short(4) };
  }
}
