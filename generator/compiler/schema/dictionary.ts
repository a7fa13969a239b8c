import {
  closest,
  compilePattern,
  FIELD_TYPES,
  list,
  MOST_DIGITS,
  quote,
  reasonOf,
  type Field,
  type FieldType,
  type Typed,
} from "../../../runtime/entries/basics.js";
import { lineOf, SourceError, type Diagnostics, type Word } from "../diagnostics.js";
import { fieldNameProblem } from "../emit/names.js";
import { NameMap } from "../name-map.js";
import { readOnce } from "../read-once.js";
import type { FieldDef } from "./model.js";
import { readRules } from "./rules.js";
import { readSheet, type SheetRow } from "./sheet.js";
import { SPELLINGS } from "./spellings.js";

const COLUMNS = [
  "name",
  "type",
  "descr",
  "arraylen",
  "required",
  "column",
  "format",
  "values",
  "min",
  "max",
] as const;

/** The columns of `dictionary.csv`. */
export const DICTIONARY_SHEET = { columns: COLUMNS, needed: ["name", "type"] } as const;

/** Reads `dictionary.csv`. Gives nothing if the file cannot be read at all. */
export const readDictionary = readOnce((file, diagnostics): NameMap<FieldDef> | undefined => {
  const rows = readSheet(file, DICTIONARY_SHEET, diagnostics);
  if (rows === undefined) return undefined;
  const fields = new NameMap<FieldDef>();
  for (const row of rows.filter(({ isEmpty }) => !isEmpty)) {
    const field = readField(row, diagnostics);
    const first = field.name === "" ? undefined : fields.claim(field.name, field);
    if (first !== undefined) {
      diagnostics.error(
        "duplicate",
        field.place,
        `the field ${quote(field.name)} is already defined, as ${quote(first.name)} at ${lineOf(first.place)}`,
      );
    }
  }
  return fields;
});

function readField(row: SheetRow<(typeof COLUMNS)[number]>, diagnostics: Diagnostics): FieldDef {
  const errorsBefore = diagnostics.errorCount;
  const name = row.cell("name");
  const problem = fieldNameProblem(name.text);
  if (problem !== undefined) diagnostics.error("bad-name", name.place, problem);
  if (row.loose[0] !== undefined) {
    diagnostics.warning(
      "ignored",
      row.loose[0].place,
      "this cell is under no header and is ignored; quote a description that has commas",
    );
  }
  const typed = diagnostics.attempt(() => readType(row.cell("type"), name.text));
  const type = typed?.type;
  const arraylen = readArraylen(row.cell("arraylen"), type, diagnostics);
  const required = readRequired(row.cell("required"), diagnostics);
  const format = readFormat(row.cell("format"), type, diagnostics);
  const column = row.cell("column").text;
  const field: Field = {
    name: name.text.normalize(),
    ...(typed ?? { type: "char" }),
    ...(required && { required }),
    ...(arraylen !== undefined && { arraylen }),
    ...(column !== "" && { column }),
    ...(format !== undefined && { format }),
  };
  return {
    ...field,
    ...(typed && readRules(row, field, diagnostics)),
    descr: row.cell("descr").text,
    place: name.place,
    isBroken: diagnostics.errorCount > errorsBefore,
  };
}

function readType({ text, place }: Word, field: string): Typed {
  const [, word = text.toLowerCase(), precision, scale = "0"] =
    /^(\w+)\s*\(\s*(\d+)\s*(?:[,;.]\s*(\d+)\s*)?\)$/.exec(text.toLowerCase()) ?? [];
  const type = FIELD_TYPES.find((known) => known === word);
  if (type === "decimal") {
    const typed = { type, precision: Number(precision), scale: Number(scale) };
    if (typed.precision >= Math.max(1, typed.scale) && typed.precision <= MOST_DIGITS) return typed;
    throw new SourceError(
      "unknown-type",
      place,
      `write a decimal as decimal(18,2): its digits in all, from 1 to ${MOST_DIGITS}, and how many of them are after the point; got ${quote(text)}`,
    );
  }
  if (type !== undefined && precision === undefined) return { type };
  const near =
    FIELD_TYPES.find((known) => SPELLINGS[known].others.includes(word)) ?? closest(word, FIELD_TYPES);
  const meant =
    near === "decimal" || (near === "num" && precision !== undefined)
      ? `decimal(${precision ?? 18},${precision ? scale : 2})`
      : near;
  const problem = text === "" ? `the field ${quote(field)} has no type` : `unknown type ${quote(text)}`;
  throw new SourceError(
    "unknown-type",
    place,
    `${problem}; ${meant ? `did you mean "${meant}"?` : `the types are ${list(FIELD_TYPES)}`}`,
  );
}

function readArraylen(
  { text, place }: Word,
  type: FieldType | undefined,
  diagnostics: Diagnostics,
): number | undefined {
  if (text === "" || (type !== "array" && text === "0")) return undefined;
  // A column with gaps comes back from a data frame as 12.0.
  const length = /^\d{1,9}(?:[.,]0{1,2})?$/.test(text) ? Number.parseInt(text, 10) : 0;
  if (length === 0)
    diagnostics.error("bad-rule", place, `arraylen must be a whole number above 0, got ${quote(text)}`);
  else if (type === "array") return length;
  else if (type !== undefined)
    diagnostics.error("bad-rule", place, `arraylen is only for array fields, and this is a ${type} field`);
  return undefined;
}

function readRequired({ text, place }: Word, diagnostics: Diagnostics): boolean {
  if (/^(?:true|t|yes|y|1|x|required)$/i.test(text)) return true;
  if (!/^(?:false|f|no|n|0|)$/i.test(text))
    diagnostics.error("bad-rule", place, `required must be true, false or empty, got ${quote(text)}`);
  return false;
}

function readFormat(
  { text, place }: Word,
  type: FieldType | undefined,
  diagnostics: Diagnostics,
): string | undefined {
  if (text === "" || type === undefined) return undefined;
  if ((type === "num" || type === "decimal") && text.toLowerCase() === "percent") return "percent";
  if (type !== "date" && type !== "datetime") {
    diagnostics.error(
      "bad-rule",
      place,
      `a ${type} field cannot have the format ${quote(text)}; num and decimal take percent, and date and datetime take a pattern`,
    );
    return undefined;
  }
  try {
    compilePattern(text);
  } catch (error) {
    diagnostics.error("bad-rule", place, reasonOf(error));
  }
  return text;
}
