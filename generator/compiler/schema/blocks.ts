import { didYouMean, quote } from "../../../runtime/entries/basics.js";
import type { Diagnostics, SourceFile, Word } from "../diagnostics.js";
import type { NameMap } from "../name-map.js";
import type { FieldDef } from "./model.js";
import { readSheet, type SheetRow } from "./sheet.js";

const COLUMNS = ["name", "type", "descr", "inherit"] as const;
const QUEUE_TYPES = ["fanout", "nofanout"];

/** The columns of `tables.csv`. */
export const TABLES_SHEET = { columns: COLUMNS, needed: ["name"] } as const;

type Row = SheetRow<(typeof COLUMNS)[number]>;

/** A field's row in `tables.csv`. */
export interface Entry extends Word {
  readonly action: "add" | "keep" | "drop";
}

/** A table as `tables.csv` lists it, before inheritance. */
export interface Block {
  readonly name: Word;
  readonly descr: string;
  readonly nofanout: boolean;
  readonly parents: readonly Word[];
  readonly entries: Entry[];
  isBroken: boolean;
}

/** Splits `tables.csv` into its tables. Gives nothing if the file cannot be read at all. */
export function readBlocks(
  file: SourceFile,
  fields: NameMap<FieldDef>,
  diagnostics: Diagnostics,
): Block[] | undefined {
  const rows = readSheet(file, TABLES_SHEET, diagnostics);
  if (rows === undefined) return undefined;
  const blocks: Block[] = [];
  let opensBlock = true;
  for (const row of rows) {
    const name = row.cell("name");
    const isBare = row.cell("type").text + row.cell("descr").text === "" && parentsOf(row).length === 0;
    if (name.text === "" && isBare) {
      opensBlock ||= row.isEmpty;
      continue;
    }
    const entry = entryOf(name);
    const isField = entry.action !== "add" || fields.has(entry.text);
    const current = blocks.at(-1);
    const doubt =
      name.text === ""
        ? "this row has no name"
        : isField
          ? doubtAbout(entry, row, opensBlock, isBare)
          : undefined;
    if (doubt !== undefined) {
      diagnostics.error(name.place, doubt);
      if (current !== undefined) current.isBroken = true;
    } else if (opensBlock || !isBare) {
      blocks.push(openBlock(row, diagnostics));
    } else {
      current?.entries.push(entry);
    }
    opensBlock = false;
  }
  return blocks;
}

/** Why a row that names a field could be either a field or a table. */
function doubtAbout(entry: Entry, row: Row, opensBlock: boolean, isBare: boolean): string | undefined {
  const name = quote(entry.text);
  const action = row.cell("type").text.toLowerCase();
  if (action === "keep" || action === "drop")
    return `write "${entry.text} ${action}" in one cell, with a space and no comma`;
  if (entry.action !== "add" && (opensBlock || !isBare)) {
    return `"${entry.text} ${entry.action}" must stand alone in its row, under a table and with no empty row between`;
  }
  if (opensBlock && isBare) {
    return (
      `${name} opens a block, so it would be a table, but it is also a dictionary field. ` +
      "For a field, remove the empty row above it; for a table, give it a description"
    );
  }
  if (!opensBlock && !isBare) {
    return (
      `${name} is a dictionary field, but has a type, description or parent like a table. ` +
      "For a field, leave only its name; for a table, put an empty row above it"
    );
  }
  return undefined;
}

function entryOf({ text, place }: Word): Entry {
  const [, name = text, action = "add"] = /^(\S+)\s+(keep|drop)$/i.exec(text) ?? [];
  return { text: name, place, action: action.toLowerCase() as Entry["action"] };
}

function parentsOf(row: Row): Word[] {
  return [row.cell("inherit"), ...row.loose]
    .filter(({ text }) => text !== "")
    .toSorted((a, b) => a.place.offset - b.place.offset);
}

function openBlock(row: Row, diagnostics: Diagnostics): Block {
  const type = row.cell("type");
  if (type.text !== "" && !QUEUE_TYPES.includes(type.text.toLowerCase())) {
    const hint =
      didYouMean(type.text, QUEUE_TYPES) ||
      `; if ${quote(row.cell("name").text)} is a field, define it in dictionary.csv and list only its name here`;
    diagnostics.error(
      type.place,
      `a table's type is empty, fanout or nofanout, got ${quote(type.text)}${hint}`,
    );
  }
  return {
    name: row.cell("name"),
    descr: row.cell("descr").text,
    nofanout: type.text.toLowerCase() === "nofanout",
    parents: parentsOf(row),
    entries: [],
    isBroken: false,
  };
}
