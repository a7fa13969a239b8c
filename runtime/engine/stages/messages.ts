// What a segment is given, and what it gives back. All of it is plain data, so the segment can run anywhere.
import { sizeOf, type Batch } from "../../batch/batch.js";
import type { Spilled } from "../../batch/spill-queue.js";
import type { Block, FileTag } from "../../connect/format.js";
import type { Asked } from "../../connect/params/resolved.js";
import type { Encoded, TextStyle } from "../../connect/text/encode.js";
import type { Decoded, Watched } from "../../connect/values/raw-rows.js";
import type { Segment } from "../planner.js";
import type { TraceTest } from "../run/job.js";
import type { Fate, Sample } from "../trace/model.js";
import type { Outline } from "./outline.js";

/** A batch of a queue's rows. */
export interface Rows {
  readonly queue: string;
  readonly batch: Batch;
  /** The `in` step whose source the batch's places are in. */
  readonly source?: string | undefined;
}

/** Some of the input of a segment's first step. */
export type Task = Rows | SourceTask;

/** Some of a source, with how far it takes the source's gauge. */
export type SourceTask = (Block | Decoded) & { readonly weight: number; readonly file?: FileTag | undefined };

/** All that a segment needs before its first task. */
export interface Setup extends Pick<Segment, "exits"> {
  /** The names of its steps. The first is its own name too. */
  readonly steps: readonly string[];
  /** For each queue that leaves it, the positions of the fields that nothing reads. They are checked, and then left out. */
  readonly unread: ReadonlyMap<string, readonly number[]>;
  /** Those that set bad rows aside. */
  readonly rejecting: readonly string[];
  /** The facts that its steps have waited for, as JSON. */
  readonly facts: ReadonlyArray<readonly [string, string]>;
  /** For each side input of a `threads=` node, by its queue, the file of its batches. */
  readonly sides: Readonly<Record<string, string>>;
  /** The style of each output that takes text. */
  readonly styles: Readonly<Record<string, TextStyle | undefined>>;
  readonly trace?: TraceTest | undefined;
  /** For a thread that does not load the user's code. */
  readonly outline?: Outline;
}

/** A row, by its index in the batch that a step has last received, or its place in a source, or both. */
export interface RowRef {
  readonly index?: number;
  /** In place of the rest, the key of its group. */
  readonly key?: string;
  readonly source?: string | undefined;
  readonly place?: number | undefined;
}

/** Something that a step has done. Only the run's own thread, which hears of each in turn, counts, numbers and writes. */
export type StepEvent = { readonly step: string } & (
  | {
      readonly kind: "read";
      /** The position of their file among the source's. */
      readonly file: number;
      readonly rows: number;
      readonly bad: number;
      readonly skipped: number;
      readonly weight: number;
    }
  | { readonly kind: "received"; readonly queue: string; readonly rows: number }
  | { readonly kind: "filtered"; readonly rows: number }
  /** It has the rows themselves if a step outside the segment reads them, and their `keysOf` if they have a key. */
  | {
      readonly kind: "sent";
      readonly queue: string;
      readonly rows: number;
      readonly exit: Rows | undefined;
      readonly keys: Batch | undefined;
    }
  | { readonly kind: "output"; readonly rows: Batch | Encoded }
  | {
      readonly kind: "reject";
      readonly row: RowRef;
      readonly reason: string;
      readonly values: unknown;
      readonly watched: Watched | undefined;
    }
  | { readonly kind: "traced"; readonly fate: Fate; readonly queue: string; readonly sample: Sample }
  | { readonly kind: "log"; readonly line: string }
  | { readonly kind: "time"; readonly seconds: number }
  /** With a row, the message is what a node has thrown on it. */
  | { readonly kind: "failure"; readonly message: string; readonly row?: RowRef | undefined }
);

/** All that has come of one task, or of an instance's end. */
export interface Outcome extends Spilled<StepEvent> {
  readonly seconds?: number;
  /** The bytes of its events. */
  readonly size?: number;
  /** At an instance's end, the parameters that it has asked for. */
  readonly asked?: Asked;
  readonly hasFailed?: boolean;
}

/** Instances of segments in other threads, here or on workers. */
export interface Pool {
  readonly size: number;
  /** The bytes of tasks that its least busy instance has yet to do, if that is known. */
  readonly backlog?: number;
  open(setup: Setup): Promise<void>;
  run(segment: string, task: Task): Promise<Outcome>;
  /** Runs each instance's `term`. */
  end(): Promise<Outcome[]>;
}

/** Roughly the bytes that a task holds. */
export function taskSize(task: Task): number {
  return "bytes" in task ? task.bytes.length : sizeOf(task.batch);
}

/** One of a set-up's facts, as JSON. */
export function factIn({ facts }: Setup, name: string): string | undefined {
  return facts.find(([known]) => known.toLowerCase() === name.toLowerCase())?.[1];
}
