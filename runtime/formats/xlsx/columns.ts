import { list, PlaypenError } from "../../errors.js";
import { HEADER_ROWS } from "../columns.js";
import type { ByteSource, SourceColumn, Workspace } from "../format.js";
import { guessColumns } from "../guess-header.js";
import { localCopy } from "../spool.js";
import { Archive } from "./archive.js";
import { readBook } from "./book.js";
import type { XlsxReadOptions } from "./format.js";
import { headersOf, sheetsInQuestion } from "./read.js";
import { SheetReader } from "./sheet.js";

/** Lists the columns of the sheet that `sheet=` names, or of the only one with values. */
export async function xlsxColumns(
  source: ByteSource,
  options: XlsxReadOptions,
  workspace: Workspace,
): Promise<SourceColumn[]> {
  const archive = await Archive.open(await localCopy(source, workspace), source.name);
  const openings = new Map<string, string[][]>();
  try {
    const book = await readBook(archive);
    for (const sheet of sheetsInQuestion(book, options.sheet)) {
      const rows: string[][] = [];
      for await (const batch of new SheetReader(book, sheet).batches())
        if (rows.push(...batch.map(headersOf)) >= HEADER_ROWS) break;
      if (rows.length > 0) openings.set(sheet.name, rows.slice(0, HEADER_ROWS));
    }
  } finally {
    archive.close();
  }
  if (openings.size > 1)
    throw new PlaypenError(
      `${source.name}: it has the sheets ${list(openings.keys())}; choose one with sheet=`,
    );
  const [rows = []] = openings.values();
  const width = Math.max(0, ...rows.map(({ length }) => length));
  // Empty columns at the left are a margin, and would make every row look like a title.
  const margin = options.header ? Math.min(...rows.map((row) => row.findIndex((cell) => cell !== ""))) : 0;
  const padded = rows.map((row) => Array.from({ length: width - margin }, (_, at) => row[margin + at] ?? ""));
  const columns = guessColumns(source.name, padded, options.header, width - margin);
  return [...Array.from({ length: margin }, () => ({ header: "" })), ...columns];
}
