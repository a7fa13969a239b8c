import type { ByteSource } from "../../connect/format.js";
import { checkFooter, TAIL_ROWS, type FooterHint } from "../../connect/frame/footer.js";
import type { GridRow } from "../../connect/frame/looks.js";
import { keepsEmptyRows } from "../../connect/frame/options.js";
import { MAX_ROW_BYTES } from "../../connect/limits.js";
import { delimitedRows } from "../../connect/text/blocks.js";
import type { CsvLayout } from "../../connect/text/layout.js";
import { CsvScanner } from "../../connect/text/scanner.js";
import { TextWindow, type Window } from "../../connect/text/window.js";
import { gridRow, skipLines } from "./opening.js";
import type { CsvReadOptions } from "./options.js";

/** So much waits for the end of the file, so that a total is found, and refused as such before it fails as a row. */
const HELD_BYTES = 64 * 1024;
const TAIL_BYTES = 8 * 1024;

/** A window on the rows of data in a file: those under its header and above its footer. */
export class CsvBody implements Window {
  /** Known once the window has reached the end. */
  hint: FooterHint | undefined;

  private readonly scanner: CsvScanner;
  private readonly firstLine: number;
  /** How many bytes at the end of the file's window are not, or not yet, known to be data. */
  private held = 0;

  private constructor(
    private readonly source: ByteSource,
    private readonly window: TextWindow,
    private readonly layout: CsvLayout,
    private readonly options: CsvReadOptions,
  ) {
    this.scanner = new CsvScanner(layout.delimiter.charCodeAt(0), options.trim);
    this.firstLine = window.line;
  }

  /** Takes over a window that is at the first row of data. */
  static async open(
    source: ByteSource,
    window: TextWindow,
    layout: CsvLayout,
    options: CsvReadOptions,
  ): Promise<CsvBody> {
    const body = new CsvBody(source, window, layout, options);
    await body.holdBackFooter();
    return body;
  }

  get bytes(): Buffer {
    return this.window.bytes.subarray(0, this.window.bytes.length - this.held);
  }

  get line(): number {
    return this.window.line;
  }

  get isLast(): boolean {
    return this.window.isLast;
  }

  get isOverfull(): boolean {
    return this.window.bytes.length > MAX_ROW_BYTES + HELD_BYTES;
  }

  drop(size: number, line: number): void {
    this.window.drop(size, line);
  }

  async grow(): Promise<void> {
    await this.window.grow();
    await this.holdBackFooter();
  }

  private async holdBackFooter(): Promise<void> {
    const { window, options, layout } = this;
    const { footer = 0, keep_empty } = options;
    // Empty lines at the very end are how files end, even where one further up is a row.
    const needsRows = footer > 0 || (keepsEmptyRows(options, layout.width) && !keep_empty);
    const end = needsRows ? this.dataEnd(footer) : window.bytes.length;
    this.held = Math.max(
      window.bytes.length - end,
      window.isLast ? 0 : Math.min(HELD_BYTES, window.bytes.length),
    );
    if (!window.isLast) return;
    const last = this.lastRows(TAIL_ROWS + footer);
    const split = Math.max(0, last.length - footer);
    this.hint = await checkFooter(
      {
        rows: last.slice(0, split),
        footer: last.slice(split),
        width: layout.namedWidth,
        placeOf: (line) => `${this.source.name}:${line}`,
        again: () => (window.line === this.firstLine ? [this.rowsOf(window)] : this.readAgain()),
      },
      options.footer,
    );
  }

  /** Where the window's last row with a value ends, not counting the last `footer` of them. */
  private dataEnd(footer: number): number {
    const { scanner, window } = this;
    const ends: number[] = [];
    scanner.load(window.bytes, window.line, window.isLast);
    while (scanner.scan()) if (!scanner.isBlankFrom(0)) ends.push(scanner.next);
    return ends.at(-1 - footer) ?? 0;
  }

  /** It skips to about `reach` bytes before the end, and starts again at the top if those hold too few. */
  private lastRows(wanted: number, reach = TAIL_BYTES): GridRow[] {
    const [{ scanner, layout, options }, { bytes, line }] = [this, this.window];
    const skipped = delimitedRows(
      layout,
      options.trim,
      false,
    )(bytes.subarray(0, Math.max(0, bytes.length - reach)));
    const starts: Array<{ at: number; line: number; lastEnd: number }> = [];
    let lastEnd = line + skipped.count;
    for (scanner.load(bytes.subarray(skipped.end), lastEnd, true); scanner.scan();) {
      if (scanner.isBlankFrom(0)) continue;
      if (starts.push({ at: skipped.end + scanner.rowStart, line: scanner.line, lastEnd }) > wanted * 4)
        starts.splice(0, wanted * 2);
      lastEnd = scanner.nextLine;
    }
    if (starts.length <= wanted && skipped.end > 0) return this.lastRows(wanted, Infinity);
    return starts.slice(-wanted).map((start) => {
      scanner.load(bytes.subarray(start.at), start.line, true);
      scanner.scan();
      return gridRow(scanner, start.lastEnd);
    });
  }

  private *rowsOf({ bytes, line, isLast }: Window): Generator<GridRow> {
    const { scanner } = this;
    for (scanner.load(bytes, line, isLast); scanner.scan();)
      if (!scanner.isBlankFrom(0)) yield gridRow(scanner, 0);
  }

  private async *readAgain(): AsyncGenerator<Iterable<GridRow>> {
    const { source, scanner } = this;
    const window = new TextWindow(
      { name: source.name, chunks: () => source.chunks() },
      this.options.encoding,
    );
    try {
      await skipLines(source.name, window, this.firstLine - 1);
      for (; ; window.drop(scanner.next, scanner.nextLine), await window.grow()) {
        yield this.rowsOf(window);
        if (window.isLast) return;
      }
    } finally {
      await window.close();
    }
  }
}
