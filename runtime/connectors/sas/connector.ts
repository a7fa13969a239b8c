import type { z } from "zod";
import { ColumnMatcher, type Placement } from "../../connect/columns.js";
import {
  rowPlace,
  type ByteSource,
  type Format,
  type Piece,
  type SourceColumn,
} from "../../connect/format.js";
import { parsedBy, textOptions } from "../../connect/options.js";
import type { Cells } from "../../connect/values/cells.js";
import { readRecords } from "../../connect/values/records.js";
import type { Value } from "../../connect/values/source-value.js";
import { grouped } from "../../core/errors.js";
import { fieldAt, type TableShape } from "../../core/table.js";
import { openDataSet, type DataSet, type OpenDataSet } from "./data-set.js";
import { damaged } from "./header.js";
import { storedRows, type StoredRow } from "./rows.js";
import { encodingNamed } from "./text.js";
import { fieldReader, rawReader, type ValueReader } from "./values.js";

const BLOCK_BYTES = 64 * 1024;

const sasOptions = textOptions.extend({ encoding: parsedBy(encodingNamed).optional() });

/** SAS data sets, which can only be read. */
export const sas: Format = {
  kind: "format",
  name: "sas",
  title: "SAS",
  endings: [".sas7bdat"],
  reader: { options: sasOptions, place: rowPlace, columns, read },
};

const FIELD_TYPES = {
  number: "num",
  text: "char",
  date: "date",
  datetime: "datetime",
  time: "datetime",
} as const;

async function columns(
  source: ByteSource,
  { encoding }: z.output<typeof sasOptions>,
): Promise<SourceColumn[]> {
  const dataSet = await openDataSet(source, encoding);
  await dataSet.close();
  return dataSet.columns.map(({ name, label, kind }) => ({
    header: name,
    label,
    type: FIELD_TYPES[kind],
    ...(kind === "time" && { otherwise: "num" }),
  }));
}

async function* read(
  source: ByteSource,
  table: TableShape,
  options: z.output<typeof sasOptions>,
): AsyncGenerator<Piece> {
  const matcher = new ColumnMatcher(table, options.columns);
  const dataSet = await openDataSet(source, options.encoding);
  try {
    const headers = dataSet.columns.map(({ name }) => name);
    // One column may feed fields of different types, so each field has readers of its own, after the file's.
    const readers = dataSet.columns.map((column) => rawReader(dataSet, column));
    const placements = matcher.require(headers, source.name).map(({ column, spread }, index): Placement => {
      const { type } = fieldAt(table, index);
      const first = readers.length;
      const stored = (spread ?? [column]).flatMap((at) => dataSet.columns[at] ?? []);
      const own = stored.map((each) => readers.push(fieldReader(dataSet, each, type)) - 1);
      return spread === undefined ? { column: first } : { column: first, spread: own };
    });
    const blocks = readBlocks(source, dataSet, readers);
    const describe = (row: number): string => rowPlace(source.name, row);
    yield* readRecords({ headers, placements, blocks, describe }, table, options);
  } finally {
    await dataSet.close();
  }
}

async function* readBlocks(
  source: ByteSource,
  dataSet: OpenDataSet,
  readers: readonly ValueReader[],
): AsyncGenerator<Cells> {
  const rowBytes = dataSet.rowSize.bytes;
  const blockRows = Math.ceil(BLOCK_BYTES / Math.max(rowBytes, 1));
  // The opening blocks are held back together, so only the one being read is expanded.
  const bytes = Buffer.alloc(blockRows * rowBytes);
  let expanded: readonly StoredRow[] | undefined;
  const blockOf = (rows: readonly StoredRow[]): Cells => {
    const place = (row: number): number => rows[row]?.number ?? 0;
    const value = (row: number, column: number): Value => {
      if (expanded !== rows) expandRows(dataSet, rows, bytes);
      expanded = rows;
      return readers[column]?.(bytes, row * rowBytes, place(row)) ?? null;
    };
    return { size: rows.length, place, value };
  };
  for await (const rows of storedRows(source, dataSet)) {
    for (let at = 0; at < rows.length; at += blockRows) yield blockOf(rows.slice(at, at + blockRows));
  }
}

function expandRows({ rowSize, expand, layout }: DataSet, rows: readonly StoredRow[], output: Buffer): void {
  let at = 0;
  for (const { number, bytes, start, length, isCompressed } of rows) {
    const isSound = isCompressed
      ? expand(bytes.subarray(start, start + length), output.subarray(at, at + rowSize.bytes))
      : bytes.copy(output, at, start, start + length) === rowSize.bytes && length === rowSize.bytes;
    if (!isSound) throw damaged(layout.name, `row ${grouped(number)} does not unpack to the length of a row`);
    at += rowSize.bytes;
  }
}
