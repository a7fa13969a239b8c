import { setMaxListeners } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { GetObjectCommand, HeadObjectCommand, type HeadObjectOutput } from "@aws-sdk/client-s3";
import type { Endpoint } from "../../connect/connector.js";
import type { ByteSource } from "../../connect/format.js";
import { PlaypenError } from "../../core/errors.js";
import { connect, SILENCE_MS, type Connection } from "./client.js";
import { explainS3, isConflict, nameOf, ObjectChanged } from "./failure.js";

const RESUMES = 3;
const RESUME_PAUSE_MS = 200;

/** One state of an object. */
export interface Version {
  readonly etag: string;
  readonly size: number;
  readonly headers: HeadObjectOutput;
}

/** A key in a bucket, which may or may not hold an object. */
export class S3Object {
  private readonly stopper = new AbortController();
  /** Aborts when nothing more is to be read or uploaded. */
  readonly signal: AbortSignal = this.stopper.signal;

  private constructor(
    readonly connection: Connection,
    readonly address: { readonly Bucket: string; readonly Key: string },
    /** The name to show in messages and records. */
    readonly name: string,
  ) {
    setMaxListeners(0, this.signal);
  }

  /** The same for every statement that names it, as a sink's `identity` is. */
  get identity(): string {
    return `s3://${this.address.Bucket}/${this.address.Key}`;
  }

  /** The object that a statement names. */
  static async at({ path, run }: Pick<Endpoint, "path" | "run">): Promise<S3Object> {
    const [, Bucket, Key] = /^s3:\/\/(\w[\w.-]*)\/(.*[^/])$/is.exec(path.text) ?? [];
    if (Bucket === undefined || Key === undefined)
      throw new PlaypenError(`${path.shown} does not name an object, as s3://bucket/key does`);
    const connection = await run
      .shared("s3", () => {
        for (const name of ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]) run.secrets.readEnv(name);
        return connect();
      })
      .catch((error: unknown) => Promise.reject(explainS3(`cannot reach ${path.shown}`, error)));
    const object = new S3Object(connection, { Bucket, Key }, path.shown);
    run.onEnd(() => {
      object.stop();
      connection.client.destroy();
    });
    return object;
  }

  stop(): void {
    this.stopper.abort();
  }

  /** The version that is there now, if there is one. */
  async current(): Promise<Version | undefined> {
    const { client } = this.connection;
    const sending = { abortSignal: this.signal };
    try {
      // The answer to a HEAD has no body, so it could not say what is wrong.
      const request = new GetObjectCommand({ ...this.address, Range: "bytes=0-0" });
      const { Body, ...headers } = await client.send(request, sending);
      const body = (Body as Readable).on("error", () => {});
      if (headers.ContentLength === 1) body.resume();
      else body.destroy();
      return versionOf(headers, headers.ContentRange?.split("/")[1] ?? headers.ContentLength);
    } catch (error) {
      if (nameOf(error) === "NoSuchKey") return undefined;
      if (nameOf(error) !== "InvalidRange") throw error;
      const headers = await client.send(new HeadObjectCommand(this.address), sending);
      return versionOf(headers, headers.ContentLength);
    }
  }

  /** The bytes of one version, from `start` on. */
  bytes(version: Version, start = 0): ByteSource {
    return {
      name: this.name,
      version: version.etag,
      size: version.size - start,
      chunks: () => this.read(version, start),
    };
  }

  private async *read(version: Version, start: number): AsyncGenerator<Buffer> {
    for (let at = start, failures = 0; at < version.size;) {
      let hasBegun = false;
      try {
        const body = await this.open(version, at);
        hasBegun = true;
        for await (const chunk of whileItFlows(body)) {
          at += chunk.length;
          failures = 0;
          yield chunk;
        }
        if (at < version.size) throw new Error("the server's answer was cut short");
      } catch (error) {
        if (isConflict(error))
          throw new ObjectChanged(`cannot read ${this.name}: it was changed or deleted during the run`);
        // The SDK has already repeated a request that got no answer.
        if (!hasBegun || ++failures > RESUMES) throw explainS3(`cannot read ${this.name}`, error);
        await sleep(failures * RESUME_PAUSE_MS);
      }
    }
  }

  private async open({ etag, size }: Version, start: number): Promise<Readable> {
    const { Body, ETag, ContentLength } = await this.connection.client.send(
      new GetObjectCommand({ ...this.address, IfMatch: etag, Range: `bytes=${start}-` }),
      { abortSignal: this.signal },
    );
    const body = (Body as Readable).on("error", () => {});
    // A server or proxy that ignored either header would otherwise mix versions or repeat rows.
    if (ETag === etag && ContentLength === size - start) return body;
    body.destroy();
    throw ETag === etag ? new Error("the server did not send the bytes asked for") : new ObjectChanged();
  }
}

function versionOf(headers: HeadObjectOutput, length: string | number | undefined): Version {
  const size = Number(length);
  if (headers.ETag === undefined || !Number.isSafeInteger(size))
    throw new Error("the server gave no ETag or size; is the endpoint an S3 server?");
  return { etag: headers.ETag, size, headers };
}

/** A body's chunks. Only the time spent waiting for the server counts as silence. */
async function* whileItFlows(body: Readable): AsyncGenerator<Buffer> {
  const watch = (): NodeJS.Timeout =>
    setTimeout(() => body.destroy(new Error("the server stopped sending")), SILENCE_MS);
  let timer = watch();
  try {
    for await (const chunk of body as AsyncIterable<Buffer>) {
      clearTimeout(timer);
      yield chunk;
      timer = watch();
    }
  } finally {
    clearTimeout(timer);
  }
}
