import { createHash } from "node:crypto";
import {
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  UploadPartCommand,
  UploadPartCopyCommand,
  type CompletedPart,
  type CompleteMultipartUploadRequest,
  type CreateMultipartUploadRequest,
} from "@aws-sdk/client-s3";
import type { Scratch } from "../../connect/staging/scratch.js";
import { abortUpload } from "./abort.js";
import type { OpenUpload } from "./leftovers.js";
import type { S3Object, Version } from "./object.js";

const MIB = 1024 * 1024;
const PART_BYTES = 8 * MIB;
// The server may be silent while it copies a part, so one must not take long.
const COPY_BYTES = 128 * MIB;
// S3 takes 10,000 parts, which copied and sent bytes have to share.
const MOST_SENT_PARTS = 7000;
const MOST_COPIED_PARTS = 2900;
const PARTS_AT_ONCE = 3;

/** The least that S3 takes as a part, other than the last. */
export const SMALLEST_PART = 5 * MIB;

/** What an object is stored with, besides its bytes. */
export type Properties = Omit<CreateMultipartUploadRequest, "Bucket" | "Key">;

/** A multipart upload, of which nothing shows until it is completed. */
export class Upload {
  private readonly parts: CompletedPart[] = [];
  private readonly underWay: Array<Promise<void>> = [];
  private isClosed = false;

  private constructor(
    private readonly object: S3Object,
    private readonly entry: OpenUpload,
    private readonly scratch: Scratch,
  ) {}

  /** Starts an upload, and notes it in the run's journal. */
  static async start(object: S3Object, properties: Properties, scratch: Scratch): Promise<Upload> {
    const { address, connection, name } = object;
    object.signal.throwIfAborted();
    // This request is never cut off, since only its answer tells which upload to abort.
    const { UploadId: id } = await connection.client.send(
      new CreateMultipartUploadCommand({ ...properties, ...address }),
    );
    if (id === undefined) throw new Error("the server gave no upload id; is the endpoint an S3 server?");
    const { Bucket: bucket, Key: key } = address;
    const entry = { id, bucket, key, name, server: connection.server, startedAt: Date.now() };
    try {
      scratch.journal({ upload: entry });
    } catch (error) {
      await abortUpload(connection, entry).catch(() => {});
      throw error;
    }
    return new Upload(object, entry, scratch);
  }

  /** Adds a version of the object itself, which the server copies. It must be at least `SMALLEST_PART`. */
  async copy({ etag, size }: Version): Promise<void> {
    const { address, connection, signal } = this.object;
    const CopySource = [address.Bucket, ...address.Key.split("/")].map(encodeURIComponent).join("/");
    // Equal shares, so that the last is not too small.
    const shares = Math.min(Math.ceil(size / COPY_BYTES), MOST_COPIED_PARTS);
    const edge = (share: number): number => (share === shares ? size : Math.floor(size / shares) * share);
    for (let share = 0; share < shares; share++) {
      await this.addPart(async (PartNumber) => {
        const request = new UploadPartCopyCommand({
          ...this.address(),
          PartNumber,
          CopySource,
          CopySourceIfMatch: etag,
          ...(shares > 1 && { CopySourceRange: `bytes=${edge(share)}-${edge(share + 1) - 1}` }),
        });
        return (await connection.client.send(request, { abortSignal: signal })).CopyPartResult?.ETag;
      });
    }
  }

  /** Adds the last `size` bytes, and waits until the server has every part. */
  async send(chunks: AsyncIterable<Buffer>, size: number): Promise<void> {
    const partBytes = Math.max(PART_BYTES, Math.ceil(size / MOST_SENT_PARTS));
    let left = size;
    let part = Buffer.allocUnsafe(Math.min(partBytes, left));
    let filled = 0;
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length;) {
        if (left === 0) throw new Error("there are more bytes to upload than were written");
        const copied = chunk.copy(part, filled, at);
        [at, filled, left] = [at + copied, filled + copied, left - copied];
        if (filled < part.length) continue;
        await this.sendPart(part);
        [part, filled] = [Buffer.allocUnsafe(Math.min(partBytes, left)), 0];
      }
    }
    if (left > 0) throw new Error("there are fewer bytes to upload than were written");
    if (this.parts.length === 0) await this.sendPart(part);
    await Promise.all(this.underWay);
  }

  /** Makes the parts the object, if the condition holds. */
  async complete(
    condition: Pick<CompleteMultipartUploadRequest, "IfMatch" | "IfNoneMatch">,
  ): Promise<string> {
    const { ETag } = await this.object.connection.client.send(
      new CompleteMultipartUploadCommand({
        ...this.address(),
        ...condition,
        MultipartUpload: { Parts: this.parts },
      }),
    );
    // S3 sends its status before it does the work, so only the body shows success.
    if (ETag === undefined) throw new Error("the server's answer was cut short");
    this.close();
    return ETag;
  }

  /** Drops the upload. If that fails, the journal still lists it. */
  async abort(): Promise<void> {
    if (this.isClosed) return;
    await Promise.allSettled(this.underWay);
    await abortUpload(this.object.connection, this.entry);
    this.close();
  }

  private close(): void {
    this.isClosed = true;
    try {
      this.scratch.journal({ closed: this.entry.id });
    } catch {
      // A full disk must not make a commit look failed. Aborting a closed upload does nothing.
    }
  }

  private sendPart(Body: Buffer): Promise<void> {
    const { connection, signal } = this.object;
    const ContentMD5 = createHash("md5").update(Body).digest("base64");
    return this.addPart(async (PartNumber) => {
      const request = new UploadPartCommand({ ...this.address(), PartNumber, Body, ContentMD5 });
      return (await connection.client.send(request, { abortSignal: signal })).ETag;
    });
  }

  private async addPart(transfer: (number: number) => Promise<string | undefined>): Promise<void> {
    if (this.underWay.length === PARTS_AT_ONCE) await this.underWay.shift();
    const part: CompletedPart = { PartNumber: this.parts.length + 1 };
    const done = transfer(this.parts.push(part)).then((etag) => void (part.ETag = etag));
    // Its failure is thrown when its turn comes to be awaited.
    done.catch(() => {});
    this.underWay.push(done);
  }

  private address(): { Bucket: string; Key: string; UploadId: string } {
    return { ...this.object.address, UploadId: this.entry.id };
  }
}
