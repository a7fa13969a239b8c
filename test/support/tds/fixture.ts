import type { RunOptions } from "playpen-gen";
import * as assert from "uvu/assert";
import { sqlServer } from "../../../runtime/connectors/mssql/database.js";
import { Playpen, schema } from "../playpen.js";
import { startTds } from "./start.js";

export const server = await startTds();
export const DB = 'db=mssql(connection="ms")';

const secrets = new Playpen().secret("ms", server.login);

/** Runs statements through the connector, and gives the last one's rows. */
export async function execute(statements: string[], params: string[] = [], login = server.login) {
  const connection = await sqlServer({ ...login, needsTls: false, ca: undefined }).connect("write");
  try {
    let rows;
    for (const statement of statements) rows = await connection.execute(statement, params);
    return rows;
  } finally {
    await connection.close();
  }
}

/** A playpen whose `write` and `read` move a CSV file's rows to and from a new table of the test server. */
export class TablePen extends Playpen {
  private static made = 0;
  name = `t${++TablePen.made}`;

  static async of(columns: string | undefined, fields: string, name?: string) {
    server.set();
    const pen = new TablePen(schema({ a: fields }), fields.replaceAll(/:\S+/g, "").replaceAll(" ", ","));
    pen.name = name ?? pen.name;
    pen.env = { ...secrets.env };
    if (columns !== undefined) await execute([`create table ${pen.name} (${columns})`]);
    return pen;
  }

  constructor(
    files: Record<string, string>,
    private readonly header: string,
  ) {
    super(files);
  }

  /** Sets what `write` loads, and how. */
  loading(rows: string, options = "") {
    return this.write({
      "input/x.csv": `${this.header}\n${rows}\n`,
      "src/write.strm": `in x -> a\nout a -> ${JSON.stringify(this.name)} ${DB} ${options}`,
    });
  }

  async load(rows: string, options = "") {
    await this.loading(rows, options).runs("write");
    return this;
  }

  reading(options = "") {
    return this.write({
      "src/read.strm": `in ${JSON.stringify(this.name)} -> a ${DB} ${options}\nout a -> x.csv`,
    });
  }

  /** The table's rows as CSV, with no header. */
  async rows(options = "") {
    await this.reading(options).runs("read");
    return this.read("output/read/x.csv").slice(this.header.length + 1, -1);
  }

  /** A failed run must also keep the password out of all that it prints and writes. */
  override async run(name?: string, options?: RunOptions) {
    const record = await super.run(name, options);
    if (record.status === "failed")
      assert.not.match(JSON.stringify([record, this.tree("output")]), "hunter2");
    return record;
  }
}
