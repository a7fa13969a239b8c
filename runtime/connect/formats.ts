import { csvReader } from "../connectors/csv/read.js";
import { csvWriter } from "../connectors/csv/write.js";
import { jsonLinesReader, jsonReader } from "../connectors/json/read.js";
import { jsonLinesWriter, jsonWriter } from "../connectors/json/write.js";
import { parquetReader, parquetWriter } from "../connectors/parquet/format.js";
import { sasReader } from "../connectors/sas/read.js";
import { xlsxReader, xlsxWriter } from "../connectors/xlsx/format.js";
import type { FormatReader, FormatWriter } from "./format.js";

/** A file format. */
export interface Format {
  /** What messages call it. */
  readonly title: string;
  readonly endings: readonly string[];
  readonly reader: FormatReader;
  readonly writer?: FormatWriter;
}

/** Every format, under the name that `db=` takes. */
export const FORMATS = {
  csv: { title: "CSV", endings: [".csv", ".tsv", ".txt"], reader: csvReader, writer: csvWriter },
  json: { title: "JSON", endings: [".json"], reader: jsonReader, writer: jsonWriter },
  jsonl: {
    title: "JSON Lines",
    endings: [".jsonl", ".ndjson"],
    reader: jsonLinesReader,
    writer: jsonLinesWriter,
  },
  parquet: { title: "Parquet", endings: [".parquet"], reader: parquetReader, writer: parquetWriter },
  xlsx: { title: "Excel", endings: [".xlsx"], reader: xlsxReader, writer: xlsxWriter },
  sas: { title: "SAS", endings: [".sas7bdat"], reader: sasReader },
} as const satisfies Record<string, Format>;

/** The format that `db=` names, if it names one. */
export function formatNamed(name: string | undefined): Format | undefined {
  return Object.entries(FORMATS).find(([key]) => key === name?.toLowerCase())?.[1];
}

/** The format that a file's ending stands for, under any `.gz`. */
export function formatOfPath(path: string): Format | undefined {
  const name = path.toLowerCase().replace(/\.gz$/, "");
  return Object.values<Format>(FORMATS).find(({ endings }) =>
    endings.some((ending) => name.endsWith(ending)),
  );
}

/** Whether a file's name says that it is compressed. */
export function isGzipName(path: string): boolean {
  return path.toLowerCase().endsWith(".gz");
}
