import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { PlaypenError } from "../core/errors.js";
import { frameOf, readFrame, readFrames } from "./frames.js";

const CAPACITY = 4 * 1024 * 1024;
/** Roughly what the objects around an item's bytes take. */
const OVERHEAD = 1024;

/** What a queue held: its first items, and the file of the rest if there were more. */
export interface Spilled<Item> {
  readonly items: readonly Item[];
  readonly file?: string | undefined;
}

/** Plain data, first in and first out, that goes to disk past some size. `post` is synchronous, so this is too. */
export class SpillQueue<Item> {
  /** The size of the items in memory. */
  size = 0;

  private readonly held: Array<{ item: Item; size: number }> = [];
  private file: { path: string; descriptor: number; readAt: number; writeAt: number } | undefined;

  constructor(private readonly newPath: () => string) {}

  get isEmpty(): boolean {
    return this.held.length === 0 && this.file === undefined;
  }

  get hasSpilled(): boolean {
    return this.file !== undefined;
  }

  push(item: Item, size: number): void {
    if (this.file === undefined && this.size + this.held.length * OVERHEAD < CAPACITY) {
      this.held.push({ item, size });
      this.size += size;
      return;
    }
    const frame = frameOf(item);
    try {
      const path = this.file?.path ?? this.newPath();
      this.file ??= { path, descriptor: openSync(path, "a+", 0o600), readAt: 0, writeAt: 0 };
      writeFileSync(this.file.descriptor, frame);
      this.file.writeAt += frame.length;
    } catch (error) {
      throw new PlaypenError(`cannot spill rows to disk: ${(error as Error).message}`, { cause: error });
    }
  }

  /** The oldest item. Those in memory come first, since none joins them while any is on disk. */
  shift(): Item | undefined {
    const [first, { file }] = [this.held.shift(), this];
    this.size -= first?.size ?? 0;
    if (first !== undefined || file === undefined) return first?.item;
    const frame = readFrame<Item>(file.descriptor, file.readAt);
    file.readAt = frame?.next ?? file.writeAt;
    if (file.readAt === file.writeAt) this.clear();
    return frame?.value;
  }

  /** Hands over all that has been pushed, none of which may have been shifted. The file is then the caller's. */
  take(): Spilled<Item> {
    const { file } = this;
    if (file !== undefined) closeSync(file.descriptor);
    [this.file, this.size] = [undefined, 0];
    return { items: this.held.splice(0).map(({ item }) => item), file: file?.path };
  }

  clear(): void {
    const { file } = this.take();
    if (file !== undefined) rmSync(file, { force: true });
  }
}

/** The items that a queue has handed over. It removes their file. */
export function* unspill<Item>({ items, file }: Spilled<Item>): Generator<Item> {
  yield* items;
  if (file === undefined) return;
  yield* readFrames<Item>(file);
  rmSync(file);
}
