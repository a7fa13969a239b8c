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
import { chooseTable, parseTableName, tableSql } from "../../connect/database/names.js";
import { InDoubtError, reasonOf } from "../../connect/errors.js";
import type { Piece } from "../../connect/format.js";
import { LOCK_WAIT_MS } from "../../connect/limits.js";
import type { TextOptions } from "../../connect/options.js";
import { PlaypenError, quote } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { Client } from "./client.js";
import { bracket, columnOf, columnsSql, foreignKeysSql, TABLES_SQL } from "./columns.js";
import { logIn } from "./driver.js";
import { bulkLoading } from "./load.js";
import { boundOf, readRows, valueText } from "./read.js";

const LOCK_SQL = `declare @result int;
  exec @result = sp_getapplock @Resource = @p0, @LockMode = 'Exclusive', @LockOwner = 'Transaction', @LockTimeout = ${LOCK_WAIT_MS};
  select @result`;

/** One connection to SQL Server. */
export class MsConnection implements Connection {
  private constructor(private readonly client: Client) {}

  static async open(login: Login): Promise<MsConnection> {
    const connection = new MsConnection(new Client(await logIn(login)));
    try {
      // A server may have nocount on by default, and a load is checked by its count.
      await connection.execute(`set lock_timeout ${LOCK_WAIT_MS}; set nocount off`);
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  async findTable(name: TableName): Promise<DbTable | undefined> {
    const rows = await this.execute(TABLES_SQL, [name.table]);
    const within = (
      wanted: string,
    ): Array<{ schema: string; table: string; base: string | null | undefined }> =>
      rows
        .map(([schema, table, , base]) => ({ schema: schema ?? "", table: table ?? "", base }))
        .filter(({ schema }) => schema.toLowerCase() === wanted.toLowerCase());
    // As in SQL, a bare name is looked for in the login's own schema, and then in dbo.
    const found =
      chooseTable(name, within(name.schema ?? rows[0]?.[2] ?? "dbo")) ??
      chooseTable(name, within(name.schema ?? "dbo"));
    if (found === undefined) return undefined;
    const own: TableName = found.base ? parseTableName({ text: found.base, shown: found.base }) : found;
    const sql = wholeName(own);
    const columns = (await this.execute(columnsSql(own.database), [sql])).map(columnOf);
    const texts = columns.filter(({ kind }) => kind === "text").map((column) => bracket(column.name));
    if (texts.length === 0) return { sql, columns };
    // Only a result tells a collation in the form that a bulk load must send back.
    const empty = await this.client.all(`select top 0 ${texts.join(", ")} from ${sql}`);
    const collations = new Map(empty.columns.map(({ colName, collation }) => [colName, collation]));
    return { sql, columns: columns.map((column) => ({ ...column, collation: collations.get(column.name) })) };
  }

  async *read(query: Query, table: TableShape, options: TextOptions): AsyncGenerator<Piece> {
    // There are no read-only transactions, but one that is never committed undoes a `select … into`.
    await this.begin();
    yield* readRows(this.client, query, table, options);
  }

  async execute(sql: string, params: readonly string[] = []): Promise<Array<Array<string | null>>> {
    const { columns, rows } = await this.client.all(
      sql,
      params.map((text) => boundOf({ text, isQuoted: true })),
    );
    const texts = columns.map(valueText);
    return rows.map((row) => texts.map((text, at) => (row[at] === null ? null : text(row[at]))));
  }

  async begin(): Promise<void> {
    await this.execute("begin transaction");
  }

  async lock({ table }: TableName): Promise<void> {
    const result = (await this.execute(LOCK_SQL, [`playpen ${table.toLowerCase()}`]))[0]?.[0];
    if (result === "0" || result === "1") return;
    throw new PlaypenError(
      result === "-1" || result === "-3"
        ? `SQL Server: gave up waiting for another run that is writing ${quote(table)}`
        : `SQL Server: cannot lock ${quote(table)}: sp_getapplock gave ${result}`,
    );
  }

  async foreignKeysTo({ sql }: DbTable): Promise<ForeignKey[]> {
    const { database } = parseTableName({ text: sql, shown: sql });
    const keys = new Map<string, ForeignKey>();
    const rows = (await this.execute(foreignKeysSql(database), [sql, database ?? ""])) as string[][];
    for (const [
      name = "",
      childSchema,
      childTable = "",
      schema,
      table = "",
      own = "",
      other = "",
      action = "",
    ] of rows) {
      const [child, parent] = [
        wholeName({ database, schema: childSchema, table: childTable }),
        wholeName({ database, schema, table }),
      ];
      const join = [keys.get(child + name)?.join ?? [], `c.${bracket(own)} = p.${bracket(other)}`]
        .flat()
        .join(" and ");
      const does = action === "NO_ACTION" ? undefined : action.toLowerCase().replace("_", " ");
      keys.set(child + name, {
        name,
        child,
        parent,
        join,
        action: does,
        isUnderView: parent.toLowerCase() !== sql.toLowerCase(),
        isVisible: true,
      });
    }
    return [...keys.values()];
  }

  async holdReferences(table: string): Promise<void> {
    await this.execute(`select top 1 1 from ${table} with (tablockx, holdlock)`);
  }

  load(load: Load): Loading {
    return bulkLoading(this.client, load);
  }

  /** SQL Server defers no checks, but a trigger can end the transaction. */
  async verify(): Promise<void> {
    if ((await this.execute("select xact_state()"))[0]?.[0] !== "1")
      throw new PlaypenError("SQL Server: the transaction has ended early; did a trigger end it?");
  }

  /** SQL Server keeps no record of a transaction that a plain login can ask. */
  async receipt(): Promise<undefined> {}

  async commit(): Promise<void> {
    await this.execute("commit transaction").catch((error: unknown) => {
      throw this.client.isClosed ? new InDoubtError(reasonOf(error)) : error;
    });
  }

  async wasCommitted(): Promise<undefined> {}

  async close(): Promise<void> {
    this.client.close();
  }
}

function wholeName(name: TableName): string {
  const sql = tableSql(
    { quote: bracket },
    name.database === undefined ? name : { ...name, schema: name.schema ?? "dbo" },
  );
  return name.database === undefined ? sql : `${bracket(name.database)}.${sql}`;
}
