import type * as Tedious from "tedious";
import { reasonOf } from "../../connect/errors.js";
import { PlaypenError } from "../../core/errors.js";
import { tedious, type DataType, type Metadata } from "./driver.js";

const BLOCK_ROWS = 2048;
const BLOCK_BYTES = 4 << 20;

/** The value of the placeholder `@pN`. */
export interface Bound {
  readonly type: DataType;
  readonly value: unknown;
  readonly precision?: number;
  readonly scale?: number;
}

/** Some rows of a result, with values as the driver gives them. */
export interface Rows {
  readonly columns: readonly Metadata[];
  readonly rows: unknown[][];
  readonly bytes: number;
  /** In the last block, how many rows the statement has changed. */
  readonly count: number;
}

/** Requests on one connection, one at a time, as promises and streams. */
export class Client {
  constructor(private readonly connection: Tedious.Connection) {}

  get isClosed(): boolean {
    return this.connection.closed;
  }

  /** The driver's connection, which must still be open. */
  get driver(): Tedious.Connection {
    if (this.isClosed) throw failure(new Error("it has been closed"));
    return this.connection;
  }

  /** Streams a statement's result, if it has one, in at least one block. Leaving early ends the connection. */
  async *stream(sql: string, params: readonly Bound[] = []): AsyncGenerator<Rows> {
    let columns: readonly Metadata[] | undefined;
    let rows: unknown[][] = [];
    let [bytes, count] = [0, 0];
    let end: { error: unknown } | undefined;
    let wake = (): void => {};
    const finish = (error: unknown, changed = 0): void => {
      end ??= { error };
      count = changed;
      wake();
    };
    const isFull = (): boolean => rows.length >= BLOCK_ROWS || bytes >= BLOCK_BYTES;
    const request = new tedious.Request(sql, finish);
    request.on("columnMetadata", (metadata) => {
      if (columns === undefined) columns = metadata as Metadata[];
      else finish(new PlaypenError("select= takes one statement, but SQL Server gave a second result"));
    });
    request.on("row", (cells: Array<{ value: unknown }>) => {
      rows.push(cells.map(({ value }) => value));
      for (const { value } of cells)
        bytes += typeof value === "string" || value instanceof Buffer ? value.length * 2 : 8;
      if (!isFull()) return;
      request.pause();
      wake();
    });
    for (const [at, { type, value, ...options }] of params.entries())
      request.addParameter(`p${at}`, type, value, options);
    // Settings, transactions and temporary tables would not outlive the procedure that binds parameters.
    if (params.length === 0) this.driver.execSqlBatch(request);
    else this.driver.execSql(request);
    try {
      for (let isLast = false; !isLast; request.resume()) {
        if (end === undefined && !isFull()) await new Promise<void>((resolve) => (wake = resolve));
        if (end?.error) throw failure(end.error);
        isLast = end !== undefined;
        const block = { columns: columns ?? [], rows, bytes, count };
        [rows, bytes] = [[], 0];
        yield block;
      }
    } finally {
      if (end === undefined || end.error instanceof PlaypenError) this.close();
    }
  }

  /** A small result, whole. */
  async all(sql: string, params: readonly Bound[] = []): Promise<Omit<Rows, "bytes">> {
    const blocks: Rows[] = [];
    for await (const block of this.stream(sql, params)) blocks.push(block);
    return {
      columns: blocks[0]?.columns ?? [],
      rows: blocks.flatMap(({ rows }) => rows),
      count: blocks.at(-1)?.count ?? 0,
    };
  }

  /** Drops the socket, upon which the server undoes what is not committed. */
  close(): void {
    this.connection.close();
  }
}

/** A driver's error as one of ours. */
export function failure(error: unknown): PlaypenError {
  if (error instanceof PlaypenError) return error;
  const causes: unknown[] = error instanceof AggregateError ? error.errors.slice(0, 3) : [error];
  const reason = causes.map(reasonOf).join(" ");
  return causes[0] instanceof tedious.RequestError && /^(?:EREQUEST|UNKNOWN)$/.test(causes[0].code ?? "")
    ? new PlaypenError(`SQL Server: ${reason}`)
    : new PlaypenError(`the connection to SQL Server was lost: ${reason.replace("Connection lost - ", "")}`);
}
