const WINDOW = 32_768;

// V8 copies a slice shorter than this. A longer one would keep the whole window alive for as long
// as a node keeps the value.
const SHORTEST_SHARED_SLICE = 13;

/** Decodes many small pieces of one buffer of UTF-8. */
export class ByteText {
  private window = "";
  private windowStart = 0;
  private windowEnd = 0;

  constructor(private readonly bytes: Buffer) {}

  /** The text from byte `start` up to `end`. */
  slice(start: number, end: number): string {
    return this.shortAscii(start, end) ?? this.bytes.toString("utf8", start, end);
  }

  /** The same, several times quicker, but only for a few bytes of ASCII. */
  shortAscii(start: number, end: number): string | undefined {
    if (end - start >= SHORTEST_SHARED_SLICE) return undefined;
    const { bytes } = this;
    if (end - start === 1 && (bytes[start] as number) < 0x80)
      return String.fromCharCode(bytes[start] as number);
    for (let at = start; at < end; at++) if ((bytes[at] as number) > 0x7f) return undefined;
    if (start < this.windowStart || end > this.windowEnd) this.moveWindow(start);
    return this.window.substring(start - this.windowStart, end - this.windowStart);
  }

  private moveWindow(start: number): void {
    // Starting a little early covers a row whose columns are read out of order.
    this.windowStart = Math.max(0, start - WINDOW / 16);
    this.windowEnd = start + WINDOW;
    this.window = this.bytes.toString("latin1", this.windowStart, this.windowEnd);
  }
}
