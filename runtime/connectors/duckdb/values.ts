import { isUtf8 } from "node:buffer";
import {
  DuckDBArrayValue,
  DuckDBBlobValue,
  DuckDBDateValue,
  DuckDBMapValue,
  DuckDBStructValue,
  DuckDBDecimalValue,
  DuckDBListValue,
  DuckDBTimestampMillisecondsValue,
  DuckDBTimestampSecondsValue,
  DuckDBTimestampTZValue,
  DuckDBTimestampValue,
  DuckDBTimeValue,
  DuckDBTypeId,
  DuckDBUUIDValue,
  type DuckDBDataChunk,
  type DuckDBType,
  type DuckDBValue,
} from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import { ColumnBuilder } from "../../batch/column-builder.js";
import { valuesOf } from "../../batch/rows.js";
import { CHAR } from "../../batch/types/char.js";
import { jsonOf } from "../../connect/values/field-reader.js";
import { AN_OBJECT, Exact, Time, Unusable, type Value } from "../../connect/values/source-value.js";
import { DAY_MICROS } from "../../core/calendar.js";
import { fillColumn } from "./vectors.js";

/** Gives the values of one column of a chunk, by row. */
export function columnReader(
  chunk: DuckDBDataChunk,
  column: number,
  type: DuckDBType,
): (row: number) => Value {
  if (type.typeId === DuckDBTypeId.SQLNULL) return () => null;
  if (type.typeId === DuckDBTypeId.VARCHAR) {
    // The library's own reader is several times slower, and drops a byte order mark that starts a value.
    const builder = new ColumnBuilder(CHAR, chunk.rowCount);
    fillColumn(duckdb.data_chunk_get_vector(chunk.chunk, column), type, chunk.rowCount, builder, () => {});
    builder.length = chunk.rowCount;
    return valuesOf({ type: "char" }, builder.finish()) as (row: number) => Value;
  }
  const vector = chunk.getColumnVector(column);
  return (row) => valueOf(vector.getItem(row), type);
}

function valueOf(item: DuckDBValue, type: DuckDBType): Value {
  if (item === null || typeof item !== "object") return item;
  if (item instanceof DuckDBDateValue) return new Time(item.days);
  if (item instanceof DuckDBTimestampValue || item instanceof DuckDBTimestampTZValue)
    return timeOf(item.micros);
  if (item instanceof DuckDBDecimalValue) return new Exact(item.toString());
  if (item instanceof DuckDBListValue || item instanceof DuckDBArrayValue)
    return item.items.map((each) => valueOf(each, type));
  if (item instanceof DuckDBTimeValue) return timeOf(item.micros);
  if (item instanceof DuckDBTimestampSecondsValue) return timeOf(item.seconds * 1_000_000n);
  if (item instanceof DuckDBTimestampMillisecondsValue) return timeOf(item.millis * 1000n);
  if (item instanceof DuckDBBlobValue) return textOf(Buffer.from(item.bytes));
  if (item instanceof DuckDBStructValue) return objectOf(Object.entries(item.entries), type);
  if (item instanceof DuckDBMapValue)
    return objectOf(
      item.entries.map(({ key, value }) => [String(key), value]),
      type,
    );
  if ("nanos" in item) {
    const extra = ((item.nanos % 1000n) + 1000n) % 1000n;
    return timeOf((item.nanos - extra) / 1000n, extra !== 0n);
  }
  return item instanceof DuckDBUUIDValue
    ? item.toString()
    : new Unusable(`a value of the type ${type.toString()}`, () => item.toString());
}

/** Some writers store text as plain bytes. Others store numbers so, whose zeros would pass for UTF-8. */
function textOf(bytes: Buffer): Value {
  return isUtf8(bytes) && !bytes.includes(0)
    ? bytes.toString()
    : new Unusable("binary data that is not UTF-8 text");
}

function objectOf(entries: ReadonlyArray<readonly [string, DuckDBValue]>, type: DuckDBType): Value {
  return new Unusable(AN_OBJECT, () => {
    const texts = entries.map(([, item]) => jsonOf(valueOf(item, type)));
    const members = entries.map(([key], at) => `${JSON.stringify(key)}:${texts[at]}`);
    return texts.includes(undefined) ? undefined : `{${members.join(",")}}`;
  });
}

function timeOf(micros: bigint, tooFine = false): Time {
  return new Time(Number(micros / DAY_MICROS), Number(micros % DAY_MICROS), tooFine);
}
