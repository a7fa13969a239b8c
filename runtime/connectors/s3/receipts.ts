// An object's metadata lists its latest writes. That tells a run whose commit got no answer whether
// its rows went in, even when other runs have appended since.
import { createHash, randomBytes } from "node:crypto";
import type { Version } from "./object.js";

const WRITES = "playpen-writes";
const BYTES = "playpen-bytes";
// S3 allows 2 KB of metadata, and some of that may be the user's.
const KEPT_WRITES = 40;

/** The mark that one output leaves on the object that it writes. */
export class Receipt {
  constructor(readonly writer = randomBytes(9).toString("base64url")) {}

  /** The metadata for replacing an object. */
  forReplacing(size: number): Record<string, string> {
    return { [WRITES]: `new.${this.writer}`, [BYTES]: String(size) };
  }

  /** The metadata for appending to `base`, whose own is kept. */
  forAppending(base: Version | undefined, size: number): Record<string, string> {
    const writes = [`${fingerprint(base?.etag)}.${this.writer}`, ...writesOf(base)].slice(0, KEPT_WRITES);
    return { ...base?.headers.Metadata, [WRITES]: writes.join(" "), [BYTES]: String(size) };
  }

  /** Whether this output was the last to write a version. */
  isLatestIn(version: Version | undefined): boolean {
    return writesOf(version)[0]?.endsWith(`.${this.writer}`) ?? false;
  }

  /** Whether a version holds this output's rows. */
  isIn(version: Version | undefined): boolean {
    return writesOf(version).some((write) => write.endsWith(`.${this.writer}`));
  }
}

/** Whether `now` lists every write since the version with an ETag, so that one which it does not list never happened. */
export function accountsFor(now: Version | undefined, base: string | undefined): boolean {
  return now?.etag === base || writesOf(now).some((write) => write.startsWith(`${fingerprint(base)}.`));
}

/** Whether a version is just as Playpen wrote it. */
export function isOwnWork({ headers, size }: Version): boolean {
  return headers.Metadata?.[BYTES] === String(size);
}

function writesOf(version: Version | undefined): string[] {
  return version?.headers.Metadata?.[WRITES]?.split(" ") ?? [];
}

function fingerprint(etag = ""): string {
  return createHash("sha256").update(etag).digest("base64url").slice(0, 8);
}
