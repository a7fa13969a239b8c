import { list, PlaypenError, quote } from "../../../runtime/entries/basics.js";
import { looseName } from "../../../runtime/entries/connectors.js";
import { allWordsOf, wordsOf } from "../../compiler/emit/names.js";
import { byCodeUnit, groupBy } from "../../compiler/name-map.js";

/** A column of a file: its header, and the name that finds it even if that is empty or doubled. */
export interface Headed {
  readonly header: string;
  readonly column: string;
}

/** Binds a stored column to a header, for good. */
export interface Tie extends Headed {
  readonly name: string;
  /** Whether its numbers came as percentages. It is unknown until some have come. */
  readonly isPercent?: boolean | undefined;
  /** Whether no file has had a value for it yet. */
  readonly isUntyped?: boolean | undefined;
  /** Whether someone else made the table, so that its types are not ours to change. */
  readonly isForeign?: boolean | undefined;
}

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

/** The names of a new table's columns. They need no quotes in a query, and do not depend on the order of the headers. */
export function columnNames(columns: readonly Headed[], inUse: readonly string[] = []): string[] {
  const [taken, names] = [new Set(inUse.map(looseName)), new Map<Headed, string>()];
  for (const column of columns.toSorted((a, b) => byCodeUnit(a.column, b.column))) {
    const stem = stemOf(column);
    let name = stem;
    for (let number = 2; taken.has(looseName(name)); number++) name = `${stem}_${number}`;
    taken.add(looseName(name));
    names.set(column, name);
  }
  return columns.map((column) => names.get(column) ?? "");
}

/**
 * The name of each column in a table that has the `stored` ones, and a note for each that had to be guessed. A header
 * goes to the column that it is tied to, else to an untied one that has its name, else to a new one.
 */
export function placeColumns(
  columns: readonly Headed[],
  ties: readonly Tie[],
  stored: readonly string[],
): { names: string[]; notes: string[] } {
  const placed = new Map<Headed, string>();
  const unplaced = (): Headed[] => columns.filter((column) => !placed.has(column));
  const exact = new Map(ties.map(({ column, name }) => [column, name]));
  for (const column of columns)
    if (exact.has(column.column)) placed.set(column, exact.get(column.column) ?? "");

  const taken = new Set(placed.values());
  const spare = groupBy(
    ties.filter(({ name }) => !taken.has(name)),
    meaningOf,
  );
  for (const [meaning, group] of groupBy(unplaced(), meaningOf)) {
    const [tie, other] = spare.get(meaning) ?? [];
    if (tie !== undefined && (other !== undefined || group.length > 1))
      throw unclear(group, spare.get(meaning)?.map(({ name }) => name) ?? []);
    if (tie !== undefined) placed.set(group[0] as Headed, tie.name);
  }

  const tied = new Set(ties.map(({ name }) => name));
  const untied = new Map(stored.filter((name) => !tied.has(name)).map((name) => [looseName(name), name]));
  const notes: string[] = [];
  for (const column of unplaced()) {
    const signed = stemOf(withSigns(column));
    if (signed !== stemOf(column) && untied.has(looseName(signed)))
      placed.set(column, untied.get(looseName(signed)) ?? "");
  }
  const rest = unplaced();
  const usual = new Map(columnNames(rest).map((name, at) => [rest[at] as Headed, name]));
  const owners = new Map([...usual].map(([column, name]) => [looseName(name), column]));
  for (const [stem, group] of groupBy(rest, (column) => looseName(stemOf(column)))) {
    const isOthers = (key: string): boolean => !group.includes(owners.get(key) ?? (group[0] as Headed));
    const kin: string[] = [];
    for (let key = stem; untied.has(key) && !isOthers(key); key = `${stem}${kin.length + 1}`)
      kin.push(untied.get(key) ?? "");
    notes.push(...placeUntied(group, kin, usual, placed));
  }
  const added = unplaced();
  for (const [at, name] of columnNames(added.map(withSigns), stored).entries())
    placed.set(added[at] as Headed, name);
  return { names: columns.map((column) => placed.get(column) ?? ""), notes };
}

/** Headers that share a name were numbered in their sorted order, which holds only while the same ones come. */
function placeUntied(
  group: readonly Headed[],
  kin: readonly string[],
  usual: ReadonlyMap<Headed, string>,
  placed: Map<Headed, string>,
): string[] {
  const [first] = group as [Headed];
  const isCut = allWordsOf(spelt(first)) !== wordsOf(spelt(first));
  if (kin.length === 0) return [];
  if (group.length === 1 && kin.length === 1) {
    placed.set(first, kin[0] ?? "");
    if (!isCut) return [];
  } else if (group.length === kin.length) {
    for (const column of group)
      placed.set(
        column,
        kin.find((name) => looseName(name) === looseName(usual.get(column) ?? "")) ?? kin[0] ?? "",
      );
  } else {
    const same = kin.length === 1 ? group.filter(({ column }) => column === kin[0]) : [];
    if (same[0] === undefined) throw unclear(group, kin);
    placed.set(same[0], same[0].column);
  }
  return group.flatMap((column) =>
    placed.has(column)
      ? `the table has no record of its headers, so ${quote(column.column)} is taken for its column ${placed.get(column)}`
      : [],
  );
}

function unclear(group: readonly Headed[], names: readonly string[]): PlaypenError {
  return new PlaypenError(
    `it cannot be told how the headers ${list(group.map(({ column }) => quote(column)))} go with the stored columns ${list(names)}; spell them as the earlier files did, or as those columns`,
  );
}

/** Version 1 left a minus out of a name, which is why an untied column is looked for without it. */
function withSigns({ header, column }: Headed): Headed {
  return { column, header: header.replaceAll(/(?<![\p{L}\p{N}])[-−](?=\d)/gu, " minus ") };
}

function spelt({ header }: Headed): string {
  return header.replaceAll(
    /[%#$+<>\p{Sc}]/gu,
    (symbol) => ` ${SYMBOLS[symbol] ?? `u${symbol.codePointAt(0)?.toString(16)}`} `,
  );
}

function stemOf(column: Headed): string {
  return wordsOf(spelt(column)) || `column_${wordsOf(column.column)}`.replace(/_$/, "");
}

/** Equal for headers that differ only in case, spacing and punctuation, but not in a sign or in where a number ends. */
function meaningOf(column: Headed): string {
  const words = allWordsOf(spelt(withSigns(column)));
  return looseName(words.replaceAll(/(?<=\d)_(?=\d)/g, ".")) || column.column;
}
