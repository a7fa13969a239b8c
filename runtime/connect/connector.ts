import type { CsvSplit } from "../connectors/csv/blocks.js";
import type { Table } from "../core/table.js";
import type { Effect } from "../engine/run/record.js";
import type { Run } from "../engine/run/run.js";
import type { RawOptions } from "../engine/step-options.js";
import type { ReadReport, RowWriter, SourceColumn, SourceRows } from "./format.js";
import type { Expanded, Params } from "./params/params.js";
import type { Change, Target } from "./staging/change.js";

/** One end of an `in` or `out` statement, with its parameters filled in. */
export interface Endpoint {
  readonly path: Expanded;
  readonly options: RawOptions;
  readonly table: Table;
  readonly run: Run;
  readonly params: Params;
}

/** Rows that have been found and can be read. */
export interface Source {
  /** The name to show in messages and records. */
  readonly name: string;
  /** For a file: text that differs for any other contents. */
  readonly version?: string | undefined;
  /** For a file: its bytes, and the share of them that has become rows. */
  readonly progress?: { readonly size: number; readonly share: number } | undefined;
  /** Names a line or row, for messages. */
  place(place: number): string;
  /** Lists its columns, whatever the table is. */
  columns(): Promise<SourceColumn[]>;
  /** For CSV: the file as blocks that other threads can read. */
  readonly split?: (() => Promise<CsvSplit>) | undefined;
  read(report: ReadReport): AsyncIterable<SourceRows<object>>;
}

/** A target that changes only when its change is committed. */
export interface Sink {
  /** The name to show in messages and records. */
  readonly name: string;
  /** Equal for two sinks that would overwrite each other. */
  readonly identity: string;
  /** The local file that it writes. */
  readonly file?: string;
  /** The sheet that it fills. Sinks with different parts may share an identity. */
  readonly part?: string;
  readonly target: Target;
  /** For a target that is not simply written anew: what publishing does to it. It is known once that is prepared. */
  readonly effect?: Effect;
  /** Once every sink of the run is open, checks what depends on the others. */
  checkBeside?(): Promise<void>;
  /** Starts keeping rows on local disk. */
  stage(): Promise<RowWriter<object>>;
  /** Does all of publishing that can fail, with no visible effect. `node` is its step, for an error that comes later. */
  prepare(node?: string): Promise<void>;
  /** Once every sink is prepared, does the last checks. Sinks that are published together give the same change. */
  change(): Promise<Change>;
  /** Undoes `stage` and `prepare`. */
  abort(): Promise<void>;
}
