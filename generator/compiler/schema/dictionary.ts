import {
  closest,
  compilePattern,
  FIELD_TYPES,
  list,
  quote,
  reasonOf,
  type FieldType,
} from "../../../runtime/entries/basics.js";
import { lineOf, type Diagnostics, type SourceFile, type Word } from "../diagnostics.js";
import { fieldNameProblem } from "../emit/names.js";
import { NameMap } from "../name-map.js";
import type { FieldDef } from "./model.js";
import { readSheet, type SheetRow } from "./sheet.js";

const COLUMNS = ["name", "type", "descr", "arraylen", "required", "column", "format"] as const;

/** The columns of `dictionary.csv`. */
export const DICTIONARY_SHEET = { columns: COLUMNS, needed: ["name", "type"] } as const;

/** The words that other tools use for each type. */
const OTHER_NAMES: Readonly<Record<FieldType, readonly string[]>> = {
  num: ["number", "numeric", "float", "double", "decimal", "real"],
  int: ["integer", "bigint", "long"],
  char: ["string", "str", "text", "varchar", "character"],
  bool: ["boolean", "logical"],
  date: [],
  datetime: ["timestamp", "time"],
  array: ["list"],
};

/** Reads `dictionary.csv`. Gives nothing if the file cannot be read at all. */
export function readDictionary(file: SourceFile, diagnostics: Diagnostics): NameMap<FieldDef> | undefined {
  const rows = readSheet(file, DICTIONARY_SHEET, diagnostics);
  if (rows === undefined) return undefined;
  const fields = new NameMap<FieldDef>();
  for (const row of rows.filter(({ isEmpty }) => !isEmpty)) {
    const field = readField(row, diagnostics);
    const first = field.name === "" ? undefined : fields.claim(field.name, field);
    if (first !== undefined) {
      diagnostics.error(
        field.place,
        `the field ${quote(field.name)} is already defined, as ${quote(first.name)} at ${lineOf(first.place)}`,
      );
    }
  }
  return fields;
}

function readField(row: SheetRow<(typeof COLUMNS)[number]>, diagnostics: Diagnostics): FieldDef {
  const errorsBefore = diagnostics.errorCount;
  const name = row.cell("name");
  const problem = fieldNameProblem(name.text);
  if (problem !== undefined) diagnostics.error(name.place, problem);
  if (row.loose[0] !== undefined) {
    diagnostics.warning(
      row.loose[0].place,
      "this cell is under no header and is ignored; quote a description that has commas",
    );
  }
  const type = readType(row.cell("type"), name.text, diagnostics);
  const arraylen = readArraylen(row.cell("arraylen"), type, diagnostics);
  const required = readRequired(row.cell("required"), diagnostics);
  const format = readFormat(row.cell("format"), type, diagnostics);
  const column = row.cell("column").text;
  return {
    name: name.text,
    type: type ?? "char",
    ...(required && { required }),
    ...(arraylen !== undefined && { arraylen }),
    ...(column !== "" && { column }),
    ...(format !== undefined && { format }),
    descr: row.cell("descr").text,
    place: name.place,
    isBroken: diagnostics.errorCount > errorsBefore,
  };
}

function readType({ text, place }: Word, field: string, diagnostics: Diagnostics): FieldType | undefined {
  const word = text.toLowerCase();
  const type = FIELD_TYPES.find((known) => known === word);
  if (type !== undefined) return type;
  const near = FIELD_TYPES.find((known) => OTHER_NAMES[known].includes(word)) ?? closest(word, FIELD_TYPES);
  const problem = text === "" ? `the field ${quote(field)} has no type` : `unknown type ${quote(text)}`;
  diagnostics.error(
    place,
    `${problem}; ${near ? `did you mean "${near}"?` : `the types are ${list(FIELD_TYPES)}`}`,
  );
  return undefined;
}

function readArraylen(
  { text, place }: Word,
  type: FieldType | undefined,
  diagnostics: Diagnostics,
): number | undefined {
  if (text === "" || (type !== "array" && text === "0")) return undefined;
  // A column with gaps comes back from a data frame as 12.0.
  const length = /^\d{1,9}(?:[.,]0{1,2})?$/.test(text) ? Number.parseInt(text, 10) : 0;
  if (length === 0) diagnostics.error(place, `arraylen must be a whole number above 0, got ${quote(text)}`);
  else if (type === "array") return length;
  else if (type !== undefined)
    diagnostics.error(place, `arraylen is only for array fields, and this is a ${type} field`);
  return undefined;
}

function readRequired({ text, place }: Word, diagnostics: Diagnostics): boolean {
  if (/^(?:true|t|yes|y|1|x|required)$/i.test(text)) return true;
  if (!/^(?:false|f|no|n|0|)$/i.test(text))
    diagnostics.error(place, `required must be true, false or empty, got ${quote(text)}`);
  return false;
}

function readFormat(
  { text, place }: Word,
  type: FieldType | undefined,
  diagnostics: Diagnostics,
): string | undefined {
  if (text === "" || type === undefined) return undefined;
  if (type === "num" && text.toLowerCase() === "percent") return "percent";
  if (type !== "date" && type !== "datetime") {
    diagnostics.error(
      place,
      `a ${type} field cannot have the format ${quote(text)}; num takes percent, and date and datetime take a pattern`,
    );
    return undefined;
  }
  try {
    compilePattern(text);
  } catch (error) {
    diagnostics.error(place, reasonOf(error));
  }
  return text;
}
