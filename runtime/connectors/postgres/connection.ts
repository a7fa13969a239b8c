import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";
import pg from "pg";
import { from as copyFrom, to as copyTo } from "pg-copy-streams";
import { ColumnMatcher, narrowColumns } from "../../connect/columns.js";
import type {
  Connection,
  DbTable,
  ForeignKey,
  Load,
  Loading,
  Login,
  Query,
  TableName,
} from "../../connect/database/database.js";
import { chooseTable, tableSql } from "../../connect/database/names.js";
import { InDoubtError, reasonOf } from "../../connect/errors.js";
import type { Piece, ReadContext } from "../../connect/format.js";
import { LOCK_WAIT_MS } from "../../connect/limits.js";
import type { TextOptions } from "../../connect/options.js";
import { sqlName } from "../../connect/sql/quote.js";
import { sqlTokens } from "../../connect/sql/tokens.js";
import { PlaypenError } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { FOREIGN_KEYS_SQL } from "./catalogue.js";
import { COLUMNS_SQL, describeType, nativeNumber, readable, type PgColumn } from "./columns.js";
import { readCopy } from "./copy-text.js";
import { PgLoading, type LoadSession } from "./load.js";
import { Watchdog } from "./watchdog.js";

const CONNECT_MS = 15_000;
const POLL_MS = 50;
/** The system's own default is two hours. */
const KEEP_ALIVE_MS = 10_000;
const COPY_BYTES = 256 * 1024;

// A pooler hands the session on, and the server's zone and locale decide what its views and defaults give, so nothing
// is set but within our own transaction.
const LOCK_TIMEOUT = `set local lock_timeout = ${LOCK_WAIT_MS}`;

const TABLES_SQL = `
  select nspname, relname from pg_class c join pg_namespace n on n.oid = relnamespace
  where relkind in ('r', 'p', 'v', 'm', 'f') and lower(relname) = lower($1)
    and case when $2 = '' then pg_table_is_visible(c.oid) else lower(nspname) = lower($2) end`;

/** One connection to PostgreSQL. The driver's own parsers shift dates and drop digits, so none is used. */
export class PgConnection implements Connection, LoadSession {
  /** Rejects when the connection is lost, which a stream in progress would otherwise never hear. */
  private readonly lost: Promise<never>;
  private loads = 0;

  private constructor(
    private readonly client: pg.Client,
    private readonly watchdog: Watchdog,
  ) {
    this.lost = new Promise((_, reject) =>
      client.on("error", reject).on("end", () => reject(new Error("the connection was closed"))),
    );
    this.lost.catch(() => {});
  }

  /** Where TLS is not needed, it tries one way and then the other, as libpq does. */
  static async open(login: Login): Promise<PgConnection> {
    const { host, port = 5432, needsTls, triesTls } = login;
    const ways = needsTls
      ? [true]
      : { first: [true, false], second: [false, true], never: [false] }[triesTls];
    const reasons: string[] = [];
    for (const usesTls of ways) {
      try {
        return await PgConnection.logIn(login, usesTls);
      } catch (error) {
        reasons.push(reasonOf(error instanceof AggregateError ? error.errors[0] : error));
        if (!/SSL|pg_hba/.test(reasons.at(-1) ?? "")) break;
      }
    }
    const reason = reasons.findLast((each) => !each.includes("does not support SSL")) ?? reasons.join();
    const hint = /SSL|certificate/.test(reason)
      ? "; add sslrootcert to its secret to trust it, or sslmode=disable to log in without TLS"
      : "";
    throw new PlaypenError(`cannot connect to PostgreSQL at ${host}:${port}: ${reason}${hint}`);
  }

  private static async logIn(
    { host, port = 5432, database, user, password, needsTls, ca }: Login,
    usesTls: boolean,
  ): Promise<PgConnection> {
    const settings: pg.ClientConfig = {
      host,
      port,
      user,
      database: database ?? user,
      // As a function, an empty password is not replaced by one from the environment.
      password: () => password,
      ssl: usesTls && { rejectUnauthorized: needsTls, host, ...(ca !== undefined && { ca }) },
      application_name: "playpen",
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
      types: { getTypeParser: () => (text: string) => text },
    };
    const client = new pg.Client(settings);
    const connection = new PgConnection(client, new Watchdog(client, settings));
    try {
      await client.connect();
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  async findTable(name: TableName): Promise<DbTable | undefined> {
    const candidates = (await this.execute(TABLES_SQL, [name.table, name.schema ?? ""])) as string[][];
    const found = chooseTable(
      name,
      candidates.map(([schema = "", table = ""]) => ({ schema, table })),
    );
    if (found === undefined) return undefined;
    const sql = tableSql({ quote: sqlName }, found);
    const rows = (await this.execute(COLUMNS_SQL, [sql])) as string[][];
    const hasMoney = rows.some(([, , , base]) => base?.startsWith("money"));
    const moneyScale = hasMoney ? Number((await this.execute("select scale(1::money::numeric)"))[0]?.[0]) : 0;
    return {
      sql,
      columns: rows.map(([column = "", type = "", nullable, base = ""]): PgColumn => ({
        base,
        name: column,
        type,
        isNullable: nullable === "t",
        ...describeType(base, moneyScale),
      })),
    };
  }

  async *read(
    query: Query,
    table: TableShape,
    options: TextOptions,
    context: ReadContext,
  ): AsyncGenerator<Piece> {
    await this.guard(this.client.query(`begin read only; ${LOCK_TIMEOUT}; set local extra_float_digits = 3`));
    const isIsoStyle = (await this.execute("show DateStyle"))[0]?.[0]?.startsWith("ISO") ?? false;
    const sql = await this.withParams(query);
    const { fields } = await this.guard(this.client.query(`select * from (${sql}) as q limit 0`));
    const matched = new ColumnMatcher(table, options.columns).require(
      fields.map(({ name }) => name),
      query.name,
    );
    const { columns, placements } = narrowColumns(matched);
    const types = columns.map((column) => fields[column]?.dataTypeID ?? 0);
    const days = new Set(
      placements.filter((_, at) => table.fields[at]?.type === "date").map(({ column }) => column),
    );
    const list = columns.map((column, at) =>
      readable(`c${column}`, types[at] ?? 0, days.has(at), isIsoStyle),
    );
    const copy = `copy (select ${list.join(", ")} from (${sql}) as q (${fields.map((_, at) => `c${at}`).join(", ")})) to stdout (format csv)`;
    const stream = this.client.query(copyTo(copy));
    this.lost.catch((error: Error) => stream.destroy(error));
    stream.on("error", () => {});
    const { watchdog } = this;
    async function* chunks(): AsyncGenerator<Buffer> {
      const arriving = (stream as AsyncIterable<Buffer>)[Symbol.asyncIterator]();
      try {
        yield* { [Symbol.asyncIterator]: () => ({ next: () => watchdog.during(arriving.next()) }) };
      } catch (error) {
        throw failure(error);
      } finally {
        stream.destroy();
      }
    }
    yield* readCopy(
      { name: query.name, chunks },
      table,
      placements,
      types.map(nativeNumber),
      options,
      context,
    );
    await this.execute("rollback");
  }

  async execute(text: string, params: readonly string[] = []): Promise<Array<Array<string | null>>> {
    return (
      await this.guard(
        this.client.query<Array<string | null>>({ text, values: [...params], rowMode: "array" }),
      )
    ).rows;
  }

  async begin(): Promise<void> {
    // At a stricter level, a replace would not see the rows of a run that it has just waited for.
    await this.guard(this.client.query(`begin isolation level read committed; ${LOCK_TIMEOUT}`));
  }

  async lock({ table }: TableName): Promise<void> {
    await this.execute("select pg_advisory_xact_lock(hashtext('playpen'), hashtext(lower($1)))", [table]);
  }

  async foreignKeysTo({ sql }: DbTable): Promise<ForeignKey[]> {
    const rows = (await this.execute(FOREIGN_KEYS_SQL, [sql])) as string[][];
    return rows.map(([name = "", child = "", parent = "", join = "", action, isUnderView, isVisible]) => ({
      name,
      child,
      parent,
      join,
      action: action ?? undefined,
      isUnderView: isUnderView === "t",
      isVisible: isVisible === "t",
    }));
  }

  async holdReferences(table: string): Promise<void> {
    await this.execute(`lock table ${table} in exclusive mode`);
  }

  load(load: Load): Loading {
    return new PgLoading(this, load, `pg_temp.playpen_rows_${++this.loads}`);
  }

  async change(sql: string): Promise<number> {
    return (await this.guard(this.client.query(sql))).rowCount ?? 0;
  }

  copyIn(sql: string, path: string): Promise<void> {
    return this.guard(
      pipeline(createReadStream(path, { highWaterMark: COPY_BYTES }), this.client.query(copyFrom(sql))),
    );
  }

  async verify(): Promise<void> {
    await this.execute("set constraints all immediate");
  }

  async receipt(): Promise<string | undefined> {
    return (await this.execute("select txid_current()"))[0]?.[0] ?? undefined;
  }

  async commit(): Promise<void> {
    await this.guard(this.client.query("commit")).catch((error: PlaypenError) => {
      // Class 57 ends the session or cancels a wait for a replica, either of which can follow the commit.
      const isRefusal =
        error.cause instanceof pg.DatabaseError && !/^(?:57|08|XX)/.test(error.cause.code ?? "XX");
      throw isRefusal ? error : new InDoubtError(error.message);
    });
  }

  async wasCommitted(receipt: string): Promise<boolean | undefined> {
    // The server may not yet have noticed that the transaction's client has gone.
    for (const deadline = Date.now() + LOCK_WAIT_MS; Date.now() < deadline; await setTimeout(POLL_MS)) {
      const status = (await this.execute("select txid_status($1::bigint)", [receipt]))[0]?.[0];
      if (status !== "in progress") return status ? status === "committed" : undefined;
    }
    throw new PlaypenError(`PostgreSQL: the transaction ${receipt} is still open; end its session`);
  }

  async close(): Promise<void> {
    // A polite goodbye would wait behind a statement in progress.
    void this.client.end().catch(() => {});
    this.client.connection.stream.destroy();
  }

  /** `COPY` takes no parameters, so each is bound into a setting, and read from there as the type that its place needs. */
  private async withParams({ sql, params }: Query): Promise<string> {
    if (params.length === 0) return sql;
    await this.execute(`prepare playpen_query as ${sql}`);
    const types = await this.execute(
      "select format_type(unnest(parameter_types), -1) from pg_prepared_statements where name = 'playpen_query'",
    );
    // A prepared statement outlives its transaction.
    await this.execute("deallocate playpen_query");
    for (const [at, { text }] of params.entries())
      await this.execute("select set_config($1, $2, true)", [`playpen.p${at + 1}`, text]);
    const tokens = [...sqlTokens(sql)].map(({ text }) => text);
    const setting = (number: string): string =>
      `(current_setting('playpen.p${number}')::${types[Number(number) - 1]?.[0]})`;
    return tokens
      .map((text, at) => (tokens[at - 1] === "$" ? setting(text) : text === "$" ? "" : text))
      .join("");
  }

  private guard<Result>(work: Promise<Result>): Promise<Result> {
    return this.watchdog
      .during(Promise.race([work, this.lost]))
      .catch((error: unknown) => Promise.reject(failure(error)));
  }
}

function failure(error: unknown): PlaypenError {
  if (!(error instanceof pg.DatabaseError))
    return new PlaypenError(`the connection to PostgreSQL was lost: ${reasonOf(error)}`);
  const row = /^COPY .*?, line (\d+)(?:, column (.*?):)?/.exec(error.where ?? "");
  const place = row ? ` (row ${row[1]}${row[2] ? `, column "${row[2]}"` : ""})` : "";
  return new PlaypenError(
    `PostgreSQL: ${error.message}${place}${error.detail ? `. ${error.detail.replace(/(?<=^.{300}).+/s, "…")}` : ""}`,
    { cause: error },
  );
}
