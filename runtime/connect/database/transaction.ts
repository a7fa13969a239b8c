import { PlaypenError } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import type { Context } from "../connector.js";
import { InDoubtError } from "../errors.js";
import type { RawOptions } from "../options.js";
import { COMMIT_ORDER, type Change } from "../staging/change.js";
import type { Connection, Database, TableName } from "./database.js";
import { loadTogether, type PendingLoad } from "./loads.js";
import type { StagedRows } from "./target.js";

/** All that it takes to load one output again. */
export interface LoadPlan {
  readonly name: string;
  readonly tableName: TableName;
  /** The statement's options, which name the database whatever the playpen and its settings. */
  readonly options: RawOptions;
  readonly shape: TableShape;
  readonly rows: StagedRows;
  readonly appends: boolean;
}

/** A transaction, for the journal. */
export interface TransactionPlan {
  readonly kind: "transaction";
  /** The database's `location`, in case its secret is later changed to name another. */
  readonly location: string;
  readonly loads: readonly LoadPlan[];
}

/** Makes a connection that is closed when the run ends, if not before. */
export function connectIn(run: Context, database: Database, purpose: "read" | "write"): Promise<Connection> {
  let connecting: Promise<Connection> | undefined;
  run.onEnd(async () => (await connecting)?.close());
  return (connecting = database.connect(purpose));
}

/** Uses a connection for reading, and closes it. */
export async function withConnection<Result>(
  run: Context,
  database: Database,
  use: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const connection = await connectIn(run, database, "read");
  try {
    return await use(connection);
  } finally {
    await connection.close();
  }
}

/** The one transaction in which a run's outputs to a database are published. */
export class Transaction implements Change {
  readonly order: number;
  /** The tables in which the run's outputs replace rows, quoted for SQL. */
  readonly replaced: string[] = [];

  private open: Promise<Connection> | undefined;
  private loads: LoadPlan[] = [];
  private pending: PendingLoad[] = [];
  private lastReceipt: string | undefined;

  private constructor(
    private readonly run: Context,
    private readonly database: Database,
  ) {
    this.order = database.file === undefined ? COMMIT_ORDER.server : COMMIT_ORDER.localDatabase;
  }

  static of(run: Context, database: Database): Transaction {
    return run.shared(`transaction ${database.identity}`, () => new Transaction(run, database));
  }

  /** Its connection. It begins now, unless it has already. */
  join(): Promise<Connection> {
    return (this.open ??= connectIn(this.run, this.database, "write").then(async (connection) => {
      await connection.begin();
      return connection;
    }));
  }

  /** Takes an output, which `complete` is to load. */
  add(plan: LoadPlan, pending: PendingLoad): void {
    this.loads.push(plan);
    this.pending.push(pending);
  }

  get appends(): boolean {
    return this.loads.some(({ appends }) => appends);
  }

  plan(): TransactionPlan {
    return { kind: "transaction", location: this.database.location, loads: this.loads };
  }

  /** Loads the outputs that are waiting, and does the checks that would otherwise wait for the commit. */
  async complete(): Promise<void> {
    const [connection, pending] = [await this.open, this.pending.splice(0)];
    if (connection === undefined || pending.length === 0) return;
    await loadTogether(connection, pending);
    await connection.verify();
  }

  async receipt(): Promise<string | undefined> {
    return (this.lastReceipt = await (await this.open)?.receipt());
  }

  /** Commits. An output that is published later begins a new transaction. */
  async commit(): Promise<void> {
    const { lastReceipt: receipt } = this;
    const connection = await this.take();
    try {
      await connection?.commit();
      await connection?.close();
    } catch (error) {
      await connection?.close();
      if (!(error instanceof InDoubtError)) throw error;
      const isMade = await wasCommitted(this.run, this.database, receipt).catch(() => undefined);
      if (isMade === false) throw new PlaypenError(error.message);
      if (isMade === undefined)
        throw new InDoubtError(`cannot tell whether the commit went through: ${error.message}`);
    }
  }

  async abort(): Promise<void> {
    await (await this.take()?.catch(() => undefined))?.close();
  }

  private take(): Promise<Connection> | undefined {
    const { open } = this;
    [this.open, this.loads, this.pending, this.lastReceipt] = [undefined, [], [], undefined];
    return open;
  }
}

/** Whether the transaction of a receipt was committed, if that can be told. */
export async function wasCommitted(
  run: Context,
  database: Database,
  receipt: string | undefined,
): Promise<boolean | undefined> {
  return receipt === undefined
    ? undefined
    : withConnection(run, database, (probe) => probe.wasCommitted(receipt));
}
