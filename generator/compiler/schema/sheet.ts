import { CsvError, parse } from "csv-parse/sync";
import { didYouMean, quote } from "../../../runtime/entries/basics.js";
import { looseName } from "../../../runtime/entries/connectors.js";
import { HEADER_ROWS } from "../../../runtime/entries/data.js";
import { hasMergeMark, type Diagnostics, type SourceFile, type Word } from "../diagnostics.js";

const DELIMITERS = [",", ";", "\t", "|"];
const ALIASES: Readonly<Record<string, string>> = { desc: "descr", description: "descr" };

/** Headers that would be taken for rules, each with the way to get that rule if there is one. */
const RULE_HINTS: ReadonlyArray<readonly [RegExp, string]> = [
  [/^(?:is)?(?:unique|key|keys|primary|primarykey|pk)$/, '; for a key, write "name key" in tables.csv'],
  [
    /^(?:(?:allowed|valid|permitted)(?:values)?|values|enum|options|choices|domain)$/,
    "; list a field's values under values in dictionary.csv",
  ],
  [
    /^(?:(?:min|max)(?:imum|value)?|range|(?:lower|upper)(?:bound|limit)?)$/,
    "; give a field's bounds under min and max in dictionary.csv",
  ],
  [
    /^(?:is)?(?:required|mandatory|nullable|notnull|optional)$/,
    '; use the column required in dictionary.csv, or "name required" in tables.csv',
  ],
  [/^(?:precision|scale|decimals)$/, "; for exact places, use a type such as decimal(18,2)"],
  [
    /^(?:default(?:value)?|pattern|regexp?|check|constraints?|rules?|validation|(?:min|max)?length|maxlen|references|foreignkey|fk)$/,
    "",
  ],
];

/** A row under a schema file's header. Cells are trimmed, and a short row's last cells are empty. */
export interface SheetRow<Column extends string> {
  readonly isEmpty: boolean;
  cell(column: Column): Word;
  /** The cells that have a value but no header. */
  readonly loose: readonly Word[];
  /** How many cells it has, and the offset at which the last one ends. */
  readonly width: number;
  readonly end: number;
  readonly delimiter: string;
}

/** Which columns a schema file has. */
export interface SheetSpec<Column extends string> {
  readonly columns: readonly Column[];
  readonly needed: readonly Column[];
}

/** Reads a schema file as a spreadsheet may have saved it. Gives nothing if it cannot be read. */
export function readSheet<Column extends string>(
  file: SourceFile,
  spec: SheetSpec<Column>,
  diagnostics: Diagnostics,
): Array<SheetRow<Column>> | undefined {
  if (/^<{7} /m.test(file.text) && hasMergeMark(file, "resolve the conflict", diagnostics)) return undefined;
  const header = findHeader(file, spec);
  if (header === undefined) {
    diagnostics.error(
      "bad-layout",
      file.at(0),
      `no header found; the first row should be ${spec.columns.join(",")}`,
    );
    return undefined;
  }
  const { rows, ends, unclosedAt } = readRows(file, header.delimiter, header.offset, -1);
  if (unclosedAt !== undefined) {
    diagnostics.error(
      "syntax",
      file.at(unclosedAt),
      "a quote in this row never closes, or has more text after it",
    );
    return undefined;
  }
  const [headers = [], ...body] = rows;
  const columns = placeColumns(headers, spec, diagnostics);
  const all = body.map((cells, row) => ({ cells, end: ends[row + 1] ?? 0 }));
  return all
    .filter(({ cells }) => !cells[0]?.text.startsWith("#"))
    .map(({ cells, end }) => ({
      width: cells.length,
      end,
      delimiter: header.delimiter,
      isEmpty: cells.every(({ text }) => text === ""),
      cell: (column) =>
        cells[columns.get(column) ?? -1] ?? { text: "", place: cells[0]?.place ?? file.at(0) },
      loose: cells.filter(({ text }, at) => text !== "" && (headers[at]?.text ?? "") === ""),
    }));
}

/** How a schema file is laid out, for adding to it. */
export interface SheetLayout {
  readonly delimiter: string;
  /** The offset at which the header ends, and its columns by their usual names. */
  readonly headerEnd: number;
  readonly columns: readonly string[];
  /** The most cells in any row. */
  readonly width: number;
}

/** The layout of a schema file that `readSheet` can read. */
export function sheetLayout(file: SourceFile, spec: SheetSpec<string>): SheetLayout | undefined {
  const header = findHeader(file, spec);
  if (header === undefined) return undefined;
  const { rows, ends } = readRows(file, header.delimiter, header.offset, -1);
  const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
  return {
    delimiter: header.delimiter,
    headerEnd: ends[0] ?? 0,
    columns: (rows[0] ?? []).map(columnName),
    width,
  };
}

function columnName({ text }: Word): string {
  const name = looseName(text);
  return Object.hasOwn(ALIASES, name) ? (ALIASES[name] ?? name) : name;
}

/** The first row with the needed columns, under whichever delimiter finds the most there. */
function findHeader(
  file: SourceFile,
  spec: SheetSpec<string>,
): { delimiter: string; offset: number } | undefined {
  const candidates = DELIMITERS.flatMap((delimiter) => {
    const row = readRows(file, delimiter, 0, HEADER_ROWS).rows.find(
      (cells) =>
        !/^#./.test(cells[0]?.text ?? "") &&
        spec.needed.every((column) => cells.some((cell) => columnName(cell) === column)),
    );
    if (row?.[0] === undefined) return [];
    const known = row.filter((cell) => spec.columns.includes(columnName(cell))).length;
    return [{ delimiter, known, offset: file.text.lastIndexOf("\n", row[0].place.offset - 1) + 1 }];
  });
  return candidates.toSorted((a, b) => b.known - a.known || a.offset - b.offset)[0];
}

function placeColumns(
  headers: readonly Word[],
  spec: SheetSpec<string>,
  diagnostics: Diagnostics,
): Map<string, number> {
  const columns = new Map<string, number>();
  for (const [at, header] of headers.entries()) {
    const name = columnName(header);
    if (!spec.columns.includes(name)) continue;
    if (columns.has(name))
      diagnostics.error("duplicate", header.place, `the header has two ${quote(name)} columns`);
    else columns.set(name, at);
  }
  const absent = spec.columns.filter((column) => !columns.has(column));
  for (const header of headers) {
    if (columns.has(columnName(header))) continue;
    const [, hint] = RULE_HINTS.find(([pattern]) => pattern.test(columnName(header))) ?? [];
    const why = hint === undefined ? didYouMean(header.text, absent) : `, so no such rule is applied${hint}`;
    if (why !== "")
      diagnostics.warning("ignored", header.place, `the column ${quote(header.text)} is ignored${why}`);
  }
  return columns;
}

/** The first `most` lines from `start` as rows, or all if that is -1, with the offset at which each ends. */
function readRows(
  file: SourceFile,
  delimiter: string,
  start: number,
  most: number,
): { rows: Word[][]; ends: number[]; unclosedAt?: number } {
  const plain = withPlainComments(file.text.slice(start), delimiter);
  const { records, isWhole } =
    most < 0 ? parseLines(plain, delimiter) : parseRecords(plain, delimiter, { to_line: most + 1 });
  const ends: number[] = [];
  let offset = start;
  const rows = records.map((cells) => {
    const words = cells.map((cell) => {
      const text = cell.trim();
      const from = offset + (text === "" ? 0 : padding(file.text, offset, delimiter));
      let to = endOfCell(file.text, offset, cell, delimiter);
      offset = to + 1;
      while (to > from && file.text[to - 1] === " ") to--;
      return { text, place: file.at(from, to) };
    });
    ends.push(offset - 1);
    return joinDigits(words);
  });
  return { rows, ends, ...(!isWhole && { unclosedAt: offset }) };
}

/** A comment may hold any text, so its quotes are taken out. A line within a quoted cell is no comment. */
function withPlainComments(text: string, delimiter: string): string {
  if (!text.includes("#")) return text;
  const pattern = new RegExp(`(?<=^|[${delimiter}]) *"[^"]*(?:""[^"]*)*"|^ *(#.*)`, "gm");
  return text.replaceAll(pattern, (whole, comment?: string) =>
    comment ? whole.replaceAll('"', " ") : whole,
  );
}

/** Joins the two cells that `decimal(18,2)` becomes when it is typed without quotes. */
function joinDigits(words: Word[]): Word[] {
  if (words.length < 2) return words;
  const at = words.findIndex(
    ({ text }, column) => /^\w+ ?\( ?\d+$/.test(text) && /^\d+ ?\)$/.test(words[column + 1]?.text ?? ""),
  );
  const [first, second] = [words[at], words[at + 1]];
  return first && second
    ? words.toSpliced(at, 2, {
        text: `${first.text},${second.text}`,
        place: { ...first.place, end: second.place.end },
      })
    : words;
}

/** A field's row comes again in each table that has it, so each distinct line is parsed once, unless a cell spans lines. */
function parseLines(text: string, delimiter: string): ReturnType<typeof parseRecords> {
  const lines = text.replace(/\n$/, "").split("\n");
  const distinct = [...new Set(lines)];
  const { records, isWhole } = parseRecords(`${distinct.join("\n")}\n`, delimiter, {});
  if (!isWhole || records.length !== distinct.length) return parseRecords(text, delimiter, {});
  const byLine = new Map(distinct.map((line, at) => [line, records[at] ?? []]));
  return { records: lines.map((line) => byLine.get(line) ?? []), isWhole };
}

/** The rows up to the end, or else up to the first that cannot be read. */
function parseRecords(
  text: string,
  delimiter: string,
  limit: { to_line?: number },
): { records: string[][]; isWhole: boolean } {
  // csv-parse spends most of its time making an Error for each row that is not as long as the first,
  // so it is first given a row as long as the last, which is likely to be typical.
  const last = text.trimEnd().slice(text.trimEnd().lastIndexOf("\n"));
  const primer = `${delimiter.repeat(last.split(delimiter).length - 1)}\n`;
  const options = {
    delimiter,
    record_delimiter: "\n",
    relax_column_count: true,
    relax_quotes: true,
    trim: true,
  };
  // The others cost far less with no stack.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return { records: parse(primer + text, { ...options, ...limit }).slice(1), isWhole: true };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    return {
      records: parse(primer + text, { ...options, to: Number(error.records) }).slice(1),
      isWhole: false,
    };
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function padding(text: string, offset: number, delimiter: string): number {
  let at = offset;
  while ((text[at] === " " || text[at] === "\t") && text[at] !== delimiter) at++;
  return at - offset;
}

/** csv-parse gives no columns, so this steps over the delimiters and line ends inside a cell. */
function endOfCell(text: string, offset: number, cell: string, delimiter: string): number {
  let inside = 0;
  for (const character of cell) if (character === delimiter || character === "\n") inside++;
  let at = offset;
  while (at < text.length && ((text[at] !== delimiter && text[at] !== "\n") || inside-- > 0)) at++;
  return at;
}
