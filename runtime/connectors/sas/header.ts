import { MAX_ROW_BYTES } from "../../connect/limits.js";
import { PlaypenError } from "../../core/errors.js";

/** How many of a file's opening bytes `parseHeader` needs. */
export const HEADER_BYTES = 1024;

const MAGIC = Buffer.from("c2ea8160b31411cfbd92080009c7318c181f1011", "hex");
const MAGIC_AT = 12;
const WIDE = 0x33;
const MAX_PAGE_BYTES = 2 * MAX_ROW_BYTES;

/** The error for a file that contradicts itself. */
export function damaged(name: string, why: string): PlaypenError {
  return new PlaypenError(`${name}: the SAS file is cut off or damaged: ${why}`);
}

/** Reads whole numbers in one file's byte order and word size, never past the end of their bytes. */
export class Layout {
  constructor(
    readonly name: string,
    readonly wordBytes: 4 | 8,
    readonly isLittleEndian: boolean,
  ) {}

  uint(bytes: Buffer, at: number, size: 1 | 2 | 4): number {
    if (at + size > bytes.length) throw damaged(this.name, "a part of its description is too short");
    return this.isLittleEndian ? bytes.readUIntLE(at, size) : bytes.readUIntBE(at, size);
  }

  word(bytes: Buffer, at: number): number {
    const first = this.uint(bytes, at, 4);
    if (this.wordBytes === 4) return first;
    const second = this.uint(bytes, at + 4, 4);
    return this.isLittleEndian ? second * 2 ** 32 + first : first * 2 ** 32 + second;
  }
}

/** What a file's opening bytes say about the rest. */
export interface Header {
  readonly layout: Layout;
  readonly headerBytes: number;
  readonly pageBytes: number;
  readonly pageCount: number;
  readonly encodingCode: number;
  /** Whether the release is the one that other programs, such as Stat/Transfer, claim to be. */
  readonly isImitation: boolean;
}

/** Reads the opening bytes of the file `name`, which are fewer than `HEADER_BYTES` if it ends early. */
export function parseHeader(name: string, bytes: Buffer): Header {
  if (bytes.length === 0) throw damaged(name, "it is empty");
  if (!bytes.subarray(MAGIC_AT, MAGIC_AT + MAGIC.length).equals(MAGIC)) {
    const isTransport = /^(HEADER RECORD|\*\*COMPRESSED)/.test(bytes.toString("latin1", 0, 16));
    const what = isTransport ? "a SAS transport file, not a" : "not a";
    throw new PlaypenError(`${name}: it is ${what} SAS data set (.sas7bdat)`);
  }
  if (bytes.length < HEADER_BYTES) throw damaged(name, "it ends within its header");
  if (bytes.readUInt8(37) > 1) throw damaged(name, "its byte order is unknown");
  const layout = new Layout(name, bytes[32] === WIDE ? 8 : 4, bytes[37] === 1);
  const sizesAt = bytes[35] === WIDE ? 200 : 196;
  const headerBytes = layout.uint(bytes, sizesAt, 4);
  const pageBytes = layout.uint(bytes, sizesAt + 4, 4);
  if (headerBytes < HEADER_BYTES || pageBytes < 512 || Math.max(headerBytes, pageBytes) > MAX_PAGE_BYTES) {
    throw damaged(name, "the size of its header or pages is out of range");
  }
  const releaseAt = sizesAt + 16 + layout.wordBytes;
  return {
    layout,
    headerBytes,
    pageBytes,
    pageCount: layout.word(bytes, sizesAt + 8),
    encodingCode: bytes.readUInt8(70),
    isImitation: /^[89]\.0000[A-Z]0$/.test(bytes.toString("latin1", releaseAt, releaseAt + 8)),
  };
}
