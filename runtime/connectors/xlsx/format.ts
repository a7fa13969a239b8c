import * as z from "zod";
import { grouped } from "../../connect/errors.js";
import { textWriter } from "../../connect/files/text-writer.js";
import type { FormatReader, FormatWriter } from "../../connect/format.js";
import { frameOptions } from "../../connect/frame/options.js";
import { textOptions } from "../../connect/options.js";
import { SheetCells } from "./write-sheet.js";

const LONGEST_SHEET_NAME = 31;

const readOptions = textOptions.extend({
  sheet: z.string().optional(),
  ...frameOptions.shape,
});

const writeOptions = z.object({
  sheet: z
    .string()
    .regex(/^(?!'|history$)[^\\/?*[\]:\p{Cc}]{1,31}(?<!')$/iu, {
      error: "must be 1 to 31 characters, with none of \\ / ? * [ ] :",
    })
    .optional(),
});

/** An input's options, read. */
export type XlsxReadOptions = z.output<typeof readOptions>;

// The zip and XML libraries are loaded only when a workbook is used.

/** Reads one sheet of a workbook. */
export const xlsxReader: FormatReader<typeof readOptions> = {
  options: readOptions,
  place: (name, row) => `${name}, row ${grouped(row)}`,
  columns: async (...given) => (await import("./columns.js")).xlsxColumns(...given),
  async *read(...given) {
    yield* (await import("./read.js")).readXlsx(...given);
  },
};

/** Writes one sheet of a workbook. */
export const xlsxWriter: FormatWriter<typeof writeOptions> = {
  options: writeOptions,
  open: (target, table) => textWriter(target, table, new SheetCells(table)),
  parts: {
    nameOf: ({ name }, { sheet }) =>
      sheet ?? (/^history$/i.test(name) ? `${name}_` : name.slice(0, LONGEST_SHEET_NAME)),
    join: async (sheets, target) => (await import("./write-book.js")).writeBook(sheets, target),
  },
};
