import type { CompletionItem } from "vscode-languageserver";
import { FIELD_TYPES } from "../../../runtime/entries/basics.js";
import { Diagnostics, SourceFile, type Word } from "../../compiler/diagnostics.js";
import { HEADER_ROWS } from "../../../runtime/entries/data.js";
import { MARKERS, QUEUE_TYPES, TABLES_SHEET } from "../../compiler/schema/blocks.js";
import { DICTIONARY_SHEET } from "../../compiler/schema/dictionary.js";
import { readSheet } from "../../compiler/schema/sheet.js";
import { languageOf } from "../symbols.js";
import type { Site } from "../workspace.js";
import { fieldItems, MARKER, tableItems, wordItems } from "./items.js";

const TYPES = FIELD_TYPES.map((type) => (type === "decimal" ? "decimal(18,2)" : type));
const CHOICES: Readonly<Record<string, readonly string[]>> = {
  type: TYPES,
  required: ["true", "false"],
  format: ["percent"],
};

/** What could stand between two parts of a schema file's text. */
export function sheetItems(
  { file, analysis: { schema } }: Site,
  before: string,
  after: string,
): CompletionItem[] {
  if (/[^,;\t|\s]"$/.test(before)) return [];
  const lines = before.split("\n");
  const own = `${lines.pop()}${MARKER}${/^.*/.exec(after)?.[0]}`;
  const spec = languageOf(file) === "dictionary" ? DICTIONARY_SHEET : TABLES_SHEET;
  // The rows between the header and those at hand have no bearing, and there may be many thousands.
  const near = [...lines.slice(0, HEADER_ROWS), ...lines.slice(HEADER_ROWS).slice(-HEADER_ROWS)];
  const rows = [own, `${own}"`]
    .map((line) =>
      readSheet<string>(new SourceFile(file.path, [...near, line].join("\n")), spec, new Diagnostics()),
    )
    .find(Boolean);
  const isMarked = ({ text }: Word): boolean => text.includes(MARKER);
  const row = rows?.at(-1);
  if (row === undefined) return own.trimStart().startsWith("#") ? [] : wordItems(spec.columns);
  const column = spec.columns.find((each) => isMarked(row.cell(each)));
  if (spec === DICTIONARY_SHEET) return wordItems((column && CHOICES[column]) ?? []);
  if (column === "inherit" || row.loose.some(isMarked)) return tableItems(schema);
  if (column === "type") return wordItems(QUEUE_TYPES);
  // A row under an empty one names a new table.
  if (column !== "name" || (rows?.at(-2)?.isEmpty ?? true)) return [];
  return row.cell("name").text.startsWith(MARKER) ? fieldItems(schema.fields.values()) : wordItems(MARKERS);
}
