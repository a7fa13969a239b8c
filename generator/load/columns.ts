import { PlaypenError } from "../../runtime/errors.js";
import { looseName } from "../../runtime/formats/columns.js";
import type { Connection, DbTable } from "../../runtime/stores/database/database.js";
import type { Field, FieldType } from "../../runtime/table.js";
import { wordsOf } from "../emit/names.js";
import { numberedFields, type InferredColumn } from "../infer/infer.js";
import { tryFields, type OpenSource } from "../infer/probe.js";
import { byCodeUnit } from "../name-map.js";
import type { Destination } from "./loader.js";
import { fittingType, ownType, widen } from "./widen.js";

/** The column that numbers each file's rows. */
export const INDEX: Field = { name: "__index__", type: "int" };

// `Amount` and `Amount %` must keep their own columns from one file to the next.
const SYMBOLS: Readonly<Record<string, string>> = {
  "%": "pct",
  "#": "no",
  $: "dollar",
  "€": "euro",
  "£": "pound",
  "¥": "yen",
  "+": "plus",
  "<": "lt",
  ">": "gt",
};

/** Names that need no quotes in a query, and that depend on the headers but not on their order. */
export function columnNames(columns: readonly InferredColumn[]): string[] {
  const [taken, names] = [new Set<string>(), new Map<InferredColumn, string>()];
  for (const column of columns.toSorted((a, b) => byCodeUnit(a.column, b.column))) {
    const spelt = column.header.replaceAll(
      /[%#$+<>\p{Sc}]/gu,
      (symbol) => ` ${SYMBOLS[symbol] ?? `u${symbol.codePointAt(0)?.toString(16)}`} `,
    );
    const stem = wordsOf(spelt) || `column_${wordsOf(column.column)}`.replace(/_$/, "");
    let name = stem;
    for (let number = 2; taken.has(looseName(name)); number++) name = `${stem}_${number}`;
    taken.add(looseName(name));
    names.set(column, name);
  }
  return columns.map((column) => names.get(column) ?? "");
}

/** Finds the type to read each column as for a table that exists, and widens the columns that need it. */
export async function adapt(
  connection: Connection,
  destination: Destination,
  table: DbTable,
  open: OpenSource,
  columns: readonly InferredColumn[],
  names: readonly string[],
): Promise<{ types: Array<FieldType | undefined>; notes: string[] }> {
  const stored = names.map((name) =>
    table.columns.find((each) => each.name !== INDEX.name && looseName(each.name) === looseName(name)),
  );
  const types = columns.map((column, at) => stored[at] && fittingType(column, stored[at]));
  const misfits = [...stored.entries()].flatMap(([at, own]) =>
    own && types[at] === undefined ? [{ at, own, column: columns[at] as InferredColumn }] : [],
  );
  // A stored type may read what inference would not propose, such as Y for true or 20250228 for a date.
  const asStored = numberedFields(
    columns.map(({ column, ...rest }, at) =>
      stored[at] && !types[at] ? { column, type: ownType(stored[at]) } : { column, ...rest },
    ),
  );
  const complaints =
    misfits.length === 0 ? new Map<number, string>() : await tryFields(open, asStored, () => {});
  const isOurs = table.columns.some(({ name }) => name === INDEX.name);
  const notes = [...names.filter((_, at) => stored[at] === undefined), ...(isOurs ? [] : [INDEX.name])].map(
    (name) => `added the column ${name}`,
  );
  for (const { at, own, column } of misfits) {
    const complaint =
      complaints.get(at) ??
      (column.type === "char" && !column.doubt && /^(?:int|num)$/.test(ownType(own))
        ? "it has codes or long numbers"
        : undefined);
    if (complaint !== undefined && (column.doubt !== undefined || !isOurs)) {
      throw new PlaypenError(
        `the column ${own.name} is ${own.type}: ${complaint}${isOurs ? "" : ". Only a table that gen load has made is widened"}`,
      );
    }
    types[at] =
      complaint === undefined ? ownType(own) : await widen(column.type, own, table, connection, destination);
    if (complaint !== undefined)
      notes.push(`widened the column ${own.name} from ${own.type} to ${types[at]}, since ${complaint}`);
  }
  return { types, notes };
}
