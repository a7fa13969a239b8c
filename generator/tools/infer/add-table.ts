import { PlaypenError, typeName } from "../../../runtime/entries/basics.js";
import { SourceFile } from "../../compiler/diagnostics.js";
import { type Generation } from "../../compiler/generate.js";
import { TABLES_SHEET } from "../../compiler/schema/blocks.js";
import { DICTIONARY_SHEET } from "../../compiler/schema/dictionary.js";
import { sheetLayout, type SheetSpec } from "../../compiler/schema/sheet.js";
import { DICTIONARY, TABLES, type Sources } from "../../compiler/sources.js";
import type { Proposal } from "./propose.js";

/** A row of a schema file, by column. An empty one separates blocks. */
type SchemaRow = Readonly<Record<string, string | undefined>>;

/** The text of both schema files, with the table and its new fields added. */
export function addTable(
  files: Sources,
  { tables }: Generation,
  name: string,
  origin: string,
  fields: readonly Proposal[],
): Map<string, string> {
  const [dictionary = "", listing = ""] = [DICTIONARY, TABLES].map((file) =>
    Buffer.from(files.get(file) ?? "").toString(),
  );
  const existing = tables.find((table) => table.name.toLowerCase() === name.toLowerCase());
  if (
    existing !== undefined &&
    existing.fields.map((field) => field.name).join() !== fields.map((field) => field.name).join()
  ) {
    throw new PlaypenError(
      `${TABLES} already has a table ${existing.name}, with other fields; give this one another name with --table`,
    );
  }
  const newFields = fields
    .filter((field) => "isNew" in field)
    .map(({ name: field, descr, column, format, ...typed }) => ({
      name: field,
      type: typeName(typed),
      descr,
      column,
      format,
    }));
  const block = [
    ...(tables.length > 0 ? [{}] : []),
    { name, descr: `Inferred from ${origin}` },
    ...fields.map((field) => ({ name: field.name })),
  ];
  return new Map([
    [DICTIONARY, withRows(dictionary, DICTIONARY_SHEET, newFields)],
    [TABLES, withRows(listing, TABLES_SHEET, existing ? [] : block)],
  ]);
}

/**
 * A schema file's text with rows added at its end, in its own delimiter and line ends. Nothing else
 * changes, except that the header gains a column that the rows need.
 */
export function withRows(text: string, spec: SheetSpec<string>, rows: readonly SchemaRow[]): string {
  if (rows.length === 0) return text;
  const file = new SourceFile("", text.replace(/^\ufeff/, ""));
  const { delimiter = ",", headerEnd = 0, columns: present = [], width = 0 } = sheetLayout(file, spec) ?? {};
  const lacking = spec.columns.filter(
    (column) => !present.includes(column) && rows.some((row) => row[column]),
  );
  // A cell under no header must not end up under a new one.
  const added =
    lacking.length === 0 ? [] : [...Array.from({ length: width - present.length }, () => ""), ...lacking];
  const pieces = text.split(/(\r\n|\n|\r)/);
  pieces[(file.locate(headerEnd).line - 1) * 2] += added.map((column) => delimiter + column).join("");
  const lineEnd = pieces[1] ?? "\n";
  const lines = rows.map((row) => {
    const cells = [...present, ...added].map((column) => cellText(row[column] ?? "", delimiter));
    return cells.slice(0, cells.findLastIndex((cell) => cell !== "") + 1).join(delimiter) + lineEnd;
  });
  return pieces.join("") + (pieces.at(-1) === "" ? "" : lineEnd) + lines.join("");
}

function cellText(text: string, delimiter: string): string {
  // The reader trims the space, and a spreadsheet no longer sees a formula.
  const safe = /^[=+\-@]/.test(text) ? ` ${text}` : text;
  return /^ |["\r\n]/.test(safe) || safe.includes(delimiter) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
