import type { CsvScanner } from "./scanner.js";

const BOM_START = 0xef;

/** Tells from the length and first byte of two cells that a row is not the header, as it can for nearly every row. */
export class HeaderSieve {
  private readonly marks = new Uint8Array(64 * 256);
  private readonly first: number;
  private readonly last: number;

  constructor(headers: readonly string[]) {
    this.first = Math.max(0, headers.findIndex(Boolean));
    this.last = Math.max(0, headers.findLastIndex(Boolean));
    for (const header of headers.filter(Boolean)) {
      for (const bytes of [header, header.toLowerCase(), header.toUpperCase()].map((text) =>
        Buffer.from(text),
      ))
        this.marks[markOf(bytes.length, bytes[0] as number)] = 1;
    }
  }

  mayBeHeader(scanner: CsvScanner): boolean {
    return (
      this.fits(scanner, this.last) &&
      (this.fits(scanner, this.first) || scanner.bytes[scanner.rowStart] === BOM_START)
    );
  }

  private fits({ bytes, starts, ends, first }: CsvScanner, cell: number): boolean {
    const start = starts[first + cell] as number;
    return this.marks[markOf((ends[first + cell] as number) - start, bytes[start] ?? 0)] === 1;
  }
}

function markOf(length: number, byte: number): number {
  return ((length & 63) << 8) | byte;
}
