import type { z } from "zod";
import type { TableShape } from "../core/table.js";
import type { Database, Login, SqlDialect } from "./database/database.js";
import type { Digest } from "./digest.js";
import type {
  ByteSource,
  FileQuery,
  Format,
  Manifest,
  Piece,
  ReadContext,
  SourceColumn,
  Workspace,
  Writer,
} from "./format.js";
import type { RawOptions } from "./options.js";
import type { Expanded, Params } from "./params/params.js";
import type { Secrets } from "./secrets/masking.js";
import type { Change, Plan, Recovery, Target } from "./staging/change.js";
import type { Scratch } from "./staging/scratch.js";

/** All that a connector sees of its run. */
export interface Context extends Workspace {
  readonly root: string;
  readonly outputFolder: string;
  readonly job: { readonly memory: string; readonly lookthroughpath: readonly string[] };
  readonly config: { readonly connection?: string | undefined };
  readonly connectors: readonly Connector[];
  readonly secrets: Secrets;
  readonly scratch: Scratch;
  readonly hasFailed: boolean;
  /** Whether it is recorded, so that its files are hashed, and a later run may have to finish its commit. */
  readonly isJournalled: boolean;
  /** The one thing of this run that has the key, which is made on first use. */
  shared<Thing>(key: string, make: () => Thing): Thing;
}

/** A local file, and what messages call it. */
export interface LocalFile {
  readonly path: string;
  readonly name: string;
}

/** What an `in` or `out` statement says, with its parameters filled in. */
export interface EndpointSpec {
  readonly path: Expanded;
  readonly options: RawOptions;
  readonly table: TableShape;
}

/** The same as plain data, which a journal can hold. */
export function plainSpec({ path, options, table: { name, fields } }: EndpointSpec): EndpointSpec {
  return { path, options, table: { name, fields } };
}

/** A file that a run has published. If that is a trace, its `bytes` are elsewhere. */
export interface PublishedFile extends LocalFile {
  readonly bytes?: string | undefined;
}

/** One end of such a statement, in a run. */
export interface Endpoint extends EndpointSpec {
  readonly run: Context;
  readonly params: Params;
  /** Hears of each file that an input has found, by the `identity` that a sink would give it. */
  readonly willRead?: (identity: () => string) => void;
  /** The file at a path, if this run has published it. */
  readonly publishedAt?: (path: string) => PublishedFile | undefined;
  /** The paths of all such files. */
  readonly published?: () => string[];
}

/** A place that holds files, of any format. */
export interface Store extends Manifest {
  readonly kind: "store";
  /** What stands before `://` in its paths, if anything does. */
  readonly scheme?: string;
  /** The options of an output, beyond those of its format. */
  readonly writeOptions: readonly z.ZodObject[];
  openSource(endpoint: Endpoint): Source | Promise<Source>;
  openSink(endpoint: Endpoint): Sink | Promise<Sink>;
  /** The files that an input's pattern matches, in the order of their names. Nothing if one has the pattern for its name. */
  findSources(endpoint: Endpoint): Promise<Match[] | undefined>;
  /** The files that are at an output's path, in which each `SLOT` stands for any text. */
  findTargets(endpoint: Endpoint): Promise<Occupant[]>;
  /** The bytes that are at a path which a record names, if there are any. */
  bytesAt(path: Expanded, run: Context): Promise<ByteSource | undefined>;
  /** The local file that an output would write. */
  fileOf?(endpoint: Pick<Endpoint, "path" | "options" | "run">): LocalFile;
  /** Finds one of its changes again, from the journal of a run that has stopped. */
  recover(plan: Plan, run: Context): Recovery | Promise<Recovery>;
}

/** One of the files of an input. */
export interface Match {
  /** Its path from the last folder of the pattern that has no wildcard. */
  readonly name: string;
  /** The name to show in messages and records. */
  readonly shown: string;
  readonly size: number;
  readonly version: string | undefined;
  open(): Source | Promise<Source>;
}

/** Stands in an output's path for the value of a field. No file's name has it. */
export const SLOT = "\0";

/** A file that is where an output may write. */
export interface Occupant extends Pick<Sink, "name" | "identity" | "target"> {
  /** Prepares to remove it. */
  removal(): Change;
}

/** A kind of database that is reached with a login. */
export interface Server extends Manifest {
  readonly kind: "server";
  /** The options of an output, beyond those of every database. */
  readonly writeOptions?: z.ZodObject;
  open(login: Login): Promise<Database>;
  dialect(): Promise<SqlDialect>;
}

/** A kind of database that is a local file. */
export interface Embedded extends Manifest {
  readonly kind: "embedded";
  open(file: string, run: Context): Promise<Database>;
  dialect(): Promise<SqlDialect>;
}

/** A way to read or write rows. Its manifest is quick to load, and loads any client library on first use. */
export type Connector = Format | Store | Server | Embedded;

/** Rows that have been found and can be read. */
export interface Source {
  /** The name to show in messages and records. */
  readonly name: string;
  /** For a file: text that differs for any other contents. */
  readonly version?: string | undefined;
  /** For a file: its bytes, and the share of them that has become rows. */
  readonly progress?: { readonly size: number; readonly share: number } | undefined;
  /** Names a line or row, for messages. */
  readonly place: (place: number) => string;
  /** If it is any number of files, their names. */
  readonly files?: readonly string[];
  /** Lists its columns, whatever the table is. Where each row has its own, those of the `opening` rows are quicker to find. */
  columns(extent?: "opening"): Promise<SourceColumn[]>;
  read(context: ReadContext): AsyncIterable<Piece>;
  /** The same rows without their leaving DuckDB, if that can be done. */
  query?(): Promise<FileQuery | undefined>;
  /** Once it has been read, the digest of each of its files. */
  digests?(): Promise<ReadonlyArray<Digest | undefined>>;
  /** Throws if it has changed since it was found. That explains whatever else went wrong, so this is called after a failure too. */
  confirm?(): void;
}

/** What an output does to a table or an object that keeps other rows, or its columns. */
export interface Effect {
  /** The database's file or connection. */
  readonly where?: string | undefined;
  /** How many rows it replaces. Without it, the output appends. */
  readonly removed?: number;
  readonly addedColumns?: readonly string[];
}

/** The staged rows of a sink. It goes in the journal, so it is plain data. */
export interface KeptRows {
  /** Their file has one of these paths. */
  readonly paths: readonly string[];
  readonly sha256: string | undefined;
  /** For a table, what their values have been checked against. */
  readonly limits?: readonly string[];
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
  stage(): Promise<Writer>;
  /** Once its rows are staged: what a later run needs in order to `adopt` them. */
  keep(): KeptRows;
  /** In place of `stage`, takes over the rows that an earlier run has kept. */
  adopt(kept: KeptRows, rows: number): Promise<void>;
  /** For a file: completes it, and gives where its bytes are until it is prepared. */
  complete?(): Promise<string>;
  /** For a file that is written anew: its digest, once it is prepared. */
  digest?(): Digest | undefined;
  /** Does all of publishing that can fail, with no visible effect. `node` is its step, for an error that comes later. */
  prepare(node?: string): Promise<void>;
  /** Once every sink is prepared, does the last checks. Sinks that are published together give the same change. */
  change(): Promise<Change>;
  /** Undoes `prepare`. The staged rows go with the run's scratch folder. */
  abort(): Promise<void>;
}
