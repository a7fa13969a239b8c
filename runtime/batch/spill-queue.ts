import { closeSync, ftruncateSync, openSync, readSync, writeSync } from "node:fs";
import { explain } from "../connect/errors.js";
import { marshal, unmarshal } from "../core/wire/marshal.js";
import type { QueueSpec } from "../engine/process.js";
import type { Batch, Origin } from "./batch.js";

type Sender = { readonly queue: QueueSpec; readonly describe: Origin["describe"] | undefined };

const HEADER_NUMBERS = 4;

/** Batches waiting on disk, first in, first out. `post` is synchronous, so this is too. */
export class SpillFile {
  private descriptor: number | undefined;
  private readAt = 0;
  private writeAt = 0;
  /** What the file cannot hold. There is one for each writer, however many batches it sends. */
  private readonly senders: Sender[] = [];

  constructor(private readonly newPath: () => string) {}

  get isEmpty(): boolean {
    return this.readAt === this.writeAt;
  }

  push({ queue, rows, bytes, origin }: Batch): void {
    const describe = origin?.describe;
    let sender = this.senders.findIndex((known) => known.queue === queue && known.describe === describe);
    if (sender < 0) sender = this.senders.push({ queue, describe }) - 1;
    const body = marshal(queue.table, rows);
    const places = Float64Array.from(origin?.places ?? []);
    try {
      this.descriptor ??= openSync(this.newPath(), "w+", 0o600);
      for (const part of [Float64Array.of(sender, bytes, places.length, body.length), places, body]) {
        for (let done = 0; done < part.byteLength;) {
          done += writeSync(this.descriptor, part, done, part.byteLength - done, this.writeAt + done);
        }
        this.writeAt += part.byteLength;
      }
    } catch (error) {
      throw explain(`cannot spill queue ${queue.name} to disk`, error);
    }
  }

  shift(): Batch | undefined {
    if (this.descriptor === undefined || this.isEmpty) return undefined;
    const [sender = 0, bytes = 0, placeCount = 0, size = 0] = this.fill(
      this.descriptor,
      new Float64Array(HEADER_NUMBERS),
    );
    const places = this.fill(this.descriptor, new Float64Array(placeCount));
    const { queue, describe } = this.senders[sender] as Sender;
    const rows = unmarshal(queue.table, this.fill(this.descriptor, new Uint8Array(size)));
    if (this.isEmpty) {
      ftruncateSync(this.descriptor);
      this.readAt = this.writeAt = 0;
    }
    return { queue, rows, bytes, origin: describe && { describe, places }, isShared: false };
  }

  /** Drops whatever is left. The file itself goes with the run's scratch folder. */
  close(): void {
    if (this.descriptor !== undefined) {
      ftruncateSync(this.descriptor);
      closeSync(this.descriptor);
    }
    this.descriptor = undefined;
    this.readAt = this.writeAt = 0;
  }

  private fill<View extends Float64Array | Uint8Array>(descriptor: number, view: View): View {
    const size = readSync(descriptor, view, 0, view.byteLength, this.readAt);
    if (size !== view.byteLength) throw new Error("a spill file is shorter than what was written to it");
    this.readAt += size;
    return view;
  }
}
