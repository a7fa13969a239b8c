const WINDOW = 65_536;

// V8 copies a slice shorter than this. A longer one would keep the whole window alive for as long
// as a node keeps the value.
const SHORTEST_SHARED_SLICE = 13;

/** Decodes many small pieces of one buffer of UTF-8. */
export class ByteText {
  private window = "";
  private windowStart = 0;

  constructor(private readonly bytes: Buffer) {}

  /** The text from byte `start` up to `end`. */
  slice(start: number, end: number): string {
    const { bytes } = this;
    if (end - start >= SHORTEST_SHARED_SLICE) return bytes.toString("utf8", start, end);
    let seen = 0;
    for (let at = start; at < end; at++) seen |= bytes[at] ?? 0;
    if (seen > 0x7f) return bytes.toString("utf8", start, end);
    if (start < this.windowStart || end > this.windowStart + this.window.length) {
      // Starting a little early covers a row whose columns are read out of order.
      this.windowStart = Math.max(0, start - WINDOW / 16);
      this.window = bytes.toString("latin1", this.windowStart, start + WINDOW);
    }
    return this.window.slice(start - this.windowStart, end - this.windowStart);
  }
}
