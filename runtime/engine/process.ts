import type * as operations from "./where.js";
import type { Sink, Source } from "../connect/connector.js";
import type { Params } from "../connect/params/params.js";
import type { TableShape } from "../core/table.js";

// A generated process file is one value of these types.

/** A checked graph of steps and the queues between them. */
export interface Process {
  readonly name: string;
  readonly queues: readonly QueueSpec[];
  readonly steps: readonly Step[];
  /** By the name and text of a `worker` or `group` method, the only fields of its row that it can read. Any other gets them all. */
  readonly reads?: Readonly<Record<string, readonly string[]>>;
}

/** A queue, and the table that its rows have. */
export interface QueueSpec {
  readonly name: string;
  readonly table: TableShape;
  /** Whether each row goes to one reader, instead of to all. */
  readonly nofanout?: boolean;
}

/** A compiled `where` option. */
export interface Where {
  /** The fields that it reads. */
  readonly fields: readonly string[];
  /** Gives the test for each row. It uses nothing but its arguments, so that its text can go to another thread. */
  readonly test: (params: Params, op: Operations) => (row: never) => boolean;
}

/** The functions that a compiled `where` calls. */
export type Operations = typeof operations;

/** What every step has. Queues are given by name. */
export interface StepBase {
  readonly name: string;
  /** The queues that are merged into the first input. */
  readonly input?: readonly string[];
  readonly sides?: readonly string[];
  readonly outputs?: readonly string[];
  readonly getsig?: readonly string[];
  readonly setsig?: readonly string[];
  readonly getdyn?: readonly string[];
  readonly setdyn?: readonly string[];
  /** Every parameter that the statement uses, as the text between `${` and `}`. */
  readonly params?: readonly string[];
  /** The options that are read at run time, as written. */
  readonly options?: Readonly<Record<string, string>>;
  readonly where?: Where;
  readonly grouping?: Grouping;
}

/** How a node takes its first input, if in groups. With no fields to go by, all of it is one. */
export interface Grouping {
  readonly by: readonly string[];
  /** The fields that sort each group. A `-` before one reverses it. */
  readonly order?: readonly string[];
  /** Whether the rows of each key come together already. */
  readonly isSorted?: boolean;
}

/** An `in` statement. */
export interface InputStep extends StepBase {
  readonly kind: "in";
  readonly path: string;
  /** @internal In a process that a tool has made: what it reads, already found. */
  readonly source?: Source;
}

/** An `out` statement. */
export interface OutputStep extends StepBase {
  readonly kind: "out";
  readonly path: string;
  readonly execWhen?: readonly string[];
  /** The fields that its path has as `{field}`. */
  readonly partitions?: readonly string[];
  /** @internal In a process that a tool has made: what it writes, which the tool publishes itself. */
  readonly sink?: Pick<Sink, "name" | "stage" | "complete" | "part">;
}

/** A TypeScript node. */
export interface NodeStep extends StepBase {
  readonly kind: "node";
  readonly class: new () => object;
}

/** A Python node. Its code is found by its name. */
export interface PythonStep extends StepBase {
  readonly kind: "python";
  /** Whether its statement asks for tables in place of rows. */
  readonly takesTables?: boolean;
}

/** A value for one of a query's placeholders: text with parameters in it, and the type to read it as. */
export interface SqlBinding {
  readonly template: string;
  readonly type: "char" | "numeric" | "decimal" | "int" | "bool" | "date" | "datetime";
}

/** A `sql` statement, or a `check`, which has no output. */
export interface SqlStep extends StepBase {
  readonly kind: "sql";
  /** A checked query over the step's `sides`, with `$1`, `$2`, … for its `bindings`. */
  readonly query: string;
  readonly isCheck?: boolean;
  readonly bindings?: readonly SqlBinding[];
  /** The only fields that the query can read, if it names each one that it does. */
  readonly fields?: readonly string[] | undefined;
}

/** Any statement that does work. */
export type Step = InputStep | OutputStep | NodeStep | PythonStep | SqlStep;

/** The queue of a name that the process is known to have. */
export function queueNamed({ queues }: Pick<Process, "queues">, name: string | undefined): QueueSpec {
  return queues.find((queue) => queue.name === name) as QueueSpec;
}
