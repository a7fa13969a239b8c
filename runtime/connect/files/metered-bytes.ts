import type { ByteSource } from "../format.js";

/** A store's bytes, with a measure of how far their reader has come. */
export class MeteredBytes implements ByteSource {
  readonly name: string;
  readonly path: string | undefined;
  /** NaN if it is not known, as for a pipe. */
  readonly size: number;

  private taken: number | undefined;
  private used: number | undefined;

  constructor(private readonly source: ByteSource) {
    this.name = source.name;
    this.path = source.path;
    this.size = source.size || NaN;
  }

  /** A reader that opens the path has got all of the file at once. */
  get share(): number {
    return this.taken === undefined ? (this.used ?? 0) : (this.taken / this.size) * (this.used ?? 1);
  }

  readonly onUsed = (share: number): void => {
    this.used = share;
  };

  async *chunks(preferredSize?: number): AsyncGenerator<Buffer> {
    let taken = 0;
    for await (const chunk of this.source.chunks(preferredSize)) {
      this.taken = taken += chunk.length;
      yield chunk;
    }
  }
}
