import { localCopy } from "../../connect/files/spool.js";
import type { ByteSource, SourceColumn, Workspace } from "../../connect/format.js";
import { guessColumns, type Opening } from "../../connect/frame/guess-header.js";
import { list, PlaypenError } from "../../core/errors.js";
import { Archive } from "./archive.js";
import { readBook } from "./book.js";
import { openingRows, placeIn, sheetsInQuestion } from "./opening.js";
import type { XlsxReadOptions } from "./options.js";

/** Lists the columns of the sheet that `sheet=` names, or of the only one with values. */
export async function xlsxColumns(
  source: ByteSource,
  options: XlsxReadOptions,
  workspace: Workspace,
): Promise<SourceColumn[]> {
  const archive = await Archive.open(await localCopy(source, workspace), source.name);
  const openings = new Map<string, Pick<Opening, "rows" | "placeOf">>();
  try {
    const book = await readBook(archive);
    for (const sheet of sheetsInQuestion(book, options.sheet)) {
      const { rows } = await openingRows(book, sheet, options.skip);
      if (rows.length > 0) openings.set(sheet.name, { rows, placeOf: placeIn(book, sheet) });
    }
  } finally {
    archive.close();
  }
  if (openings.size > 1)
    throw new PlaypenError(
      `${source.name}: it has the sheets ${list(openings.keys())}; choose one with sheet=`,
    );
  const [{ rows, placeOf } = { rows: [], placeOf: String }] = openings.values();
  // Empty columns at the left are a margin, and would make every row look like a title.
  const margin =
    options.header === false
      ? 0
      : Math.max(0, Math.min(...rows.map(({ cells }) => cells.findIndex(Boolean))));
  const inner = rows.map((row) => ({ ...row, cells: row.cells.slice(margin) }));
  const columns = guessColumns(
    { name: source.name, placeOf, rows: inner, width: inner[0]?.cells.length ?? 0 },
    options,
  );
  return [...Array.from({ length: margin }, () => ({ header: "" })), ...columns];
}
