import { BIGINT, DOUBLE, DuckDBTypeId, INTEGER, type DuckDBType } from "@duckdb/node-api";
import type { SourceColumn } from "../../connect/format.js";
import { sqlName, sqlText } from "../../connect/sql/quote.js";
import type { Session } from "../duckdb/session.js";
import { durationUnits } from "./durations.js";

/** DuckDB reads a longer decimal as a double, and not always the nearest. */
const LONGEST_DECIMAL = 38;

/** Narrow numbers are read as the types that are copied a vector at a time. No value changes by that. */
const WIDER: Readonly<Partial<Record<DuckDBTypeId, DuckDBType>>> = {
  [DuckDBTypeId.TINYINT]: INTEGER,
  [DuckDBTypeId.UTINYINT]: INTEGER,
  [DuckDBTypeId.SMALLINT]: INTEGER,
  [DuckDBTypeId.USMALLINT]: INTEGER,
  [DuckDBTypeId.UINTEGER]: BIGINT,
  [DuckDBTypeId.FLOAT]: DOUBLE,
};

/** A column of a Parquet file, or a field of a struct in one. */
export interface ParquetColumn extends Pick<SourceColumn, "unit" | "isSingle"> {
  /** The field `b` of a struct `a` is `a_b`, as in JSON. */
  readonly header: string;
  readonly sql: string;
  readonly type: DuckDBType;
  /** Why it cannot be read exactly, if it cannot. */
  readonly problem: string | undefined;
}

/** A node of the stored schema, which has the names as they were written and the types that DuckDB does not show. */
interface Stored {
  readonly name: string;
  readonly parts: readonly Stored[];
  readonly precision: number;
}

/** The columns of the file at `pattern`, which `sql` reads. A struct is followed by its fields. */
export async function describeParquet(
  session: Session,
  sql: string,
  pattern: string,
): Promise<ParquetColumn[]> {
  const query = async (text: string): Promise<unknown[][]> =>
    (await session.use((connection) => connection.runAndReadAll(text))).getRows();
  const result = await session.use((connection) => connection.run(`from ${sql} limit 0`));
  const schema = await query(`select name, num_children, precision from parquet_schema(${sqlText(pattern)})`);
  const metadata = async (key: string): Promise<unknown> =>
    (
      await query(`select decode(value) from parquet_kv_metadata(${sqlText(pattern)}) where key = '${key}'`)
    )[0]?.[0];
  const periods = periodColumns(await metadata("pandas"));
  const units = await durationUnits(await metadata("ARROW:schema"));
  let next = 0;
  const read = (): Stored => {
    const [name, children, precision] = schema[next++] ?? [];
    return {
      name: String(name),
      precision: Number(precision ?? 0),
      parts: Array.from({ length: Number(children ?? 0) }, read),
    };
  };
  const flatten = (
    stored: Stored | undefined,
    prefix: string,
    path: string,
    type: DuckDBType,
  ): ParquetColumn[] => {
    const header = prefix + (stored?.name ?? "");
    const problem = periods.includes(header)
      ? "holds pandas periods, which are stored as bare counts; save them with to_timestamp()"
      : stored && longest(stored) > LONGEST_DECIMAL
        ? `is a decimal of ${longest(stored)} digits, and more than ${LONGEST_DECIMAL} cannot be read exactly; save it as a shorter decimal or as text`
        : undefined;
    const fields = (type.typeId === DuckDBTypeId.STRUCT ? type.entryTypes : []).flatMap((part, at) =>
      flatten(stored?.parts[at], `${header}_`, `struct_extract_at(${path}, ${at + 1})`, part),
    );
    const wider = WIDER[type.typeId];
    const sql = wider === undefined ? path : `${path}::${wider.toString()}`;
    return [
      {
        header,
        sql,
        type: wider ?? type,
        problem,
        unit: units.get(header),
        isSingle: type.typeId === DuckDBTypeId.FLOAT,
      },
      ...fields,
    ];
  };
  const { parts } = read();
  return result
    .columnNames()
    .flatMap((name, at) => flatten(parts[at], "", sqlName(name), result.columnType(at)));
}

function longest({ precision, parts }: Stored): number {
  return Math.max(precision, ...parts.map(longest));
}

function periodColumns(metadata: unknown): string[] {
  const found =
    typeof metadata === "string"
      ? metadata.matchAll(/"field_name": ?("(?:[^"\\]|\\.)*")[^{}]*"numpy_type": ?"period\[/g)
      : [];
  return [...found].map(([, name = ""]) => JSON.parse(name) as string);
}
