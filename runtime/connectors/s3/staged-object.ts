import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { EndpointSpec } from "../../connect/connector.js";
import { InDoubtError } from "../../connect/errors.js";
import { localBytes, LocalTarget, syncFile } from "../../connect/files/local-bytes.js";
import { COMMIT_ORDER, type Change, type Target } from "../../connect/staging/change.js";
import type { Scratch } from "../../connect/staging/scratch.js";
import type { StagedBytes } from "../../connect/staging/staged-sink.js";
import { PlaypenError } from "../../core/errors.js";
import type { Appender } from "./append.js";
import { causeOf, explainLookup, explainS3, isConflict, isRefusal, nameOf } from "./failure.js";
import type { S3Object, Version } from "./object.js";
import { accountsFor, Receipt } from "./receipts.js";
import { SMALLEST_PART, Upload, type Properties } from "./upload.js";

// Of the runs that race, one wins each round.
const MOST_RACES = 60;
const MOST_UNANSWERED = 3;
const LOOKS = 4;
const PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;

/** An upload, for the journal. */
export interface ObjectPlan extends EndpointSpec {
  readonly kind: "s3";
  readonly server: string;
  /** The local file of its bytes. */
  readonly staged: string;
  readonly hasRows: boolean;
  /** Its mark in the object's metadata. */
  readonly writer: string;
}

/** An object whose bytes are written to local disk, uploaded out of sight, and then shown in one step. */
export class StagedObject implements StagedBytes, Change {
  readonly order = COMMIT_ORDER.object;
  readonly name: string;
  readonly identity: string;
  readonly target: Target;
  readonly appends: boolean;
  readonly bytes: LocalTarget;
  version: string | undefined;

  private readonly mark: Receipt;
  /** The version that an append builds on. */
  private base: Version | undefined;
  private upload: Upload | undefined;
  private preparing: Promise<void> | undefined;
  private races = 0;

  constructor(
    private readonly object: S3Object,
    private readonly scratch: Scratch,
    /** Without it, the object is replaced. */
    private readonly appender: Appender | undefined,
    private readonly origin: EndpointSpec,
    /** What a run that stopped has left, if this is to finish its work. */
    earlier?: ObjectPlan,
  ) {
    this.name = object.name;
    this.identity = object.identity;
    this.target = { key: `${object.connection.server} ${this.identity}` };
    this.appends = appender !== undefined;
    this.bytes = new LocalTarget(earlier?.staged ?? scratch.newPath("output"), object.name);
    this.mark = new Receipt(earlier?.writer);
  }

  /** Fails early if the bucket cannot be reached, or the rows would not fit the object. */
  async check(): Promise<void> {
    try {
      const version = await this.object.current();
      if (version !== undefined) await this.appender?.check(version);
    } catch (error) {
      // Replacing an object does not need it to be readable.
      const isUnreadable = ["AccessDenied", "InvalidObjectState"].includes(nameOf(error));
      if (!isConflict(error) && (this.appends || !isUnreadable))
        throw this.appends ? explainLookup(`cannot append to ${this.name}`, error) : this.explain(error);
    }
  }

  adopted(rows: number): void {
    if (this.appender !== undefined) this.appender.hasRows = rows > 0;
  }

  async prepare(): Promise<void> {
    this.preparing = this.appender ? this.uploadAppended(this.appender) : this.uploadAlone();
    // A later run may have to upload these bytes again, even after a power cut.
    await Promise.all([this.preparing, syncFile(this.bytes.path, this.name)]).catch((error: unknown) =>
      Promise.reject(this.explain(error)),
    );
  }

  async change(): Promise<Change> {
    return this;
  }

  plan(): ObjectPlan {
    return {
      ...this.origin,
      kind: "s3",
      server: this.object.connection.server,
      staged: this.bytes.path,
      hasRows: this.appender?.hasRows ?? true,
      writer: this.mark.writer,
    };
  }

  /** The version that an append builds on. */
  async receipt(): Promise<string | undefined> {
    return this.base?.etag;
  }

  /** Whether the object has this output's rows, if that can be told. No upload of them may still be open. */
  async isMade(baseEtag: string | undefined): Promise<boolean | undefined> {
    const now = await this.object.current().catch((error: unknown) => {
      if (this.appends) throw this.explain(error);
      return null;
    });
    if (now === null) return undefined;
    return this.isIn(now) || (!this.appends || accountsFor(now, baseEtag) ? false : undefined);
  }

  async commit(): Promise<void> {
    try {
      await (this.appender ? this.commitAppended(this.appender) : this.commitAlone());
    } catch (error) {
      throw this.explain(error);
    }
  }

  async abort(): Promise<void> {
    this.bytes.release();
    this.object.stop();
    await this.preparing?.catch(() => {});
    await this.upload?.abort();
  }

  /** Whether a version holds this output's rows. If nothing has been appended since, it is the one that they have made. */
  private isIn(version: Version | undefined): boolean {
    if (this.appends && this.mark.isLatestIn(version)) this.version = version?.etag;
    return this.mark.isIn(version);
  }

  private async uploadAlone(): Promise<void> {
    const { size } = statSync(this.bytes.path);
    const Metadata = this.mark.forReplacing(size);
    this.upload = await Upload.start(this.object, { Metadata }, this.scratch);
    await this.upload.send(this.staged(), size);
  }

  private async commitAlone(): Promise<void> {
    try {
      await this.upload?.complete({});
    } catch (error) {
      if (isRefusal(error) || !this.mark.isIn(await this.lookAfter(error))) throw error;
    }
  }

  /** Uploads the object as it is now with the rows added. It leaves no upload if there is nothing to add. */
  private async uploadAppended(appender: Appender): Promise<void> {
    for (; ; await this.giveWay()) {
      await this.dropUpload();
      this.upload = undefined;
      const base = (this.base = await this.object.current());
      // A commit that seemed lost may have arrived late.
      if (this.isIn(base)) return;
      try {
        const kept = base !== undefined && (await appender.check(base)) ? base : undefined;
        if (kept !== undefined && !appender.hasRows) return void (this.version = kept.etag);
        return await this.uploadAfter(kept, kept ? await appender.joint(kept) : appender.header());
      } catch (error) {
        if (!isConflict(error)) throw error;
      }
    }
  }

  private async uploadAfter(kept: Version | undefined, joint: Buffer): Promise<void> {
    const added = joint.length + statSync(this.bytes.path).size;
    const Metadata = this.mark.forAppending(this.base, (kept?.size ?? 0) + added);
    this.upload = await Upload.start(this.object, { ...propertiesOf(this.base), Metadata }, this.scratch);
    if (kept !== undefined && kept.size < SMALLEST_PART) {
      const old = this.object.bytes(kept).chunks();
      return this.upload.send(chain(old, [joint], this.staged()), kept.size + added);
    }
    if (kept !== undefined) await this.upload.copy(kept);
    await this.upload.send(chain([joint], this.staged()), added);
  }

  private async commitAppended(appender: Appender): Promise<void> {
    for (let unanswered = 0; this.upload !== undefined;) {
      const { base, upload } = this;
      // MinIO accepts If-Match for a missing key, which would bring a deleted object back.
      if ((await this.object.current())?.etag === base?.etag) {
        try {
          this.version = await upload.complete(base ? { IfMatch: base.etag } : { IfNoneMatch: "*" });
          return;
        } catch (error) {
          if (!isRefusal(error)) {
            const now = await this.lookAfter(error);
            if (this.isIn(now)) return;
            if (!accountsFor(now, base?.etag)) throw this.inDoubt(error);
            if (now?.etag === base?.etag && ++unanswered === MOST_UNANSWERED) throw error;
          } else if (!isConflict(error)) {
            throw error;
          }
        }
      }
      await this.giveWay();
      await this.uploadAppended(appender);
    }
  }

  /** The object after a commit with no clear answer. The upload goes first, so that it cannot land later. */
  private async lookAfter(failure: unknown): Promise<Version | undefined> {
    for (let look = 1; look <= LOOKS; look++) {
      try {
        const isClosed = await this.dropUpload();
        const now = await this.object.current();
        if (isClosed || this.mark.isIn(now)) return now;
      } catch {
        // The server may yet come back.
      }
      if (look < LOOKS) await setTimeout(PAUSE_MS * 3 ** look);
    }
    throw this.inDoubt(failure);
  }

  /** Whether the upload is closed now. One that is not stays in the journal. */
  private async dropUpload(): Promise<boolean> {
    try {
      await this.upload?.abort();
      return true;
    } catch {
      return false;
    }
  }

  private async giveWay(): Promise<void> {
    if (++this.races > MOST_RACES)
      throw new PlaypenError(`cannot append to ${this.name}: other writers keep changing it`);
    const longest = Math.min(PAUSE_MS * this.races, LONGEST_PAUSE_MS);
    await setTimeout(Math.random() * longest, undefined, { signal: this.object.signal });
  }

  private staged(): AsyncIterable<Buffer> {
    return localBytes(this.bytes.path, `the staged copy of ${this.name}`).chunks();
  }

  private inDoubt(failure: unknown): PlaypenError {
    return new InDoubtError(
      `cannot tell whether ${this.name} was ${this.appends ? "appended to" : "replaced"}: ` +
        causeOf(failure),
    );
  }

  private explain(error: unknown): PlaypenError {
    return explainS3(`cannot ${this.appends ? "append to" : "write"} ${this.name}`, error);
  }
}

/** What an append carries over, since to S3 it makes a new object. */
function propertiesOf(version: Version | undefined): Properties {
  const headers = version?.headers ?? {};
  return {
    CacheControl: headers.CacheControl,
    ContentDisposition: headers.ContentDisposition,
    ContentEncoding: headers.ContentEncoding,
    ContentLanguage: headers.ContentLanguage,
    ContentType: headers.ContentType,
    StorageClass: headers.StorageClass,
    ServerSideEncryption: headers.ServerSideEncryption,
    SSEKMSKeyId: headers.SSEKMSKeyId,
    ...(headers.ObjectLockLegalHoldStatus === "ON" && { ObjectLockLegalHoldStatus: "ON" }),
    ...(Number(headers.ObjectLockRetainUntilDate) > Date.now() && {
      ObjectLockMode: headers.ObjectLockMode,
      ObjectLockRetainUntilDate: headers.ObjectLockRetainUntilDate,
    }),
  };
}

async function* chain(...sources: Array<AsyncIterable<Buffer> | Buffer[]>): AsyncGenerator<Buffer> {
  for (const source of sources) yield* source;
}
