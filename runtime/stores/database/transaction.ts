import { InDoubtError, reasonOf } from "../../errors.js";
import type { Run } from "../../run/run.js";
import type { Connection, Database } from "./database.js";

/** Makes a connection that is closed when the run ends, if not before. */
export function connectIn(run: Run, database: Database, purpose: "read" | "write"): Promise<Connection> {
  let connecting: Promise<Connection> | undefined;
  run.onEnd(async () => (await connecting)?.close());
  return (connecting = database.connect(purpose));
}

/** Uses a connection for reading, and closes it. */
export async function withConnection<Result>(
  run: Run,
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
export class Transaction {
  /** Whether any of them appends. */
  appends = false;

  private open: Promise<Connection> | undefined;

  private constructor(
    private readonly run: Run,
    private readonly database: Database,
  ) {}

  static of(run: Run, database: Database): Transaction {
    return run.shared(`transaction ${database.identity}`, () => new Transaction(run, database));
  }

  /** Its connection. It begins now, unless it has already. */
  join(): Promise<Connection> {
    return (this.open ??= connectIn(this.run, this.database, "write").then(async (connection) => {
      await connection.begin();
      return connection;
    }));
  }

  async verify(): Promise<void> {
    await (await this.open)?.verify();
  }

  /** Commits, if that is still to do. An output that is published later begins a new transaction. */
  async commit(): Promise<void> {
    const connection = await this.open;
    this.open = undefined;
    await connection?.commit().catch((error: unknown) => {
      throw new InDoubtError(
        `cannot tell whether the commit went through: ${reasonOf(error)}; look at the tables before running again`,
      );
    });
    await connection?.close();
  }

  async abort(): Promise<void> {
    const { open } = this;
    this.open = undefined;
    await (await open?.catch(() => undefined))?.close();
  }
}
