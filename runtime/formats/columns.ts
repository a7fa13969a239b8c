import { closest, didYouMean, list, PlaypenError, quote } from "../errors.js";
import type { Field, TableShape } from "../table.js";

/** Where a field's values are: one column, or for an array `x` the columns `x1` to `xN`. */
export interface Placement {
  readonly column: number;
  readonly spread?: readonly number[];
}

/** How a table's fields line up with a header. The header fits when there are no problems. */
export interface ColumnMatch {
  readonly placements: readonly Placement[];
  readonly missing: readonly Field[];
  readonly doubled: readonly string[];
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

  constructor(table: TableShape, mapped?: ReadonlyMap<string, string>) {
    checkMapped(table, mapped);
    this.wanted = table.fields.map((field) => {
      const given = mapped?.get(field.name.toLowerCase());
      const usual = field.column === undefined ? [field.name] : [field.column, field.name];
      return { field, names: given === undefined ? usual : [given] };
    });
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
    const doubled: string[] = [];
    const find = (name: string): number | undefined => {
      // With fields `a_b` and `ab`, each column belongs to the field that it spells exactly.
      const columns = (byName.get(looseName(name)) ?? []).filter((column) => {
        const header = exactName(headers[column] ?? "");
        return header === exactName(name) || !this.exactNames.has(header);
      });
      if (columns.length > 1) {
        doubled.push(`${quote(name)} is in columns ${list(columns.map((at) => String(at + 1)))}`);
      }
      return columns[0];
    };
    const place = (field: Field, name: string): Placement | undefined => {
      const column = find(name) ?? numbered(name, headers);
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
    for (const { field, names } of this.wanted) {
      const placement = names.reduce<Placement | undefined>(
        (found, name) => found ?? place(field, name),
        undefined,
      );
      if (placement === undefined) missing.push(field);
      else placements.push(placement);
    }
    return { placements, missing, doubled };
  }

  /** Each field's column, under a header that must fit. */
  require(headers: readonly string[], place: string): readonly Placement[] {
    const match = this.match(headers);
    const problem = this.problem(headers, match);
    if (problem !== undefined) throw new PlaypenError(`${place}: ${problem}`);
    return match.placements;
  }

  /** Says why a header does not fit, or nothing if it does. */
  problem(headers: readonly string[], { missing, doubled, placements }: ColumnMatch): string | undefined {
    if (missing.length === 0) return doubled.length > 0 ? `a column is doubled: ${list(doubled)}` : undefined;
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

/** How many of a file's opening rows may be its header. */
export const HEADER_ROWS = 100;

/** Looks among a file's opening rows for the first that holds all of a table's fields. */
export class HeaderSearch {
  private nearest: { headers: readonly string[]; match: ColumnMatch; place: string } | undefined;

  constructor(private readonly matcher: ColumnMatcher) {}

  /** Gives each field's column if this row is the header. */
  offer(headers: readonly string[], place: string): readonly Placement[] | undefined {
    const match = this.matcher.match(headers);
    const { nearest } = this;
    const gain = match.placements.length - (nearest?.match.placements.length ?? -1);
    if (gain > 0 || (gain === 0 && place === nearest?.place && headers.length > nearest.headers.length)) {
      this.nearest = { headers, match, place };
    }
    if (match.missing.length > 0) return undefined;
    if (match.doubled.length > 0) throw this.failure(place);
    return match.placements;
  }

  /** Explains, by the row that came nearest, why none was the header. */
  failure(name: string): PlaypenError {
    if (this.nearest === undefined) return new PlaypenError(`${name}: it is empty; expected a header`);
    const { headers, match, place } = this.nearest;
    return new PlaypenError(`${place}: ${this.matcher.problem(headers, match)}`);
  }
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
function numbered(name: string, headers: readonly string[]): number | undefined {
  const [, stem, number] = /^(.*)#(\d+)$/s.exec(name) ?? [];
  if (stem === undefined) return undefined;
  if (stem === "") return headers[Number(number) - 1]?.trim() === "" ? Number(number) - 1 : undefined;
  return [...headers.keys()].filter((column) => exactName(headers[column] ?? "") === exactName(stem))[
    Number(number) - 1
  ];
}

/** For each column of a header, the name that finds it and no other. */
export function columnReferences(headers: readonly string[]): string[] {
  const [totals, seen] = [new Map<string, number>(), new Map<string, number>()];
  for (const key of headers.map(exactName)) totals.set(key, (totals.get(key) ?? 0) + 1);
  return headers.map((header, column) => {
    const key = exactName(header);
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return key === ""
      ? `#${column + 1}`
      : totals.get(key) === 1
        ? header.trim()
        : `${header.trim()}#${seen.get(key)}`;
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
