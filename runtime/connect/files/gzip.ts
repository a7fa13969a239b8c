import { pipeline, Readable } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import { PlaypenError } from "../../core/errors.js";
import { codeOf, reasonOf } from "../errors.js";
import type { ByteSource, ByteTarget } from "../format.js";

/** Whether a source starts as gzip does. */
export async function isGzipped(source: ByteSource): Promise<boolean> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of source.chunks()) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length >= 2) break;
  }
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** A source's bytes, decompressed. */
export function gunzipped(source: ByteSource): ByteSource {
  return { name: source.name, onUsed: source.onUsed, chunks: () => gunzip(source) };
}

async function* gunzip(source: ByteSource): AsyncGenerator<Buffer> {
  const damaged = (why: string): Error =>
    new PlaypenError(`${source.name}: the gzip data is cut off or damaged: ${why}`);
  const inflater = createGunzip({ chunkSize: 64 * 1024 });
  const input = source.chunks()[Symbol.asyncIterator]();
  let size = 0;
  let lastUsedByte = 0;
  const next = async (): Promise<IteratorResult<Buffer>> => {
    const step = await input.next();
    if (step.done) return step;
    const used = step.value.findLastIndex((byte) => byte !== 0) + 1;
    if (used > 0) lastUsedByte = size + used;
    size += step.value.length;
    return step;
  };
  try {
    pipeline(Readable.from({ [Symbol.asyncIterator]: () => ({ next }) }), inflater, () => {});
    yield* inflater as AsyncIterable<Buffer>;
    // zlib stops in silence at a zero byte after a member. Only padding may follow it.
    while (!(await next()).done);
    if (size === 0) throw damaged("the file is empty");
    if (lastUsedByte > inflater.bytesWritten) throw damaged("other bytes follow its end");
  } catch (error) {
    throw codeOf(error)?.startsWith("Z_") ? damaged(reasonOf(error)) : error;
  } finally {
    await input.return?.();
  }
}

/** A target that compresses what it is given. */
export function gzipped(target: ByteTarget): ByteTarget {
  const deflater = createGzip({ chunkSize: 64 * 1024 });
  const written = (async (): Promise<void> => {
    for await (const chunk of deflater as AsyncIterable<Buffer>) await target.write(chunk);
  })();
  let failWrite: (error: unknown) => void = () => {};
  written.catch((error: unknown) => failWrite(error));
  return {
    async write(bytes: Uint8Array): Promise<void> {
      if (deflater.destroyed) await written;
      await new Promise<void>((resolve, reject) => {
        failWrite = reject;
        deflater.write(bytes, (error) => error ?? resolve());
      });
    },
    async close(): Promise<void> {
      deflater.end();
      await written;
      await target.close();
    },
  };
}
