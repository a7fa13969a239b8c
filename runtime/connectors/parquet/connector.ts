import * as z from "zod";
import { rowPlace, type Format } from "../../connect/format.js";
import { textOptions, type TextOptions } from "../../connect/options.js";

/** Parquet. DuckDB does the work, and is loaded only when such a file is used. */
export const parquet: Format = {
  kind: "format",
  name: "parquet",
  title: "Parquet",
  endings: [".parquet"],
  reader: {
    options: textOptions,
    place: rowPlace,
    columns: async (source, _, workspace) => (await import("./read.js")).parquetColumns(source, workspace),
    async *read(source, table, options: TextOptions, context, workspace) {
      yield* (await import("./read.js")).readParquet(source, table, options, context, workspace);
    },
    query: async (source, table, options: TextOptions, workspace) =>
      (await import("./read.js")).parquetQuery(source, table, options, workspace),
  },
  writer: {
    options: z.object({}),
    open: async (target, table, _, workspace) =>
      (await import("./write.js")).openParquet(target, table, workspace),
  },
};
