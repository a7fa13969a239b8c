import { list, PlaypenError, quote } from "../core/errors.js";
import type { Field, TableShape } from "../core/table.js";
import { closest, didYouMean } from "./errors.js";

/** Where a field's values are: one column, or for an array `x` the columns `x1` to `xN`. */
export interface Placement {
  readonly column: number;
  readonly spread?: readonly number[];
}

/** How a table's fields line up with a header. The header fits when there are no problems. */
export interface ColumnMatch {
  readonly placements: readonly Placement[];
  readonly missing: readonly Field[];
  /** Each reason why a field could be in more than one column. */
  readonly doubts: readonly string[];
}

/** A header without what people vary: case, Unicode form, spaces, hyphens and underscores. */
export function looseName(header: string): string {
  return header
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll(/[\s_\-\u200b]+/g, "");
}

/** Matches a table's fields to headers by name. `mapped` is the `columns=` option. */
export class ColumnMatcher {
  private readonly wanted: ReadonlyArray<{ field: Field; names: readonly string[] }>;
  private readonly exactNames: ReadonlySet<string>;
  private readonly spellings: ReadonlySet<string>;

  constructor(table: TableShape, mapped?: ReadonlyMap<string, string>) {
    checkMapped(table, mapped);
    this.wanted = table.fields.map((field) => {
      const given = mapped?.get(field.name.toLowerCase());
      const usual = field.column === undefined ? [field.name] : [field.column, field.name];
      return { field, names: given === undefined ? usual : [given] };
    });
    this.spellings = new Set(this.wanted.map(({ names: [name = ""] }) => name));
    this.exactNames = new Set(
      this.wanted.flatMap(({ names }) =>
        names.map((name) => exactName(name.replace(/#\d+$/, ""))).concat(names.map(exactName)),
      ),
    );
  }

  match(headers: readonly string[]): ColumnMatch {
    const byName = new Map<string, number[]>();
    for (const [column, header] of headers.entries()) {
      const name = looseName(header);
      byName.set(name, byName.get(name) ?? []);
      byName.get(name)?.push(column);
    }
    const doubts: string[] = [];
    const find = (name: string): number | undefined => {
      // With fields for `a_b` and `ab`, or for `t` and `T`, each column belongs to the one that it spells exactly.
      const columns = (byName.get(looseName(name)) ?? []).filter((column) => {
        const header = headers[column]?.trim() ?? "";
        if (header !== name && this.spellings.has(header)) return false;
        return exactName(header) === exactName(name) || !this.exactNames.has(exactName(header));
      });
      if (columns.length > 1) {
        doubts.push(
          `a column is doubled: ${quote(name)} is in columns ${list(columns.map((at) => String(at + 1)))}`,
        );
      }
      return columns[0];
    };
    const place = (field: Field, name: string): Placement | undefined => {
      const column = find(name) ?? numbered(name, headers, this.spellings);
      if (column !== undefined) return { column };
      if (field.type !== "array") return undefined;
      const numbers = elementNumbers(name, byName.keys());
      const spread = numbers.map((_, at) => find(`${name}${at + 1}`));
      // A gap, or a start at 0, would shift the elements.
      if (!spread.every((at) => at !== undefined) || spread[0] === undefined) return undefined;
      return { column: spread[0], spread };
    };
    const placements: Placement[] = [];
    const missing: Field[] = [];
    for (const {
      field,
      names: [first = "", second],
    } of this.wanted) {
      const named = place(field, first);
      const placement = named ?? (second === undefined ? undefined : place(field, second));
      const rival = (named || !placement ? [] : headers).find(
        (header, at) =>
          at !== placement?.column && !this.exactNames.has(exactName(header)) && isRival(header, first),
      );
      if (rival !== undefined) {
        doubts.push(
          `there is no column ${quote(first)}, and either ${quote(headers[placement?.column ?? -1] ?? "")} or ${quote(rival)} could be meant; say which with columns="${field.name}=Its header"`,
        );
      }
      if (placement === undefined) missing.push(field);
      else placements.push(placement);
    }
    return { placements, missing, doubts };
  }

  /** Each field's column, under a header that must fit. */
  require(headers: readonly string[], place: string): readonly Placement[] {
    const match = this.match(headers);
    const problem = this.problem(headers, match);
    if (problem !== undefined) throw new PlaypenError(`${place}: ${problem}`);
    return match.placements;
  }

  /** Says why a header does not fit, or nothing if it does. */
  problem(headers: readonly string[], { missing, doubts, placements }: ColumnMatch): string | undefined {
    if (missing.length === 0) return doubts.length > 0 ? list(doubts) : undefined;
    const used = new Set(placements.flatMap(({ column, spread }) => spread ?? [column]));
    const spare = headers.filter((_, column) => !used.has(column));
    const wanted = this.wanted.filter(({ field }) => missing.includes(field)).slice(0, 13);
    const names = wanted.map(({ field, names: [name = field.name] }) => {
      const parts = field.type === "array" ? elementNumbers(name, headers.map(looseName)) : [];
      if (parts.length > 0)
        return `${quote(name)} (as columns, an array must be numbered from ${name}1 with no gap)`;
      const near = closest(name, spare);
      return near === undefined ? quote(name) : `${quote(name)} (did you mean ${quote(near)}?)`;
    });
    const shown = list([...names, ...missing.slice(names.length).map((field) => field.name)]);
    return (
      `no column ${shown}; the columns are ${list(headers.map(quote))}. ` +
      `If it has another name, map it with columns="${missing[0]?.name}=Its header"`
    );
  }
}

/** Whether a header says the same as a field's `column` but for its unit, or for one other word. */
function isRival(header: string, column: string): boolean {
  const stem = (text: string): string =>
    looseName(text.replace(/\s*(?:[([].*[)\]]|[\s_](?:in )?[A-Z]{3}|[\p{Sc}%])\s*$/u, ""));
  const [own = [], other = []] = [column, header].map((text) => exactName(text).split(/([\p{L}\p{N}]+)/u));
  const isNear =
    own.length > 3 &&
    own.length === other.length &&
    own[1] === other[1] &&
    own.filter((word, at) => word !== other[at]).length === 1;
  return isNear || stem(header) === stem(column);
}

/** Refuses a `columns=` option that names a field which the table lacks. */
function checkMapped({ name, fields }: TableShape, mapped: ReadonlyMap<string, string> | undefined): void {
  const names = fields.map((field) => field.name.toLowerCase());
  const unknown = [...(mapped?.keys() ?? [])].find((field) => !names.includes(field));
  if (unknown === undefined) return;
  const hint = didYouMean(unknown, names) || "; write the field first, as in field=Header";
  throw new PlaypenError(`columns= names ${quote(unknown)}, which is not a field of ${name}${hint}`);
}

/** `amount#2` is the second column with that header, and `#3` is the third column if it has none. */
function numbered(name: string, headers: readonly string[], wanted: ReadonlySet<string>): number | undefined {
  const [, stem, number] = /^(.*)#(\d+)$/s.exec(name) ?? [];
  if (stem === undefined) return undefined;
  if (stem === "") return headers[Number(number) - 1]?.trim() === "" ? Number(number) - 1 : undefined;
  const columns = [...headers.keys()].filter(
    (column) => exactName(headers[column] ?? "") === exactName(stem),
  );
  // Where the table tells them apart by case, as `t#1` and `T#2` do, their order may change.
  const stems = [...wanted]
    .filter((each) => /#\d+$/.test(each))
    .map((each) => each.replace(/#\d+$/, ""))
    .filter((each) => exactName(each) === exactName(stem));
  const spelt = columns.map((column) => headers[column]?.trim() ?? "");
  const goesByCase =
    stems.length > 1 &&
    [stems, spelt].every((all) => new Set(all).size === all.length) &&
    spelt.every((each) => stems.includes(each));
  return columns[goesByCase ? spelt.indexOf(stem) : Number(number) - 1];
}

/** For each column of a header, the name that finds it and no other. */
export function columnReferences(headers: readonly string[]): string[] {
  const names = headers.map((header) => header.trim());
  const [distinct, doubled, seen] = [new Set<string>(), new Set<string>(), new Map<string, number>()];
  for (const name of names) if (distinct.size === distinct.add(name).size) doubled.add(exactName(name));
  return names.map((name, column) => {
    const key = exactName(name);
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return key === "" ? `#${column + 1}` : doubled.has(key) ? `${name}#${seen.get(key)}` : name;
  });
}

function exactName(header: string): string {
  return header.trim().toLowerCase();
}

function elementNumbers(name: string, headers: Iterable<string>): string[] {
  const stem = looseName(name);
  return [...headers].filter((header) => header.startsWith(stem) && /^\d+$/.test(header.slice(stem.length)));
}

/** For a source that can leave columns out: those that are needed, and the fields' places among them. */
export function narrowColumns(wide: readonly Placement[]): { columns: number[]; placements: Placement[] } {
  const columns: number[] = [];
  const keep = (column: number): number => columns.push(column) - 1;
  const placements = wide.map(({ column, spread }) =>
    spread ? { column: columns.length, spread: spread.map(keep) } : { column: keep(column) },
  );
  return { columns, placements };
}
