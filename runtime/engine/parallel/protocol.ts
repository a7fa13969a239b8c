// What passes between a `threads=` node's step and its instances. All of it is plain data.
import type { CsvBlock, CsvSplit } from "../../connectors/csv/blocks.js";
import type { RunSettings } from "../run/run.js";

/** What an instance's thread is started with. */
export interface InstanceData {
  readonly number: number;
  readonly settings: RunSettings;
}

/** Everything else that an instance needs before its first row. */
export interface Setup {
  readonly step: string;
  /** The facts that the step has waited for, as JSON. */
  readonly facts: ReadonlyArray<readonly [string, string]>;
  /** For each side input, the file of its batches. */
  readonly sides: readonly string[];
  /** The `in` step whose blocks the instance is to parse itself, if there is one. */
  readonly source: (Omit<CsvSplit, "blocks"> & { readonly step: string; readonly name: string }) | undefined;
  /** For each output, the `out` step whose CSV the instance is to format itself, if there is one. */
  readonly sinks: ReadonlyArray<{ readonly step: string; readonly delimiter: string } | undefined>;
}

/** Some of the first input: a marshalled batch of one queue, or a block of the source. */
export type Task = { readonly queue: string; readonly bytes: Uint8Array } | CsvBlock;

/** A row that has been set aside. */
export interface Rejected {
  readonly step: string;
  readonly reason: string;
  readonly place: string;
  readonly row: unknown;
}

/** What a task has added to one step's counts. */
export type Counts = Record<"rowsIn" | "rowsOut" | "filtered" | "skipped", number>;

/** All that came of one task, or of an instance's start or end. */
export interface Outcome {
  /** For each output, pieces of CSV or marshalled batches. */
  readonly outputs: Uint8Array[][];
  readonly counts: Record<string, Counts>;
  readonly rejected: Rejected[];
  readonly log: string[];
  /** For a block, how many rows it gave the node and, if any is to be named, their lines. */
  rows?: number;
  /** How long the task took. */
  seconds?: number;
  lines?: number[];
  /** At its end, the `var` parameters that it has asked for. */
  vars?: string[];
  failure?: { readonly step: string; readonly message: string };
}

/** The instances of a node, wherever they run. */
export interface Pool {
  readonly size: number;
  begin(setup: Setup): void | Promise<void>;
  run(task: Task): Promise<Outcome>;
  /** Runs each instance's `term`. */
  end(): Promise<Outcome[]>;
}

/** The outcome of an instance that could not answer for itself. */
export function failedOutcome(step: string, message: string): Outcome {
  return { outputs: [], counts: {}, rejected: [], log: [], failure: { step, message } };
}

const ROW_MARK = /\0row (\d+)\0/;

/** Stands for a task's row in a message. Only the step knows how many rows came before it. */
export function rowMark(index: number): string {
  return `\0row ${index}\0`;
}

/** Puts a row's place in a message. */
export function fillRowMark(text: string, place: (index: number) => string): string {
  return text.replace(ROW_MARK, (_, index: string) => place(Number(index)));
}
