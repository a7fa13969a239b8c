import { createReadStream } from "node:fs";
import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { deserialize, serialize } from "node:v8";
import {
  AckPolicy,
  DiscardPolicy,
  JetStreamApiError,
  jetstreamManager,
  RetentionPolicy,
  type Consumer,
  type JetStreamManager,
  type JsMsg,
} from "@nats-io/jetstream";
import { nanos, type NatsConnection } from "@nats-io/transport-node";
import { ACK_WAIT_MS, type Chunks } from "./protocol.js";

const LARGEST_CHUNK = 512 * 1024;
const REQUEST_MS = 20_000;
const [SMALLEST_STREAM, LARGEST_STREAM] = [2 ** 22, 2 ** 30];
/** JetStream's codes for a stream with no size, and for one that the account or the server has no room for. */
const [SIZE_REQUIRED, TOO_LARGE] = [10_113, [10_002, 10_023, 10_047, 10_122]];

/** The two queues of a stream. */
export type Lane = "tasks" | "results";

/** A message's body: its value, or where that is. */
type Envelope = { readonly bytes: Uint8Array } | { readonly chunks: Chunks };

/** One node's stream in one run: a queue of tasks, a queue of results, and the chunks of large values. */
export class RunStream {
  private readonly chunkBytes: number;

  private constructor(
    readonly id: string,
    private readonly manager: JetStreamManager,
    broker: NatsConnection,
  ) {
    // A chunk is fetched as base64 within JSON, which must fit in a message too.
    this.chunkBytes = Math.min(LARGEST_CHUNK, (broker.info?.max_payload ?? LARGEST_CHUNK) >> 1);
  }

  static async at(broker: NatsConnection, id: string): Promise<RunStream> {
    return new RunStream(
      id,
      await jetstreamManager(broker, { checkAPI: false, timeout: REQUEST_MS }),
      broker,
    );
  }

  async create(): Promise<void> {
    const { id, manager } = this;
    await this.add();
    for (const lane of ["tasks", "results"]) {
      const config = {
        durable_name: lane,
        filter_subject: `playpen.${id}.${lane}`,
        ack_policy: AckPolicy.Explicit,
        max_ack_pending: -1,
      };
      await manager.consumers.add(id, { ...config, ack_wait: nanos(ACK_WAIT_MS) });
    }
  }

  /** An account may insist on a size, which is then reserved. A full stream refuses messages, and drops none. */
  private async add(size?: number): Promise<void> {
    const { id, manager } = this;
    try {
      await manager.streams.add({
        name: id,
        subjects: [`playpen.${id}.>`],
        retention: RetentionPolicy.Workqueue,
        ...(size !== undefined && { max_bytes: size, discard: DiscardPolicy.New }),
      });
    } catch (error) {
      const code = error instanceof JetStreamApiError ? error.code : 0;
      if (code === SIZE_REQUIRED && size === undefined) return this.add(LARGEST_STREAM);
      if (!TOO_LARGE.includes(code) || size === undefined || size <= SMALLEST_STREAM) throw error;
      return this.add(size / 2);
    }
    return undefined;
  }

  async remove(): Promise<void> {
    await this.manager.streams.delete(this.id);
  }

  consumer(lane: Lane): Promise<Consumer> {
    return this.manager.jetstream().consumers.get(this.id, lane);
  }

  /** Queues a value. The broker drops a second with the same `name`, and `release(name)` frees its chunks. */
  async send(lane: Lane, name: string, value: unknown): Promise<void> {
    const bytes = serialize(value);
    const envelope: Envelope =
      bytes.length <= this.chunkBytes ? { bytes } : { chunks: await this.store([bytes], name) };
    await this.manager
      .jetstream()
      .publish(`playpen.${this.id}.${lane}`, serialize(envelope), { msgID: `${lane} ${name}` });
  }

  /** The value that `send` queued, and whether it came in chunks. */
  async open<Value>(message: JsMsg): Promise<{ value: Value; isChunked: boolean }> {
    const envelope = deserialize(message.data) as Envelope;
    if ("bytes" in envelope) return { value: deserialize(envelope.bytes) as Value, isChunked: false };
    return { value: await this.value<Value>(envelope.chunks), isChunked: true };
  }

  /** Keeps bytes of any size in the stream. */
  async store(
    pieces: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
    name: string = randomUUID(),
  ): Promise<Chunks> {
    const chunks: number[] = [];
    for await (const piece of pieces) {
      for (let at = 0; at < piece.length; at += this.chunkBytes) {
        chunks.push(
          (
            await this.manager
              .jetstream()
              .publish(`playpen.${this.id}.chunks.${name}`, piece.subarray(at, at + this.chunkBytes))
          ).seq,
        );
      }
    }
    return chunks;
  }

  storeFile(path: string, name?: string): Promise<Chunks> {
    return this.store(createReadStream(path, { highWaterMark: this.chunkBytes }), name);
  }

  async fetchFile(chunks: Chunks, path: string): Promise<string> {
    await writeFile(path, this.fetch(chunks), { mode: 0o600 });
    return path;
  }

  private async *fetch(chunks: Chunks): AsyncGenerator<Uint8Array> {
    for (const seq of chunks) {
      const message = await this.manager.streams.getMessage(this.id, { seq });
      if (message === null) throw new ReleasedError("a part of the message is gone");
      yield message.data;
    }
  }

  /** The value whose serialized bytes are in these chunks. */
  async value<Value>(chunks: Chunks): Promise<Value> {
    const parts: Uint8Array[] = [];
    for await (const part of this.fetch(chunks)) parts.push(part);
    return deserialize(Buffer.concat(parts)) as Value;
  }

  async release(name: string): Promise<void> {
    await this.manager.streams.purge(this.id, { filter: `playpen.${this.id}.chunks.${name}` });
  }

  /** Whether `send` would cut a value of about this many bytes into chunks. */
  mayChunk(size: number): boolean {
    return size > this.chunkBytes / 2;
  }
}

/** The chunks of a message have been released, which means that its task is done. */
export class ReleasedError extends Error {}
