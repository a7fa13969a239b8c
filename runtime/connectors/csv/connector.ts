import type { Block, ByteSource, Format, ReadContext } from "../../connect/format.js";
import { keepsEmptyRows, reportFrame } from "../../connect/frame/options.js";
import { delimitedBlocks, delimitedDecoder } from "../../connect/text/decode.js";
import { TextWindow } from "../../connect/text/window.js";
import { checkPercent } from "../../connect/values/text-values.js";
import type { TableShape } from "../../core/table.js";
import { CsvBody } from "./body.js";
import { csvColumns } from "./columns.js";
import { settleLayout } from "./layout.js";
import { csvReadOptions, type CsvReadOptions } from "./options.js";
import { csvWriter } from "./write.js";

/** CSV and its relatives. */
export const csv: Format = {
  kind: "format",
  name: "csv",
  title: "CSV",
  endings: [".csv", ".tsv", ".txt"],
  reader: {
    options: csvReadOptions,
    place: (name, line) => `${name}:${line}`,
    columns: csvColumns,
    read: readCsv,
  },
  decoder: delimitedDecoder,
  writer: csvWriter,
};

async function* readCsv(
  source: ByteSource,
  table: TableShape,
  options: CsvReadOptions,
  context: ReadContext,
): AsyncGenerator<Block> {
  const { name } = source;
  const window = new TextWindow(source, options.encoding);
  try {
    const layout = await settleLayout(name, window, table, options);
    reportFrame(layout, options, context);
    const plan = {
      name,
      countsRows: false,
      layout,
      trim: options.trim,
      keepsEmptyRows: keepsEmptyRows(options, layout.width),
      options,
    };
    // Its options are checked even if it has no rows.
    checkPercent(table, options);
    yield* delimitedBlocks(csv.name, await CsvBody.open(source, window, layout, options), plan, context);
  } finally {
    await window.close();
  }
}
