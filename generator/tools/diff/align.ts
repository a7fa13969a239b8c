import {
  didYouMean,
  EXACT_DIGITS,
  list,
  MOST_DIGITS,
  PlaypenError,
  quote,
  typeName,
  type Typed,
} from "../../../runtime/entries/basics.js";
import { looseName } from "../../../runtime/entries/connectors.js";
import { DURATION_UNITS } from "../../../runtime/entries/data.js";
import { measureDecimals } from "../infer/decimals.js";
import { numberedFields, typeAlone } from "../infer/infer.js";
import type { OnProgress } from "../infer/probe.js";
import type { Side, SideColumn } from "./sides.js";

/** A column that both sides have, and the type in which its values are compared. */
export interface Shared extends Typed {
  readonly name: string;
  /** Its position on each side. */
  readonly at: readonly [number, number];
  /** What each side's values are multiplied by, if they are durations in different units. */
  readonly factors?: readonly [number, number];
}

/** How two sides' columns line up. */
export interface Alignment {
  readonly sides: readonly [Side, Side];
  readonly key: readonly Shared[];
  readonly values: readonly Shared[];
  /** The columns that only the first has, and only the second. */
  readonly only: readonly [string[], string[]];
  readonly notes: readonly string[];
}

const NUMBERS = ["int", "decimal", "num"];

/** The position of the column that a name means: its header exactly, or else its header or its field, loosely. */
export function columnNamed({ columns }: Side, name: string): number {
  const aliased = columns.findIndex(({ alias }) => alias === name);
  if (aliased >= 0) return aliased;
  const exact = columns.findIndex(({ column }) => column === name);
  const loose = [...columns.keys()].filter((at) =>
    [columns[at]?.column, columns[at]?.field?.name].some(
      (each) => each !== undefined && looseName(each) === looseName(name),
    ),
  );
  return exact >= 0 || loose.length !== 1 ? exact : (loose[0] as number);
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

function requireColumn(side: Side, name: string, purpose: string): number {
  const [at, headers] = [columnNamed(side, name), side.columns.map(({ column }) => column)];
  if (at >= 0) return at;
  throw new PlaypenError(
    `${side.name} has no column ${quote(name)} for ${purpose}${didYouMean(name, headers) || `; its columns are ${list(headers)}`}`,
  );
}

/** Matches columns by name, and gives each pair a type that holds the values of both exactly. */
export async function align(
  sides: readonly [Side, Side],
  key: readonly string[],
  onProgress: OnProgress,
): Promise<Alignment> {
  const [a, b] = sides;
  const pairs = a.columns.flatMap(({ column }, at): Array<[number, number]> => {
    const other = columnNamed(b, column);
    return other >= 0 && columnNamed(a, b.columns[other]?.column ?? "") === at ? [[at, other]] : [];
  });
  const columnsOf = ([first, second]: readonly [number, number]): [SideColumn, SideColumn] =>
    [a.columns[first], b.columns[second]] as [SideColumn, SideColumn];
  // A num beside an exact type is read as a decimal if it can be, which takes a pass to find its places.
  const measured = await Promise.all(
    sides.map((side, which) => {
      const nums = pairs
        .filter((pair) => needsDigits(columnsOf(pair)))
        .map((pair) => pair[which] as number)
        .filter((at) => side.columns[at]?.type === "num");
      return measureDecimals(side.open, numberedFields(side.columns), onProgress, new Set(nums));
    }),
  );
  const notes: string[] = [];
  const shared = pairs.map((at): Shared => {
    const [first, second] = columnsOf(at);
    const [oldUnit, newUnit] = [first.unit, second.unit];
    if (oldUnit !== newUnit) {
      const facts = `${first.column} is ${oldUnit ? `in ${oldUnit}` : "no duration"} in ${a.name}, and ${newUnit ? `in ${newUnit}` : "no duration"} in ${b.name}`;
      if (oldUnit && newUnit) {
        if (first.type !== "int" || second.type !== "int")
          throw new PlaypenError(`${facts}; save them in one unit`);
        const steps = DURATION_UNITS.indexOf(newUnit) - DURATION_UNITS.indexOf(oldUnit);
        notes.push(`${facts}, so it is compared in ${steps > 0 ? newUnit : oldUnit}`);
        const factors = [1000 ** Math.max(steps, 0), 1000 ** Math.max(-steps, 0)] as const;
        return { name: first.column, at, type: "decimal", precision: MOST_DIGITS, scale: 0, factors };
      }
      notes.push(facts);
    }
    const typed = commonType(first, second, measured[0]?.[at[0]] ?? measured[1]?.[at[1]]);
    const odd = [first, second].find(({ type, note }) => type === "char" && note !== undefined)?.note;
    if (typed === undefined || odd !== undefined)
      notes.push(
        `${first.column} is compared as text: ${odd ?? `it is ${typeName(first)} in ${a.name}, and ${typeName(second)} in ${b.name}`}`,
      );
    return { name: first.column, at, ...(typed ?? { type: "char" }) };
  });
  const keys = [...new Set(key.map((name) => keyColumn(sides, shared, name)))];
  const only = sides.map(({ columns }, which) =>
    columns.flatMap(({ column }, at) => (pairs.some((pair) => pair[which] === at) ? [] : column)),
  ) as [string[], string[]];
  if (shared.length === 0)
    throw new PlaypenError(
      `${a.name} and ${b.name} have no column in common: one has ${list(only[0])}, and the other ${list(only[1])}`,
    );
  return { sides, key: keys, values: shared.filter((each) => !keys.includes(each)), only, notes };
}

function keyColumn(sides: readonly [Side, Side], shared: readonly Shared[], name: string): Shared {
  const found = shared.find(({ at }) => sides.some((side, which) => at[which] === columnNamed(side, name)));
  if (found !== undefined) return found;
  for (const side of sides) requireColumn(side, name, "the key");
  throw new PlaypenError(`${quote(name)} cannot be the key, since it is not the same column in both files`);
}

function needsDigits(pair: readonly SideColumn[]): boolean {
  return (
    pair.every(({ hasValues }) => hasValues) &&
    pair.some(({ type }) => type === "num") &&
    pair.some(({ type, isLong }) => type === "decimal" || (type === "int" && isLong))
  );
}

/** Nothing if only text can hold both. `measured` is the decimal that holds the one which is a num. */
function commonType(a: SideColumn, b: SideColumn, measured: Typed | undefined): Typed | undefined {
  if (!a.hasValues || !b.hasValues) return typeAlone(a.hasValues ? a : b);
  if (typeName(a) === typeName(b)) return typeAlone(a);
  if ([a, b].every(({ type }) => type.startsWith("date"))) return { type: "datetime" };
  if (![a, b].every(({ type }) => NUMBERS.includes(type))) return undefined;
  if ([a, b].some(({ type }) => type === "num") && measured === undefined)
    return [a, b].some(
      ({ type, isLong, precision = Infinity }) => type !== "num" && isLong && precision > EXACT_DIGITS,
    )
      ? undefined
      : { type: "num" };
  return {
    type: "decimal",
    precision: MOST_DIGITS,
    scale: Math.max(a.scale ?? 0, b.scale ?? 0, measured?.scale ?? 0),
  };
}
