import { pipeline, Readable } from "node:stream";
import { promisify } from "node:util";
import { constants, crc32, createGunzip, deflateRaw } from "node:zlib";
import { copyInto } from "../../batch/buffers.js";

/** The start of a gzip file that has no name or time. */
const HEADER = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3);
const PART_BYTES = 256 * 1024;
/** As far back as deflate looks. */
const HISTORY_BYTES = 32 * 1024;
/** As many as Node has threads for. */
const PARTS_AHEAD = 4;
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
  const inflater = createGunzip({ chunkSize: 128 * 1024 });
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

/** A target that compresses what it is given, on several cores. Its parts have a fixed size, so the bytes depend on nothing else. */
export function gzipped(target: ByteTarget): ByteTarget {
  const parts: Array<Promise<Uint8Array>> = [Promise.resolve(HEADER)];
  // Enough that a part is filled again only when it is done, and so is the next, which looks back at it.
  const ring = Buffer.allocUnsafe((PARTS_AHEAD + 2) * PART_BYTES);
  let [part, dictionary] = [ring.subarray(0, PART_BYTES), ring.subarray(0, 0)];
  let [used, size, checksum] = [0, 0, 0];
  const endPart = async (isLast: boolean): Promise<void> => {
    const text = part.subarray(0, used);
    const finishFlush = isLast ? constants.Z_FINISH : constants.Z_SYNC_FLUSH;
    parts.push(promisify(deflateRaw)(text, { dictionary, finishFlush, chunkSize: PART_BYTES / 2 }));
    [checksum, size, dictionary] = [crc32(text, checksum), size + used, text.subarray(-HISTORY_BYTES)];
    [part, used] = [ring.subarray(size % ring.length).subarray(0, PART_BYTES), 0];
    for (const done of parts.splice(0, parts.length - (isLast ? 0 : PARTS_AHEAD)))
      await target.write(await done);
  };
  return {
    async write(bytes: Uint8Array): Promise<void> {
      for (let at = 0; at < bytes.length;) {
        if (used === PART_BYTES) await endPart(false);
        const some = bytes.subarray(at, (at += PART_BYTES - used));
        copyInto(part, used, some);
        used += some.length;
      }
    },
    async close(): Promise<void> {
      await endPart(true);
      await target.write(new Uint8Array(Uint32Array.of(checksum, size).buffer));
      await target.close();
    },
  };
}
