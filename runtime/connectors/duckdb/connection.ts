import { DuckDBTypeId, type DuckDBValue } from "@duckdb/node-api";
import { readFrames } from "../../batch/frames.js";
import type {
  Connection,
  DbColumn,
  DbTable,
  ForeignKey,
  Load,
  Loading,
  Query,
  SqlParam,
  TableName,
} from "../../connect/database/database.js";
import { parseTableName } from "../../connect/database/names.js";
import { InDoubtError, reasonOf } from "../../connect/errors.js";
import type { Piece } from "../../connect/format.js";
import type { TextOptions } from "../../connect/options.js";
import { sqlName, sqlText } from "../../connect/sql/quote.js";
import { PlaypenError, quote } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { relationRows } from "./query-rows.js";
import { DuckError, Session } from "./session.js";
import { TableLoader } from "./table-loader.js";
import { columnOf, createTable, duckTypeOf } from "./types.js";

interface DuckColumn extends DbColumn {
  /** The sequence that its default draws on. */
  readonly sequence?: string | undefined;
}

const TABLES_SQL = `select * from (
    select database_name, schema_name, table_name from duckdb_tables()
    union all select database_name, schema_name, view_name from duckdb_views()
  ) where database_name = current_database() and lower(schema_name) = lower($1) and lower(table_name) = lower($2)`;

/** One connection to a DuckDB file. */
export class DuckConnection implements Connection {
  private closing: Promise<void> | undefined;
  /** The tables that it has loaded rows into. */
  private readonly loaded: string[] = [];

  constructor(
    private readonly session: Session,
    /** What DuckDB calls the file. */
    private readonly database: string,
    private readonly release: () => Promise<void>,
  ) {}

  async findTable(name: TableName): Promise<DbTable | undefined> {
    const parts = [this.database, name.schema ?? "main", name.table];
    // DuckDB ignores the case of ASCII letters itself, and listing its tables is slow.
    const [found] = /^[ -~]*$/.test(parts.slice(1).join())
      ? [parts]
      : ((await this.execute(TABLES_SQL, parts.slice(1))) as string[][]);
    const target = found
      ?.map((part) => sqlName(part.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase())))
      .join(".");
    const rows =
      target && ((await this.execute(`describe ${target}`).catch(unlessAbsent)) as string[][] | undefined);
    if (!target || !rows) return undefined;
    const columns = rows.map(([column = "", type = "", nullable, , fallback]): DuckColumn => ({
      ...columnOf(column, type, nullable === "YES"),
      sequence: /^nextval\('(.*)'\)$/.exec(fallback ?? "")?.[1]?.replaceAll("''", "'"),
    }));
    return { sql: target, columns };
  }

  async *read(query: Query, table: TableShape, options: TextOptions): AsyncGenerator<Piece> {
    try {
      const statement = await this.session.use((connection) => connection.prepare(query.sql));
      const values = query.params.map((param, at) =>
        valueOf(param, DuckDBTypeId[statement.parameterTypeId(at + 1)]),
      );
      const described = await this.session.use((connection) =>
        connection.runAndReadAll(`describe (${query.sql})`, values),
      );
      const headers = described.getRows().map(([name]) => String(name));
      yield* relationRows(
        this.session,
        { sql: `(${query.sql})`, values, headers, name: query.name, place: (row) => query.place(row) },
        table,
        options,
      );
    } catch (error) {
      throw plainly(error);
    }
  }

  async execute(sql: string, params: readonly string[] = []): Promise<Array<Array<string | null>>> {
    const reader = await this.session
      .use((connection) => connection.runAndReadAll(sql, [...params]))
      .catch((error: unknown) => Promise.reject(plainly(error)));
    return reader.getRows().map((row) => row.map((value) => value?.toString() ?? null));
  }

  async begin(): Promise<void> {
    await this.session.run(
      "begin; set current_transaction_invalidation_policy = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'",
    );
  }

  /** The file's own lock already keeps other runs out. */
  async lock(): Promise<void> {}

  /** A DuckDB foreign key has no action, and cannot see a change of its own transaction, so the order is of no help. */
  async foreignKeysTo(): Promise<ForeignKey[]> {
    return [];
  }

  async holdReferences(): Promise<void> {}

  load({ path, table, target, columns, replaces }: Load): Loading {
    const number = this.loaded.push(target.sql);
    const names = columns.map(({ name }) => sqlName(name));
    const hasOurLayout =
      target.columns.length === columns.length &&
      table.fields.every(
        (field, at) =>
          target.columns[at] === columns[at] && columns[at]?.type === duckTypeOf(field).toString(),
      );
    const rows = `temp.main.playpen_rows_${number}`;
    // DuckDB's own cast of a long decimal is not always the nearest double.
    const sources = table.fields.map(
      ({ name, type }, at) =>
        `cast(new.${sqlName(name)}${type === "decimal" && columns[at]?.kind === "double" ? "::varchar" : ""} as ${columns[at]?.type})`,
    );
    const stage = async (): Promise<void> => {
      await this.execute(
        createTable({ ...table, name: `playpen_rows_${number}` }).replace("create", "create temporary"),
      );
      await this.append(path, table, rows);
    };
    const keys = typeof replaces === "string" ? undefined : replaces;
    const matches = keys?.map((at) => `${sources[at]} is not distinct from old.${names[at]}`).join(" and ");
    return {
      remove: async () => {
        if (keys) await stage();
        const where = keys ? ` as old where exists (from ${rows} as new where ${matches})` : "";
        return Number((await this.execute(`delete from ${target.sql}${where}`))[0]?.[0]);
      },
      insert: async () => {
        if (hasOurLayout && !keys) {
          await this.append(path, table, target.sql);
        } else {
          if (!keys) await stage();
          await this.execute(
            `insert into ${target.sql} (${names.join(", ")}) select ${sources.join(", ")} from ${rows} as new`,
          );
          await this.execute(`drop table ${rows}`);
        }
        for (const column of columns) await this.advanceSequence(target, column);
      },
    };
  }

  /** DuckDB defers no checks. */
  async verify(): Promise<void> {}

  /** DuckDB has no transaction ids, but one writer at a time, so a table whose number of rows changes can tell. */
  async receipt(): Promise<string | undefined> {
    const outside = new DuckConnection(await this.session.another(), this.database, async () => {});
    try {
      for (const table of this.loaded) {
        const [before, after] = [await outside.countRows(table), await this.countRows(table)];
        if (before !== after) return JSON.stringify([table, before, after]);
      }
      return undefined;
    } finally {
      await outside.session.close();
    }
  }

  async commit(): Promise<void> {
    await this.execute("commit").catch((error: unknown) => {
      // Any other failure may come from the checkpoint that follows a commit.
      throw reasonOf(error).includes("Failed to commit") ? error : new InDoubtError(reasonOf(error));
    });
  }

  async wasCommitted(receipt: string): Promise<boolean | undefined> {
    const [table = "", before, after] = JSON.parse(receipt) as string[];
    const now = await this.countRows(table);
    return now === after || (now === before ? false : undefined);
  }

  close(): Promise<void> {
    return (this.closing ??= this.release());
  }

  /** Moves the sequence behind a column's default past the values that the column now has. */
  private async advanceSequence({ sql }: DbTable, { name, sequence }: DuckColumn): Promise<void> {
    if (sequence === undefined) return;
    const [[highest] = []] = await this.execute(`select max(${sqlName(name)})::bigint from ${sql}`);
    const behind =
      "from duckdb_sequences() where lower(sequence_name) = lower($1) and increment_by > 0 and coalesce(last_value, start_value - 1) < $2::bigint";
    const own = parseTableName({ text: sequence, shown: sequence }).table;
    if (highest && (await this.execute(behind, [own, highest])).length > 0)
      await this.execute(`select setval(${sqlText(sequence)}, ${highest})`);
  }

  /** Empty for a table that does not exist. */
  private async countRows(table: string): Promise<string> {
    if ((await this.findTable(parseTableName({ text: table, shown: table }))) === undefined) return "";
    return (await this.execute(`select count(*) from ${table}`))[0]?.[0] ?? "";
  }

  private async append(path: string, table: TableShape, target: string): Promise<void> {
    const { database, schema, table: name } = parseTableName({ text: target, shown: target });
    try {
      const loader = await TableLoader.open(this.session, table, table.fields, [name, schema, database]);
      for (const batch of readFrames(path)) await loader.write(batch);
      await loader.close();
    } catch (error) {
      throw plainly(error);
    }
  }
}

/** DuckDB would round text that it casts to a number, so a number is bound as one. */
function valueOf({ text, isQuoted }: SqlParam, inferred: string): DuckDBValue {
  const wantsNumber = /INT(?:EGER)?$|^(?:FLOAT|DOUBLE|DECIMAL)$/.test(inferred);
  if (!wantsNumber && (isQuoted || inferred !== "INVALID")) return text;
  if (/^-?(?:0|[1-9]\d{0,17})$/.test(text) || (wantsNumber && /^-?\d{1,38}$/.test(text)))
    return Number(text) === (Number(text) | 0) ? Number(text) : BigInt(text);
  if (/^-?\d*\.\d+(?:e[+-]?\d+)?$/i.test(text)) return Number(text);
  if (wantsNumber) throw new PlaypenError(`a parameter of select= must be a number, got ${quote(text)}`);
  return text;
}

function plainly(error: unknown): unknown {
  return error instanceof DuckError ? new PlaypenError(`DuckDB: ${error.message}`, { cause: error }) : error;
}

function unlessAbsent(error: Error): undefined {
  if (!(error.cause instanceof DuckError && error.cause.kind === "Catalog")) throw error;
}
