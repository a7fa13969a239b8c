// What a trace has found. All of it is plain data.

/** A row, by the names of its fields, with each value as text. */
export type ShownRow = Readonly<Record<string, string>>;

/** The first few of some rows that pass the test, and how many there are. */
export interface Sample<Row = ShownRow> {
  count: number;
  readonly rows: Row[];
}

/** Where a rejected row is, and what is wrong with it. */
export interface Rejection {
  readonly place: string;
  readonly reason: string;
}

/** What a step has done with some rows. */
export type Fate = "received" | "sent" | "filtered" | "written";

/** What one step has done with such rows. */
export interface StepTrace {
  readonly step: string;
  readonly kind: string;
  /** The queues of its first input, and those of its others. */
  readonly input: readonly string[];
  readonly sides: readonly string[];
  /** How many it has been given from its first input. */
  received: number;
  /** By queue, the rows that it has sent there. It is null for one that lacks a field of the test. */
  readonly sent: Record<string, Sample | null>;
  /** Those that its `where` has dropped. */
  readonly filtered: Sample;
  readonly rejected: Sample<Rejection>;
  /** The rejected rows of an input that are too spoilt to be tested. */
  readonly untested: Sample<Rejection>;
  /** For an output, how many it would write. */
  written: number;
}

/** A trace, with its steps in the order of the flow. */
export interface Trace {
  readonly test: string;
  readonly steps: readonly StepTrace[];
}

/** The most rows that a sample holds. */
export const SAMPLE_SIZE = 50;
