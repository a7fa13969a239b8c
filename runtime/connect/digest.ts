import { createHash } from "node:crypto";

/** The size of some bytes, and their hash as `sha256sum` prints it. */
export interface Digest {
  readonly bytes: number;
  readonly sha256: string;
}

/** The hash of some bytes, or of text as UTF-8. */
export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

/** Takes the digest of bytes that come a part at a time. */
export class Hasher {
  private readonly hash = createHash("sha256");
  private bytes = 0;

  add(part: Uint8Array): void {
    this.hash.update(part);
    this.bytes += part.length;
  }

  /** It can be asked only once. */
  end(): Digest {
    return { bytes: this.bytes, sha256: this.hash.digest("hex") };
  }
}

/** Reads bytes to their end, for their digest. */
export async function digestOf(source: { chunks(size: number): AsyncIterable<Uint8Array> }): Promise<Digest> {
  const hasher = new Hasher();
  for await (const chunk of source.chunks(1024 * 1024)) hasher.add(chunk);
  return hasher.end();
}
