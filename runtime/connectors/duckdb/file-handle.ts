import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Context } from "../../connect/connector.js";
import type { Connection } from "../../connect/database/database.js";
import { AbsentError, reasonOf } from "../../connect/errors.js";
import { LOCK_WAIT_MS } from "../../connect/limits.js";
import { PlaypenError } from "../../core/errors.js";
import { DuckConnection } from "./connection.js";
import { Session } from "./session.js";

const RETRY_MS = 50;

/**
 * Keeps a file open only while a connection needs it, since an open file locks other processes out.
 * Within a run it must never be open twice, because DuckDB's lock does not work inside one process.
 */
export class FileHandle {
  private open: { session: Session; canWrite: boolean; database: string } | undefined;
  private users = 0;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly path: string,
    private readonly name: string,
    private readonly run: Context,
  ) {}

  async connect(purpose: "read" | "write"): Promise<Connection> {
    if (purpose === "read" && !existsSync(this.path))
      throw new AbsentError(`there is no DuckDB file ${this.name}`);
    for (const deadline = Date.now() + LOCK_WAIT_MS; ; await setTimeout(RETRY_MS)) {
      const session = await this.inTurn(() => this.join(purpose === "write"));
      if (session !== undefined)
        return new DuckConnection(session, this.open?.database ?? "", () =>
          this.inTurn(() => this.leave(session)),
        );
      if (Date.now() > deadline || this.run.hasFailed)
        throw new PlaypenError(
          `${this.name} is held open by another process or step; close it there, and run again`,
        );
    }
  }

  private inTurn<Result>(action: () => Promise<Result>): Promise<Result> {
    const done = this.turn.then(action);
    this.turn = done.catch(() => {});
    return done;
  }

  /** Gives nothing while the file is locked. */
  private async join(canWrite: boolean): Promise<Session | undefined> {
    if (this.open !== undefined && canWrite && !this.open.canWrite) return undefined;
    try {
      if (canWrite) mkdirSync(dirname(this.path), { recursive: true });
      const options = {
        file: this.path,
        readOnly: !canWrite,
        memory: this.run.job.memory,
        spillFolder: this.run.newPath("duckdb"),
      };
      if (this.open === undefined) {
        const session = await Session.open(options);
        const named = await session.use((connection) =>
          connection.runAndReadAll("select current_database()"),
        );
        this.open = { session, canWrite, database: String(named.getRows()[0]?.[0]) };
      }
    } catch (error) {
      if (/Could not set lock|already open/.test(reasonOf(error))) return undefined;
      throw new PlaypenError(`cannot open ${this.name}: ${reasonOf(error)}`);
    }
    this.users++;
    return this.open.session.another();
  }

  private async leave(session: Session): Promise<void> {
    await session.close();
    if (--this.users > 0) return;
    await this.open?.session.close();
    this.open = undefined;
  }
}
