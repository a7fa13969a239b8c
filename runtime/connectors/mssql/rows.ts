import type { Batch } from "../../batch/batch.js";
import { rowReader, rowsOf } from "../../batch/rows.js";
import type { DbColumn } from "../../connect/database/database.js";
import { tableWriteOptions } from "../../connect/database/options.js";
import { frameWriter, type ByteTarget, type Writer } from "../../connect/format.js";
import { parseOptions, type RawOptions } from "../../connect/options.js";
import { isDecimal } from "../../core/decimal.js";
import { atPlace, grouped, quote, ValueError } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { hintsOf } from "./bulk.js";
import type { MsColumn } from "./columns.js";
import { encoderOf, type WireRow } from "./encode.js";
import { bulkOptions } from "./options.js";

/** Encodes each row in turn, counting them for its errors. Without options, it allows all that some option would. */
export function rowEncoder(
  table: TableShape,
  columns: readonly MsColumn[],
  options?: RawOptions,
): (row: object) => WireRow {
  const { truncate, key = [] } = options ? parseOptions(tableWriteOptions, options) : { truncate: true };
  const keepsNulls = options !== undefined && parseOptions(bulkOptions, options).keep_nulls;
  const cells = table.fields.map(({ name }, at) => {
    const column = columns[at] as MsColumn;
    const isKey = key.some((each) => each.toLowerCase() === name.toLowerCase());
    return {
      name,
      column,
      encode: encoderOf(column, truncate),
      needed: whyNeeded(column, keepsNulls, isKey),
    };
  });
  let number = 0;
  return (row) => {
    number++;
    return cells.map(({ name, column, encode, needed }) => {
      const value: unknown = Reflect.get(row, name);
      try {
        if (value !== null) return encode((isDecimal(value) ? value.toString() : value) as never);
        if (needed !== undefined) throw new ValueError(`the value is missing, but ${needed}`);
        return null;
      } catch (error) {
        throw atPlace(`row ${grouped(number)}, column ${quote(column.name)}`, error);
      }
    });
  };
}

/** Stages rows, and refuses now what the load would refuse later. */
export function stageRows(
  target: ByteTarget,
  table: TableShape,
  columns: readonly DbColumn[],
  options?: RawOptions,
): Writer {
  const check = rowEncoder(table, columns as readonly MsColumn[], options);
  if (options !== undefined) hintsOf({ options, table, columns });
  const [writer, reader] = [frameWriter(target), rowReader(table)];
  return {
    async write(batch: Batch): Promise<void> {
      for (const row of rowsOf(reader, batch)) check(row);
      if (batch.length > 0) await writer.write(batch);
    },
    close: () => writer.close(),
  };
}

function whyNeeded(
  { isNullable, hasDefault }: MsColumn,
  keepsNulls: boolean,
  isKey: boolean,
): string | undefined {
  if (!hasDefault) return isNullable ? undefined : "the column is not null and has no default";
  if (keepsNulls)
    return isNullable
      ? undefined
      : "the column is not null, and its default is used only with keep_nulls=false";
  // The next run would look for a missing key, find none, and double the rows.
  return isKey ? "it is in key= and would be stored as the column's default" : undefined;
}
