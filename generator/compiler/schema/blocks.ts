import { didYouMean, quote } from "../../../runtime/entries/basics.js";
import type { Diagnostics, SourceFile, Word } from "../diagnostics.js";
import type { NameMap } from "../name-map.js";
import type { FieldDef } from "./model.js";
import { readSheet, type SheetRow } from "./sheet.js";

const COLUMNS = ["name", "type", "descr", "inherit"] as const;
/** What a table's `type` may be. */
export const QUEUE_TYPES = ["fanout", "nofanout"];

/** The columns of `tables.csv`. */
export const TABLES_SHEET = { columns: COLUMNS, needed: ["name"] } as const;

type Row = SheetRow<(typeof COLUMNS)[number]>;

/** What may follow a field's name. */
export const MARKERS = ["keep", "drop", "required", "key"] as const;

type Marker = (typeof MARKERS)[number];

/** A field's row in `tables.csv`. */
export interface Entry extends Word {
  /** The words after its name. */
  readonly markers: readonly Marker[];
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
    const isField = entry.markers.length > 0 || fields.has(entry.text);
    const current = blocks.at(-1);
    const doubt =
      name.text === ""
        ? "this row has no name"
        : isField
          ? doubtAbout(entry, row, opensBlock, isBare)
          : undefined;
    if (doubt !== undefined) {
      diagnostics.error("bad-layout", name.place, doubt);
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
  if (isBare && !opensBlock && entry.markers.length < 2) return undefined;
  const name = quote(entry.text);
  const marker = MARKERS.find((each) => each === row.cell("type").text.toLowerCase());
  const written = [entry.text, ...entry.markers].join(" ");
  if (marker !== undefined) return `write "${written} ${marker}" in one cell, with a space and no comma`;
  if (entry.markers.length > 0 && (opensBlock || !isBare))
    return `"${written}" must stand alone in its row, under a table and with no empty row between`;
  if (entry.markers.includes("drop") && entry.markers.length > 1)
    return `${name} is dropped, so it can have no other marker`;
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
  if (!/\s/.test(text)) return { text, place, markers: [] };
  const [name = "", ...words] = text.split(/\s+/);
  const markers = words.flatMap((word) => MARKERS.find((marker) => marker === word.toLowerCase()) ?? []);
  return markers.length === words.length ? { text: name, place, markers } : { text, place, markers: [] };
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
      "unknown-type",
      type.place,
      `a table's type is empty, fanout or nofanout, got ${quote(type.text)}${hint}`,
    );
  }
  return {
    name: { ...row.cell("name"), text: row.cell("name").text.normalize() },
    descr: row.cell("descr").text,
    nofanout: type.text.toLowerCase() === "nofanout",
    parents: parentsOf(row),
    entries: [],
    isBroken: false,
  };
}
