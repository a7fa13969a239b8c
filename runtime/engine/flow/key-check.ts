import { closeSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import type { Batch, Column } from "../../batch/batch.js";
import { frameOf, readFrame } from "../../batch/frames.js";
import { keyFields, showKey } from "../../batch/keys.js";
import { valuesOf } from "../../batch/rows.js";
import { explain } from "../../connect/errors.js";
import { viewOf } from "../../core/bytes.js";
import type { TableShape } from "../../core/table.js";

const PARTITIONS = 256;
/** An entry is two hashes, and the two halves of its row's number. */
const [ENTRY, BLOCK_ENTRIES] = [4, 1024];
const BLOCK = ENTRY * BLOCK_ENTRIES;
/** A search goes over all rows so far, so the next comes only when there are this many times as many. */
const SEARCH_GROWTH = 8;

/** A row that has a key. */
export interface KeyedRow {
  /** Its values, as a message shows them. */
  readonly key: string;
  /** Its number in the queue, from 1. */
  readonly number: number;
  /** The step that has put it there, and its place if that reads a source. */
  readonly step: string;
  readonly place: number | undefined;
}

/**
 * Finds the first key of a queue that repeats. Keys go to disk as they come, and their hashes are dealt into partitions,
 * each small enough to search in memory. Two rows with equal hashes are then read back and compared.
 */
export class KeyCheck {
  private readonly pending = new Int32Array(PARTITIONS * BLOCK);
  private readonly counts = new Float64Array(PARTITIONS);
  /** Where in the file each partition's full blocks are, and each batch with the number of rows before it. */
  private readonly blocks = Array.from({ length: PARTITIONS }, (): number[] => []);
  private readonly batches: Array<{ at: number; before: number; step: string }> = [];
  /** Pairs of rows whose hashes are equal by chance. */
  private readonly cleared = new Set<string>();
  private readonly descriptor: number;
  private size = 0;
  private rows = 0;
  private searched = 0;
  private isOpen = true;

  constructor(
    private readonly table: TableShape,
    private readonly path: string,
  ) {
    this.descriptor = openSync(path, "a+", 0o600);
  }

  /** Takes what `keysOf` has made. Now and then it looks for a repeat, so that an early one is told early. */
  add(step: string, keys: Batch): readonly [KeyedRow, KeyedRow] | undefined {
    const { pending, counts } = this;
    const hashes = viewOf((keys.columns.at(-1) as Column).data);
    this.batches.push({
      at: this.write(frameOf({ ...keys, columns: keys.columns.slice(0, -1) })),
      before: this.rows,
      step,
    });
    for (let row = 0, number = this.rows; row < keys.length; row++, number++) {
      const first = hashes.getInt32(row * 8, true);
      const partition = first >>> 24;
      const used = (counts[partition] as number) & (BLOCK_ENTRIES - 1);
      const at = partition * BLOCK + used * ENTRY;
      pending[at] = first;
      pending[at + 1] = hashes.getInt32(row * 8 + 4, true);
      pending[at + 2] = number;
      pending[at + 3] = number / 2 ** 32;
      counts[partition] = (counts[partition] as number) + 1;
      if (used === BLOCK_ENTRIES - 1)
        this.blocks[partition]?.push(
          this.write(new Uint8Array(pending.buffer, partition * BLOCK * 4, BLOCK * 4)),
        );
    }
    this.rows += keys.length;
    return this.rows >= this.searched * SEARCH_GROWTH ? this.firstRepeat() : undefined;
  }

  /** The first row whose key an earlier row has, after that row. */
  firstRepeat(): readonly [KeyedRow, KeyedRow] | undefined {
    while (this.searched < this.rows) {
      const [earlier, later] = this.firstSuspects();
      if (later === Infinity) break;
      const pair = [this.row(earlier), this.row(later)] as const;
      if (pair[0].identity === pair[1].identity) return pair;
      this.cleared.add(`${earlier} ${later}`);
    }
    this.searched = this.rows;
    return undefined;
  }

  close(): void {
    if (this.isOpen) closeSync(this.descriptor);
    this.isOpen = false;
    rmSync(this.path, { force: true });
  }

  private firstSuspects(): [number, number] {
    const most = Math.max(...this.counts);
    const entries = new Int32Array(most * ENTRY);
    const slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * most)));
    const mask = slots.length - 1;
    const numberAt = (at: number): number =>
      (entries[at + 3] as number) * 2 ** 32 + ((entries[at + 2] as number) >>> 0);
    let found: [number, number] = [0, Infinity];
    for (const [partition, blocks] of this.blocks.entries()) {
      const end = (this.counts[partition] as number) * ENTRY;
      for (const [index, at] of blocks.entries())
        readSync(this.descriptor, entries, index * BLOCK * 4, BLOCK * 4, at);
      entries.set(
        this.pending.subarray(partition * BLOCK, partition * BLOCK + (end % BLOCK)),
        blocks.length * BLOCK,
      );
      slots.fill(-1);
      for (let at = 0; at < end && (found[1] === Infinity || numberAt(at) < found[1]); at += ENTRY) {
        let slot = (entries[at] as number) & mask;
        for (
          let other = slots[slot] as number;
          other >= 0;
          other = slots[(slot = (slot + 1) & mask)] as number
        ) {
          if (entries[other] !== entries[at] || entries[other + 1] !== entries[at + 1]) continue;
          if (!this.cleared.has(`${numberAt(other)} ${numberAt(at)}`))
            found = [numberAt(other), numberAt(at)];
        }
        slots[slot] = at;
      }
    }
    return found;
  }

  private row(index: number): KeyedRow & { identity: string } {
    const { at, before, step } = this.batches.findLast(
      (batch) => batch.before <= index,
    ) as KeyCheck["batches"][number];
    const { columns, places } = (readFrame<Batch>(this.descriptor, at) as { value: Batch }).value;
    const fields = keyFields(this.table);
    const values = fields.map((field, column) => valuesOf(field, columns[column] as Column)(index - before));
    const [key, texts] = [
      showKey(fields, values),
      values.map((value) => (value === null ? null : (value as number).toString())),
    ];
    return { key, identity: JSON.stringify(texts), number: index + 1, step, place: places?.[index - before] };
  }

  /** Adds bytes to the file, and gives where they start. */
  private write(bytes: Uint8Array): number {
    try {
      writeFileSync(this.descriptor, bytes);
    } catch (error) {
      throw explain(`cannot keep the keys of ${this.table.name} on disk`, error);
    }
    return (this.size += bytes.length) - bytes.length;
  }
}
