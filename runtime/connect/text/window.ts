import { isUtf8 } from "node:buffer";
import { BLOCK_BYTES } from "../../batch/batch.js";
import { PlaypenError } from "../../core/errors.js";
import { codeOf } from "../errors.js";
import type { ByteSource } from "../format.js";
import { MAX_ROW_BYTES } from "../limits.js";

const LF = 0x0a;
const CR = 0x0d;

/** A byte order mark in UTF-8. */
export const BOM = Buffer.from("\ufeff");

/** The part of some text that has been read but not yet used. */
export interface Window {
  readonly bytes: Buffer;
  /** The line on which `bytes` start. */
  readonly line: number;
  /** Whether `bytes` reach the end. */
  readonly isLast: boolean;
  /** Whether it holds more than the longest row. */
  readonly isOverfull: boolean;
  /** Reads on. What has been dropped may then be overwritten. */
  grow(): Promise<void>;
  /** Lets go of the first `size` bytes. What is left starts on `line`. */
  drop(size: number, line: number): void;
}

/** A window on a text file, as checked UTF-8 with no BOM. */
export class TextWindow implements Window {
  bytes: Buffer = Buffer.alloc(0);
  line = 1;
  isLast = false;

  private readonly chunks: AsyncIterator<Buffer>;
  private readonly size: number | undefined;
  private store = this.bytes;
  private received = 0;

  constructor(
    private readonly source: ByteSource,
    private readonly encoding = "utf-8",
    /** Whether a byte order mark may still come. */
    private atStart = true,
  ) {
    const chunks = encoding === "utf-8" ? source.chunks(BLOCK_BYTES) : transcode(source, encoding);
    this.size = source.size;
    this.chunks = chunks[Symbol.asyncIterator]();
  }

  get isOverfull(): boolean {
    return this.bytes.length > MAX_ROW_BYTES;
  }

  /** The window at least doubles, so a long row is not scanned again for every chunk. */
  async grow(): Promise<void> {
    for (let wanted = Math.max(this.bytes.length, BOM.length + 1); wanted > 0 && !this.isLast;) {
      const next = await this.chunks.next();
      const chunk = next.done ? Buffer.alloc(0) : next.value;
      this.isLast = next.done === true;
      this.received += chunk.length;
      // A file that has come whole is asked once more, so that its end is known before it is cut.
      wanted = this.received === this.size ? 1 : wanted - chunk.length;
      this.append(chunk);
    }
    if (this.atStart && BOM.equals(this.bytes.subarray(0, BOM.length))) this.drop(BOM.length, 1);
    this.atStart = false;
    this.checkUtf8();
  }

  drop(size: number, line: number): void {
    this.bytes = this.bytes.subarray(size);
    this.line = line;
    this.source.onUsed?.(1 - this.bytes.length / this.received);
  }

  async close(): Promise<void> {
    await this.chunks.return?.();
  }

  private append(chunk: Buffer): void {
    const { bytes } = this;
    const size = bytes.length + chunk.length;
    let start = bytes.byteOffset - this.store.byteOffset;
    if (start + size > this.store.length) {
      if (size * 1.25 > this.store.length) this.store = Buffer.allocUnsafeSlow(size * 2);
      bytes.copy(this.store, (start = 0));
    }
    chunk.copy(this.store, start + bytes.length);
    this.bytes = this.store.subarray(start, start + size);
  }

  private checkUtf8(): void {
    const { bytes } = this;
    // The last character may still be waiting for its other bytes.
    let end = bytes.length;
    if (!this.isLast) while (end > 0 && bytes.length - end < 4 && (bytes[--end] ?? 0) >> 6 === 2);
    if (isUtf8(bytes.subarray(0, end))) return;
    let line = this.line;
    for (let start = 0, at = 0; at < end; at++) {
      if (bytes[at] !== LF && bytes[at] !== CR) continue;
      if (!isUtf8(bytes.subarray(start, at))) break;
      if (bytes[at] === CR || bytes[at - 1] !== CR) line++;
      start = at + 1;
    }
    throw new PlaypenError(
      `${this.source.name}:${line}: the text is not ${this.encoding.toUpperCase()}; name its encoding, ` +
        'such as encoding="windows-1252" or encoding="utf-16le"',
    );
  }
}

async function* transcode(source: ByteSource, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const chunk of source.chunks()) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  } catch (error) {
    if (codeOf(error) !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
    throw new PlaypenError(`${source.name}: the text is not ${encoding}; check the encoding= option`);
  }
}
