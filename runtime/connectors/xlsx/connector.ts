import { rowPlace, type Format, type FormatReader, type FormatWriter } from "../../connect/format.js";
import { readOptions, writeOptions } from "./options.js";

const LONGEST_SHEET_NAME = 31;

// The zip and XML libraries are loaded only when a workbook is used.

/** Reads one sheet of a workbook. */
const reader: FormatReader<typeof readOptions> = {
  options: readOptions,
  place: rowPlace,
  columns: async (source, options, workspace) =>
    (await import("./columns.js")).xlsxColumns(source, options, workspace),
  async *read(...given) {
    yield* (await import("./read.js")).readXlsx(...given);
  },
};

/** Writes one sheet of a workbook. */
const writer: FormatWriter<typeof writeOptions> = {
  options: writeOptions,
  open: async (target, table) => (await import("./write-sheet.js")).sheetWriter(target, table),
  parts: {
    nameOf: ({ name }, { sheet }) =>
      sheet ?? (/^history$/i.test(name) ? `${name}_` : name.slice(0, LONGEST_SHEET_NAME)),
    join: async (sheets, target) => (await import("./write-book.js")).writeBook(sheets, target),
  },
};

/** Excel workbooks. */
export const xlsx: Format = {
  kind: "format",
  name: "xlsx",
  title: "Excel",
  endings: [".xlsx"],
  reader,
  writer,
};
