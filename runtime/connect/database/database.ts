import type { Field, TableShape } from "../../core/table.js";
import type { ByteTarget, Piece, ReadContext, Writer } from "../format.js";
import type { RawOptions, TextOptions } from "../options.js";

/** `[database.][schema.]table`, as the user wrote it. */
export interface TableName {
  readonly database?: string | undefined;
  readonly schema?: string | undefined;
  readonly table: string;
}

/** A column of a database table, with what is needed to know which values it holds unchanged. */
export interface DbColumn {
  readonly name: string;
  /** The type as the database writes it, such as `numeric(18,2)`. */
  readonly type: string;
  readonly kind:
    | "double"
    | "real"
    | "decimal"
    | "integer"
    | "text"
    | "bool"
    | "date"
    | "timestamp"
    | "time"
    | "array"
    | "other";
  readonly isNullable: boolean;
  /** For `text`, the most characters. For `integer`, the bits, negative if it is unsigned. For `decimal`, the precision. */
  readonly size?: number | undefined;
  /** For `decimal`, `timestamp` and `time`, the digits kept after the point. */
  readonly scale?: number | undefined;
  /** For an array of a type that can round, what each element holds. */
  readonly element?: Pick<DbColumn, "kind" | "size" | "scale"> | undefined;
}

/** A table or view that exists. */
export interface DbTable {
  /** Its whole name, quoted for SQL. */
  readonly sql: string;
  readonly columns: readonly DbColumn[];
}

/** A parameter's value for a query. */
export interface SqlParam {
  readonly text: string;
  /** Whether it stood in quotes, and so is text whatever it looks like. */
  readonly isQuoted: boolean;
}

/** One `select` to read. */
export interface Query {
  readonly sql: string;
  readonly params: readonly SqlParam[];
  /** What messages call it. */
  readonly name: string;
  place(row: number): string;
}

/** Staged rows, and where they go. */
export interface Load {
  /** The file that `stage` wrote. */
  readonly path: string;
  readonly table: TableShape;
  readonly target: DbTable;
  /** The target's column for each of the table's fields. */
  readonly columns: readonly DbColumn[];
  /**
   * The rows to delete first: none, all, or those whose values in these fields, given by their index,
   * are among the staged rows. There, a missing value equals a missing value.
   */
  readonly replaces: "none" | "all" | readonly number[];
  readonly options: RawOptions;
}

/** Gives the SQL condition that holds for the rows of a table, under an alias, that are about to be deleted. */
export type Doomed = (alias: string) => string;

/** The two halves of a load. A transaction does all its deleting before it inserts. */
export interface Loading {
  /** Deletes the rows that are replaced, once `guard` has passed them, and gives their number. */
  remove(guard: (doomed: Doomed | undefined) => Promise<void>): Promise<number>;
  insert(): Promise<void>;
}

/** A foreign key that refers to a table, or to one under a view or among its partitions. Tables are quoted for SQL. */
export interface ForeignKey {
  readonly name: string;
  readonly child: string;
  readonly parent: string;
  /** How `c`, the child, joins `p`, the parent. */
  readonly join: string;
  /** What deleting a parent does to its children, such as `cascade`. Nothing if it is simply refused. */
  readonly action: string | undefined;
  /** Whether the parent lies under a view, so that it may not have the target's columns. */
  readonly isUnderView: boolean;
  /** Whether the login sees every row of the child. */
  readonly isVisible: boolean;
}

/** One connection to a database. Its errors are `PlaypenError`s that say the cause and hold no secret. */
export interface Connection {
  /** The table of this name: exactly, or else ignoring case. Nothing if there is none. */
  findTable(name: TableName): Promise<DbTable | undefined>;
  /** Streams a query's rows. It matches columns to fields by name, and changes nothing. */
  read(query: Query, table: TableShape, options: TextOptions, context: ReadContext): AsyncIterable<Piece>;
  /** Runs a statement of ours, and gives any rows as text. */
  execute(sql: string, params?: readonly string[]): Promise<Array<Array<string | null>>>;
  /** Starts a transaction whose waits for locks end after `LOCK_WAIT_MS`. */
  begin(): Promise<void>;
  /** Until the transaction ends, keeps out other runs that would write or create this table. */
  lock(name: TableName): Promise<void>;
  foreignKeysTo(table: DbTable): Promise<ForeignKey[]>;
  /** Until the transaction ends, keeps others from making rows that refer to a table's. */
  holdReferences(table: string): Promise<void>;
  load(load: Load): Loading;
  /** Does the checks that would otherwise wait for the commit. */
  verify(): Promise<void>;
  /** Text by which another connection can later tell whether this transaction was committed, if there is a way. */
  receipt(): Promise<string | undefined>;
  /** Throws an `InDoubtError` unless the database has plainly refused. */
  commit(): Promise<void>;
  /** Whether the transaction of a receipt was committed, if that can still be told. */
  wasCommitted(receipt: string): Promise<boolean | undefined>;
  /** Stops whatever is running and lets go. What is not committed is undone. It never throws. */
  close(): Promise<void>;
}

/** A database that can be connected to, and its way of writing SQL. */
export interface Database {
  /** Equal for two that may share a transaction. It holds no secret. */
  readonly identity: string;
  /** Equal for two that hold the same tables, whoever logs in. */
  readonly location: string;
  /** The file that it is, if it is no server. */
  readonly file?: string;
  /** Whether there is nothing there yet, so that connecting to write would create it. */
  readonly isAbsent?: boolean;
  connect(purpose: "read" | "write"): Promise<Connection>;
  quote(name: string): string;
  /** The placeholder of the parameter at `index`, from 0. */
  placeholder(index: number): string;
  /** The column that `create` makes for a field. Throws if the database has no such type. */
  columnFor(field: Field, name: string): DbColumn;
  /** Whether it has no column for an `array` field. */
  readonly lacksArrays?: boolean;
  /** What follows `alter column <name>` to give a column a wider type, where that is not a plain cast. It may refuse. */
  retype?(from: DbColumn, to: DbColumn): string | undefined;
  /** Starts a file of rows in the form that `load` reads. Their values fit `columns` as far as `DbColumn` tells. */
  stage(target: ByteTarget, table: TableShape, columns: readonly DbColumn[], options: RawOptions): Writer;
}

/** How a kind of database spells a table's definition. It needs no connection. */
export interface SqlDialect extends Pick<Database, "quote" | "columnFor"> {
  /** Text as a literal. */
  literal(text: string): string;
  /** The type of a column of text that is a key or has `values`, where `columnFor`'s will not do. */
  comparedText?(field: Field): string;
  /** The kinds of column that can hold NaN. */
  readonly holdsNaN: ReadonlyArray<DbColumn["kind"]>;
}

/** How to reach and log in to a server. */
export interface Login {
  readonly host: string;
  readonly port: number | undefined;
  readonly database: string | undefined;
  readonly user: string;
  readonly password: string;
  /** Whether the login must only be sent over TLS, to a server whose certificate is verified. */
  readonly needsTls: boolean;
  /** Where TLS is not needed: whether it is tried before or after a plain login, or not at all. */
  readonly triesTls: "first" | "second" | "never";
  /** Certificates to trust instead of the usual ones, as PEM. */
  readonly ca: string | undefined;
}
