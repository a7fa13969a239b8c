import { DuckDBInstance, type DuckDBConnection } from "@duckdb/node-api";
import { reasonOf } from "../../connect/errors.js";
import type { Workspace } from "../../connect/format.js";
import { sqlText } from "../../connect/sql/quote.js";
import { PlaypenError } from "../../core/errors.js";

const INTERRUPT_EVERY_MS = 20;

/** How to open DuckDB. */
export interface SessionOptions {
  /** The database file. Without one, the database is in memory. */
  readonly file?: string;
  readonly memory?: string;
  /** Where data goes past `memory`. Without it, nothing is written to disk. */
  readonly spillFolder?: string;
  /** One unless given, since the order of parallel sums changes their last digits. */
  readonly threads?: number;
  /** The only files and folders that queries may touch. */
  readonly allowedFiles?: readonly string[];
  readonly allowedFolders?: readonly string[];
  readonly readOnly?: boolean;
}

/** A failure inside DuckDB. */
export class DuckError extends Error {
  constructor(
    message: string,
    /** DuckDB's class of error, such as `Binder`. */
    readonly kind: string,
    /** The byte of the query that it is about. */
    readonly position: number | undefined,
  ) {
    super(message);
  }
}

/** One connection to an embedded DuckDB that cannot reach the network, or files it was not given. */
export class Session {
  private readonly busy = new Set<Promise<unknown>>();
  private readonly others = new Set<Session>();
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly connection: DuckDBConnection,
    private readonly owner?: Session,
  ) {}

  /** Opens a session that is closed when the run ends. A thread that ends with DuckDB at work aborts the process. */
  static openIn(workspace: Workspace, options: SessionOptions): Promise<Session> {
    let opening: Promise<Session> | undefined;
    workspace.onEnd(async () => (await opening)?.close());
    return (opening = Session.open(options));
  }

  static async open({
    file,
    memory,
    spillFolder,
    threads = 1,
    allowedFiles = [],
    allowedFolders = [],
    readOnly,
  }: SessionOptions = {}): Promise<Session> {
    const instance = await DuckDBInstance.create(file ?? ":memory:", {
      // A new file then opens in the DuckDB that its readers are likely to have.
      ...(file !== undefined && { storage_compatibility_version: "v1.2.0" }),
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
      threads: String(threads),
      temp_directory: spillFolder ?? "",
      ...(memory !== undefined && { memory_limit: memory }),
      ...(readOnly && { access_mode: "READ_ONLY" }),
    }).catch((error: unknown) => Promise.reject(translate(error)));
    const session = new Session(instance, await instance.connect());
    await session.run(`
      set global TimeZone = 'UTC'; set global Calendar = 'gregorian'; set errors_as_json = true;
      set allowed_paths = [${allowedFiles.map(sqlText).join(", ")}];
      set allowed_directories = [${allowedFolders.map(sqlText).join(", ")}];
      set enable_external_access = false`);
    return session;
  }

  /** A second connection to the same database. It is closed with this one, if not before. */
  async another(): Promise<Session> {
    const session = new Session(this.instance, await this.use(() => this.instance.connect()), this);
    this.others.add(session);
    await session.run("set errors_as_json = true");
    return session;
  }

  /** Does something with the connection. Its failure comes as a `DuckError`. */
  async use<Result>(action: (connection: DuckDBConnection) => Promise<Result> | Result): Promise<Result> {
    if (this.closing !== undefined)
      throw new DuckError("the database has been closed", "Connection", undefined);
    const work = (async (): Promise<Result> => action(this.connection))();
    this.busy.add(work);
    try {
      return await work;
    } catch (error) {
      throw translate(error);
    } finally {
      this.busy.delete(work);
    }
  }

  async run(sql: string): Promise<void> {
    await this.use((connection) => connection.run(sql));
  }

  /** Stops whatever is running, and lets go of the database. */
  close(): Promise<void> {
    return (this.closing ??= this.shutDown());
  }

  private async shutDown(): Promise<void> {
    // An interrupt that comes just before a query starts is lost, so it is repeated.
    const interrupts = setInterval(() => this.connection.interrupt(), INTERRUPT_EVERY_MS);
    await Promise.allSettled(this.busy);
    clearInterval(interrupts);
    await Promise.all([...this.others].map((other) => other.close()));
    this.connection.closeSync();
    if (this.owner === undefined) this.instance.closeSync();
    this.owner?.others.delete(this);
  }
}

function translate(error: unknown): unknown {
  if (!(error instanceof Error) || error.constructor !== Error) return error;
  const json = /\{"exception_type".*\}/s.exec(error.message)?.[0];
  if (json === undefined) return new DuckError(reasonOf(error), "", undefined);
  const {
    exception_message = "",
    exception_type = "",
    position,
  } = JSON.parse(json) as Partial<Record<string, string>>;
  const message = exception_message.trim().replaceAll(/\n+/g, "\n  ");
  return new DuckError(message, exception_type, position === undefined ? undefined : Number(position));
}

/** A failure of some work that has a limit of memory, as its user is to see it. */
export function plainly(error: unknown, work: string, memory: string): unknown {
  if (!(error instanceof DuckError)) return error;
  const isMemory = error.kind === "Out of Memory" && !error.message.includes("temp");
  return new PlaypenError(
    isMemory ? `${work} needs more than ${memory}; raise system.memory in the job options` : error.message,
  );
}
