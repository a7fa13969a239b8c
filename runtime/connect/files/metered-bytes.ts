import { digestOf, Hasher, type Digest } from "../digest.js";
import type { ByteSource } from "../format.js";

/** A store's bytes, with a measure of how far their reader has come, and the digest of what it has read. */
export class MeteredBytes implements ByteSource {
  readonly name: string;
  readonly path: string | undefined;
  /** NaN if it is not known, as for a pipe. */
  readonly size: number;

  private taken: number | undefined;
  private used: number | undefined;
  private whole: Digest | undefined;

  constructor(
    private readonly source: ByteSource,
    private readonly hashes: boolean,
  ) {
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
    const hasher = this.hashes && this.whole === undefined ? new Hasher() : undefined;
    let taken = 0;
    for await (const chunk of this.source.chunks(preferredSize)) {
      this.taken = taken += chunk.length;
      hasher?.add(chunk);
      yield chunk;
    }
    this.whole ??= hasher?.end();
  }

  /** A reader that jumps about in a file has made no pass over it, so this makes one. `confirm` then shows that both saw the same bytes. */
  async digest(): Promise<Digest | undefined> {
    return (
      this.whole ?? (this.hashes && this.source.version !== undefined ? digestOf(this.source) : undefined)
    );
  }
}
