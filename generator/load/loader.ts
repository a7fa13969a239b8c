import { createHash } from "node:crypto";
import { PlaypenError } from "../../runtime/errors.js";
import { STRICT_REPORT } from "../../runtime/formats/format.js";
import type { Reading } from "../../runtime/run/gauges.js";
import type { Run } from "../../runtime/run/run.js";
import { openSource } from "../../runtime/stores/connect.js";
import type { Connection, Database, DbTable, TableName } from "../../runtime/stores/database/database.js";
import { TableSink, targetOf } from "../../runtime/stores/database/sink.js";
import { hasRows } from "../../runtime/stores/database/target.js";
import { connectIn, Transaction } from "../../runtime/stores/database/transaction.js";
import { localBytes } from "../../runtime/stores/local-bytes.js";
import { infer, numberedFields } from "../infer/infer.js";
import type { OpenSource } from "../infer/probe.js";
import { endpointOf } from "../playpen/lone-run.js";
import { Codecs } from "./codecs.js";
import { adapt, columnNames, INDEX } from "./columns.js";
import type { LoadFile } from "./files.js";
import { LoadRecord } from "./meta.js";

/** What to do with a table that exists. */
export type LoadMode = "append" | "replace";

/** Where tables are loaded. */
export interface Destination {
  /** As `db=` names it. */
  readonly kind: string;
  readonly database: Database;
  readonly schema: string | undefined;
}

/** How a load went. There are no `rows` if the table already held the file. */
export interface Loaded {
  readonly rows?: number;
  readonly notes: readonly string[];
}

type OnProgress = (doing: string, reading: Reading) => void;

/** Loads files into tables, each in a transaction of its own. */
export class Loader {
  private readonly codecs: Codecs;
  private readonly record: LoadRecord;
  private readonly transaction: Transaction;

  private constructor(
    private readonly run: Run,
    private readonly destination: Destination,
  ) {
    this.codecs = new Codecs(run);
    this.record = new LoadRecord(destination);
    this.transaction = Transaction.of(run, destination.database);
  }

  static async open(run: Run, destination: Destination): Promise<Loader> {
    const loader = new Loader(run, destination);
    // This connection keeps a DuckDB file open from one file's transaction to the next.
    const connection = await connectIn(run, destination.database, "write");
    await connection.begin();
    await loader.record.create(connection);
    await connection.commit();
    return loader;
  }

  async load(file: LoadFile, mode: LoadMode | undefined, onProgress: OnProgress): Promise<Loaded> {
    if (file.problem !== undefined) throw new PlaypenError(file.problem);
    const bytes = localBytes(file.path, file.shown);
    const hash = createHash("sha256");
    for await (const chunk of bytes.chunks()) hash.update(chunk);
    const digest = hash.digest("hex");
    const name = { schema: this.destination.schema, table: file.table };
    await this.run.outputs.settleEarlier([targetOf(this.destination.database, name)]);
    try {
      const connection = await this.transaction.join();
      await connection.lock(name);
      const existing = await connection.findTable(name);
      if (existing !== undefined && mode === undefined)
        throw new PlaypenError(`the table ${file.table} exists; add --mode append or --mode replace`);
      const key = file.table.toLowerCase();
      const isEmpty = existing === undefined || !(await hasRows(connection, existing));
      if (isEmpty || mode === "replace") await this.record.forget(connection, key);
      else if (await this.record.holds(connection, key, digest)) return { notes: [] };
      const loaded = await this.fill(connection, file, name, existing, mode ?? "append", onProgress);
      bytes.confirm?.();
      await this.record.add(connection, key, file.path, digest, loaded.rows);
      await this.transaction.verify();
      await this.transaction.commit();
      return loaded;
    } finally {
      await this.transaction.abort();
    }
  }

  private async fill(
    connection: Connection,
    file: LoadFile,
    name: TableName,
    existing: DbTable | undefined,
    mode: LoadMode,
    onProgress: OnProgress,
  ): Promise<Required<Loaded>> {
    const { run, destination, codecs } = this;
    const { truncate = "false", allow_empty = "false", ...readOptions } = file.options;
    const open: OpenSource = (table) =>
      openSource(endpointOf(run, file.path, readOptions, table, file.shown));
    const { columns, notes } = await infer(open, (reading) => onProgress("reading", reading));
    const names = columnNames(columns);
    const settled = columns.map((column) =>
      column.type === "array" && destination.kind === "mssql" ? { ...column, type: "char" as const } : column,
    );
    const changes = existing
      ? await adapt(connection, destination, existing, open, settled, names)
      : { types: [], notes: [] };
    const fields = numberedFields(
      settled.map(({ format, type: own, column }, at) => {
        const type = changes.types[at] ?? own;
        return { type, column, ...(type !== "char" && format !== undefined && { format }) };
      }),
    );
    const source = await open(await codecs.tableOf(fields));
    const table = await codecs.tableOf([
      ...fields.map(({ name: field, type }, at) => ({ name: field, type, column: names[at] ?? "" })),
      INDEX,
    ]);
    const endpoint = endpointOf(
      run,
      file.table,
      { db: destination.kind, create: "true", mode, truncate, allow_empty },
      table,
    );
    const sink = new TableSink(
      destination.database,
      name,
      endpoint,
      existing && (await connection.findTable(name)),
    );
    let count = 0;
    try {
      const writer = await sink.stage();
      for await (const { rows } of source.read(STRICT_REPORT)) {
        for (const row of rows as Array<{ __index__?: bigint }>) row.__index__ = BigInt(++count);
        await writer.write(rows);
        onProgress("loading", { rows: count, share: source.progress?.share });
      }
      await writer.close();
      await sink.prepare();
    } finally {
      await sink.discard();
    }
    return { rows: count, notes: [...notes, ...changes.notes] };
  }
}
