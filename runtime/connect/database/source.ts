import { parseOptions } from "../../engine/step-options.js";
import type { Endpoint, Source } from "../connector.js";
import { tableReadOptions } from "../dialects.js";
import { grouped, PlaypenError } from "../errors.js";
import type { ReadReport, SourceColumn, SourceRows } from "../format.js";
import type { Connection, Database, DbColumn, TableName } from "./database.js";
import { sourceColumn } from "./names.js";
import { bindSelect } from "./select.js";
import { connectIn, withConnection } from "./transaction.js";

/** Finds a database input. The connection is only held while it is being checked or read. */
export async function openTableSource(
  database: Database,
  tableName: TableName,
  { path, options, table, run, params }: Endpoint,
): Promise<Source> {
  const parsed = parseOptions(tableReadOptions, options);
  const name = path.shown;
  const place = (row: number): string => `${name}, row ${grouped(row)}`;

  let columns: readonly DbColumn[] | undefined;
  const ownTable = async (probe: Connection): Promise<string> => {
    const found = await probe.findTable(tableName);
    if (found === undefined)
      throw new PlaypenError(
        `there is no table ${name}${/^\w+\.\w{2,4}$/.test(name) ? "; for a file, add db=csv" : ""}`,
      );
    ({ columns } = found);
    return found.sql;
  };
  const query = await withConnection(run, database, (probe) =>
    bindSelect(parsed.select ?? "select *", database, params, () => ownTable(probe)),
  );
  return {
    name,
    place,
    async columns(): Promise<SourceColumn[]> {
      if (columns === undefined || parsed.select !== undefined)
        throw new PlaypenError("only a whole table's columns can be listed; make a view of the query");
      return columns.map(sourceColumn);
    },
    async *read(report: ReadReport): AsyncGenerator<SourceRows<object>> {
      const connection = await connectIn(run, database, "read");
      try {
        yield* connection.read({ ...query, name, place }, table, parsed, report);
      } finally {
        await connection.close();
      }
    },
  };
}
