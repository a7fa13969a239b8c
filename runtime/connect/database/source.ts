import { PlaypenError } from "../../core/errors.js";
import type { Endpoint, Source } from "../connector.js";
import { AbsentError } from "../errors.js";
import { rowPlace, type Piece, type ReadContext, type SourceColumn } from "../format.js";
import { parseOptions } from "../options.js";
import type { Connection, Database, DbColumn, TableName } from "./database.js";
import { sourceColumn } from "./names.js";
import { tableReadOptions } from "./options.js";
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
  const place = (row: number): string => rowPlace(name, row);

  let columns: readonly DbColumn[] | undefined;
  const ownTable = async (probe: Connection): Promise<string> => {
    const found = await probe.findTable(tableName);
    if (found === undefined)
      throw new AbsentError(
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
    async *read(context: ReadContext): AsyncGenerator<Piece> {
      const connection = await connectIn(run, database, "read");
      try {
        yield* connection.read({ ...query, name, place }, table, parsed, context);
      } finally {
        await connection.close();
      }
    },
  };
}
