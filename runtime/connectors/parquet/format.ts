import * as z from "zod";
import { grouped } from "../../connect/errors.js";
import { lazyWriter, type FormatReader, type FormatWriter } from "../../connect/format.js";
import { textOptions } from "../../connect/options.js";

// DuckDB does the work, and is loaded only when a Parquet file is used.

/** Reads Parquet. */
export const parquetReader: FormatReader<typeof textOptions> = {
  options: textOptions,
  place: (name, row) => `${name}, row ${grouped(row)}`,
  columns: async (source, _, workspace) => (await import("./read.js")).parquetColumns(source, workspace),
  async *read(...given) {
    yield* (await import("./read.js")).readParquet(...given);
  },
};

/** Writes Parquet. */
export const parquetWriter: FormatWriter = {
  options: z.object({}),
  open: (target, table, _, workspace) =>
    lazyWriter(async () => (await import("./write.js")).openParquet(target, table, workspace)),
};
