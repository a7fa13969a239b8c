import type { Grouping, SqlStep, Step } from "../../../runtime/entries/basics.js";
import type { Place, SourceFile, Word } from "../diagnostics.js";
import type { TableDef } from "../schema/model.js";
import type { ParamUse } from "./options.js";
import type { CompiledWhere } from "./where/compile.js";

/** A queue of a process. A subprocess's private queue has the subprocess's name in front. */
export interface QueueDef {
  readonly name: string;
  readonly table: TableDef;
}

/** A statement's mention of a queue. */
export interface QueueUse {
  readonly queue: QueueDef;
  readonly place: Place;
}

/** A checked statement that does work. */
export interface StepDef {
  readonly kind: Step["kind"];
  readonly name: string;
  readonly place: Place;
  readonly label: string;
  readonly descr: string;
  /** The subprocesses that it is in, the outermost first. */
  readonly within: readonly string[];
  /** The queues that are merged into the first input. */
  readonly input: readonly QueueUse[];
  readonly sides: readonly QueueUse[];
  readonly outputs: readonly QueueUse[];
  readonly getsig: readonly Word[];
  readonly setsig: readonly Word[];
  readonly getdyn: readonly Word[];
  readonly setdyn: readonly Word[];
  readonly execWhen: readonly string[];
  readonly params: readonly ParamUse[];
  /** The options that are read at run time. */
  readonly options: Readonly<Record<string, string>>;
  readonly path: string | undefined;
  readonly where: CompiledWhere | undefined;
  readonly grouping: Grouping | undefined;
  readonly takesTables: boolean;
  readonly partitions: readonly string[];
  /** The query as a run gets it, and as it was written. */
  readonly sql:
    | (Pick<SqlStep, "query" | "bindings" | "fields" | "isCheck"> & { readonly source: string })
    | undefined;
}

/** A checked process, with its subprocesses spread out. */
export interface ProcessDef {
  readonly name: string;
  readonly label: string;
  readonly descr: string;
  readonly file: SourceFile;
  /** The paths of the files that it depends on: its own, its subprocesses', and any other that claims its name. */
  readonly sources: string[];
  readonly place: Place;
  readonly queues: readonly QueueDef[];
  readonly steps: readonly StepDef[];
}

/** A user's node, as all the processes that use it declare it. */
export interface NodeDef {
  readonly kind: StepDef["kind"];
  readonly name: string;
  readonly descr: string;
  readonly files: readonly string[];
  readonly input: readonly TableDef[];
  readonly sides: readonly TableDef[];
  readonly outputs: readonly TableDef[];
  readonly setsig: readonly string[];
  /** The signals that it could wait for. */
  readonly signals: readonly string[];
  readonly setdyn: readonly string[];
  readonly getdyn: readonly string[];
  readonly grouping: Grouping | undefined;
  readonly takesTables: boolean;
  /** Whether any process gives it `threads=`. */
  readonly isThreaded: boolean;
}
