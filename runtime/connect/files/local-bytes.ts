import {
  closeSync,
  constants,
  existsSync,
  fdatasync,
  fsync,
  fsyncSync,
  openSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { copyFile, link, open } from "node:fs/promises";
import { Socket } from "node:net";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { PlaypenError } from "../../core/errors.js";
import { digestOf, Hasher, type Digest } from "../digest.js";
import { explain } from "../errors.js";
import type { ByteSource, ByteTarget } from "../format.js";
import { fileVersion } from "./paths.js";

// Rows from a chunk this size are used up before the garbage collector would have to keep them.
const CHUNK_BYTES = 64 * 1024;
const SYNC_BYTES = 16 * 1024 * 1024;

/** The bytes of a local file, as it is now. */
export function localBytes(path: string, name: string): ByteSource {
  const version = fileVersion(path);
  let isPipe = false;
  return {
    name,
    path,
    version,
    confirm(): void {
      if (version !== undefined && fileVersion(path) !== version)
        throw new PlaypenError(`${name} changed while it was being read; run again once it is complete`);
    },
    get size(): number | undefined {
      try {
        return statSync(path).size;
      } catch {
        // Reading it will say what is wrong.
        return undefined;
      }
    },
    async *chunks(size?: number): AsyncGenerator<Buffer> {
      if (isPipe)
        throw new PlaypenError(`${name} has to be read twice, which a pipe cannot be; save it as a file`);
      try {
        const stat = statSync(path);
        // Among thousands of small files, a wait for each open, read and close takes longer than the rows do. One lets messages in.
        if (stat.isFile() && stat.size > 0 && stat.size <= (size ?? CHUNK_BYTES)) {
          await setImmediate();
          yield readFileSync(path);
          return;
        }
        isPipe = stat.isFIFO();
        // A plain read of a named pipe waits where no signal can end it.
        yield* (
          isPipe
            ? new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false })
            : fileChunks(path, size)
        ) as AsyncIterable<Buffer>;
      } catch (error) {
        throw explain(`cannot read ${name}`, error);
      }
    },
  };
}

async function* fileChunks(path: string, size: number | undefined): AsyncGenerator<Buffer> {
  const [file, shared] = [await open(path), size === undefined ? undefined : Buffer.allocUnsafe(size)];
  try {
    for (;;) {
      const { buffer, bytesRead } = await file.read({ buffer: shared ?? Buffer.allocUnsafe(CHUNK_BYTES) });
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** A new local file that is being written. `name` is the output that it is to become. */
export class LocalTarget implements ByteTarget {
  /** Once it is complete, if it is hashed. */
  digest: Digest | undefined;

  private hasher: Hasher | undefined;
  private descriptor: number | undefined;
  private unsynced = 0;
  private syncing = Promise.resolve();

  constructor(
    readonly path: string,
    private readonly name: string,
    /** Whether the file itself is published. Any other is read back once, and need never reach the disk. */
    private readonly isKept = false,
    private readonly mode = isKept ? 0o666 : 0o600,
  ) {}

  /** Has the digest of all that is written taken, if the run is recorded. */
  hashFor({ isJournalled }: { readonly isJournalled: boolean }): this {
    if (isJournalled) this.hasher = new Hasher();
    return this;
  }

  /** In place of being written, becomes a file that an earlier run has left under one of some paths. */
  async adopt(paths: readonly string[], sha256: string | undefined): Promise<void> {
    const [found] = paths.filter((path) => existsSync(path));
    const name = `the staged copy of ${this.name}`;
    if (found !== undefined) {
      await link(found, this.path)
        .catch(() => copyFile(found, this.path))
        .catch((error: unknown) => Promise.reject(explain(`cannot take over ${name}`, error)));
      await syncFile(this.path, this.name);
      this.digest = await digestOf(localBytes(this.path, name));
    }
    if (found === undefined || this.digest?.sha256 !== sha256)
      throw new PlaypenError(`${name} has been ${found ? "changed" : "removed"}; run without --resume`);
  }

  async write(bytes: Uint8Array): Promise<void> {
    this.hasher?.add(bytes);
    await this.attempt((descriptor) => writeFileSync(descriptor, bytes));
    if (!this.isKept || (this.unsynced += bytes.length) < SYNC_BYTES) return;
    // The disk catches up in the background, which leaves little for `close` to wait for.
    this.unsynced = 0;
    this.syncing = this.syncing.then(() => this.attempt(promisify(fdatasync)));
    this.syncing.catch(() => {});
  }

  async close(): Promise<void> {
    this.digest ??= this.hasher?.end();
    await this.syncing;
    // Some file systems only report a full disk on a sync or a close.
    await this.attempt(async (descriptor) => {
      if (this.isKept) await promisify(fsync)(descriptor);
      this.release();
    });
  }

  /** Lets go of the file, complete or not. */
  release(): void {
    const { descriptor = -1 } = this;
    this.descriptor = -1;
    if (descriptor >= 0) closeSync(descriptor);
  }

  private async attempt(action: (descriptor: number) => void | Promise<void>): Promise<void> {
    try {
      await action((this.descriptor ??= openSync(this.path, "wx", this.mode)));
    } catch (error) {
      throw explain(`cannot write ${this.name}`, error);
    }
  }
}

/** Waits until a file is on the disk. `name` is the output that it is for. */
export async function syncFile(path: string, name: string): Promise<void> {
  try {
    const file = await open(path, process.platform === "win32" ? "r+" : "r");
    await file.sync().finally(() => file.close());
  } catch (error) {
    throw explain(`cannot write ${name}`, error);
  }
}

/** Waits until a folder's new names are on the disk. */
export function syncFolder(path: string): void {
  let descriptor: number | undefined;
  try {
    fsyncSync((descriptor = openSync(path, "r")));
  } catch {
    // Windows and some network drives cannot do this, and the names are in place all the same.
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
