import { didYouMean, list, PlaypenError, quote } from "../../../runtime/entries/basics.js";
import { looseName } from "../../../runtime/entries/connectors.js";
import type { OnProgress } from "../infer/probe.js";
import { commonTypes, type CommonType } from "./common-types.js";
import type { Side } from "./sides.js";

/** A column that both sides have, and the type in which its values are compared. */
export interface Shared extends CommonType {
  readonly name: string;
  /** Its position on each side. */
  readonly at: readonly [number, number];
}

/** How two sides' columns line up. */
export interface Alignment {
  readonly sides: readonly [Side, Side];
  readonly key: readonly Shared[];
  readonly values: readonly Shared[];
  /** The columns that only the first has, and only the second. */
  readonly only: readonly [string[], string[]];
  /** Those that are left out on request. */
  readonly ignored: readonly string[];
}

/** The position of the column that a name means: its header exactly, or else its header or its field, loosely. */
export function columnNamed({ columns }: Side, name: string): number {
  const aliased = columns.findIndex(({ alias }) => alias === name);
  if (aliased >= 0) return aliased;
  const exact = columns.findIndex(({ column }) => column === name);
  if (exact >= 0) return exact;
  const loose = [...columns.keys()].filter((at) =>
    [columns[at]?.column, columns[at]?.field?.name].some(
      (each) => each !== undefined && looseName(each) === looseName(name),
    ),
  );
  return loose.length === 1 ? (loose[0] as number) : -1;
}

/** The sides, with some columns of the first known by their names in the second too, and the other way round. */
export function withRenamed(
  sides: readonly [Side, Side],
  renamed: ReadonlyArray<readonly [string, string]>,
): [Side, Side] {
  const pairs = renamed.map((names) =>
    sides.map((side, which) => requireColumn(side, names[which] ?? "", "columns=")),
  );
  const aliased = (which: 0 | 1): Side => ({
    ...sides[which],
    columns: sides[which].columns.map((column, at) => {
      const other = pairs.find((pair) => pair[which] === at)?.[1 - which];
      return other === undefined ? column : { ...column, alias: sides[1 - which]?.columns[other]?.column };
    }),
  });
  return [aliased(0), aliased(1)];
}

/** The same as `columnNamed`, for a column that must be there. */
export function requireColumn(side: Side, name: string, purpose: string): number {
  const [at, headers] = [columnNamed(side, name), side.columns.map(({ column }) => column)];
  if (at >= 0) return at;
  throw new PlaypenError(
    `${side.name} has no column ${quote(name)} for ${purpose}${didYouMean(name, headers) || `; its columns are ${list(headers)}`}`,
  );
}

/** Matches columns by name, and gives each pair a type that holds the values of both exactly. */
export async function align(
  sides: readonly [Side, Side],
  { key, ignored }: Readonly<Record<"key" | "ignored", readonly string[]>>,
  onProgress: OnProgress,
): Promise<Alignment> {
  const [a, b] = sides;
  const matched = a.columns.flatMap(({ column }, at): Array<[number, number]> => {
    const other = columnNamed(b, column);
    return other >= 0 && columnNamed(a, b.columns[other]?.column ?? "") === at ? [[at, other]] : [];
  });
  const [keyed, left] = [positionsOf(sides, key), positionsOf(sides, ignored)];
  const pairs = matched.filter((pair) => hasPair(keyed, pair) || !hasPair(left, pair));
  const types = await commonTypes(sides, pairs, onProgress);
  const shared = pairs.map((at, index): Shared => ({
    name: a.columns[at[0]]?.column ?? "",
    at,
    ...(types[index] as CommonType),
  }));
  const keys = [...new Set(key.map((name) => keyColumn(sides, shared, name)))];
  const clash = keys.find(({ at }) => hasPair(left, at));
  if (clash !== undefined)
    throw new PlaypenError(
      `${quote(clash.name)} is in the key of ${a.name}, so it cannot be ignored; give --key without it`,
    );
  const only = sides.map(({ columns }, which) =>
    columns.flatMap(({ column }, at) =>
      matched.some((pair) => pair[which] === at) || left[which]?.includes(at) ? [] : column,
    ),
  ) as [string[], string[]];
  if (shared.length === 0 && matched.length > 0)
    throw new PlaypenError(`--ignore leaves no column of ${a.name} to compare`);
  if (shared.length === 0)
    throw new PlaypenError(
      `${a.name} and ${b.name} have no column in common: one has ${list(only[0]) || "none"}, and the other ${list(only[1]) || "none"}`,
    );
  return {
    sides,
    key: keys,
    values: shared.filter((each) => !keys.includes(each)),
    only,
    ignored: ignored.filter((name) => sides.some((side) => columnNamed(side, name) >= 0)),
  };
}

/** For each side, where its columns of some names are. */
function positionsOf(sides: readonly Side[], names: readonly string[]): number[][] {
  return sides.map((side) => names.map((name) => columnNamed(side, name)));
}

function hasPair(positions: readonly number[][], pair: readonly number[]): boolean {
  return pair.some((at, which) => positions[which]?.includes(at));
}

function keyColumn(sides: readonly [Side, Side], shared: readonly Shared[], name: string): Shared {
  const found = shared.find(({ at }) => sides.some((side, which) => at[which] === columnNamed(side, name)));
  if (found !== undefined) return found;
  for (const side of sides) requireColumn(side, name, "the key");
  throw new PlaypenError(`${quote(name)} cannot be the key, since it is not the same column in both files`);
}
