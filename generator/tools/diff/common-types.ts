// The type in which two columns are compared.
import {
  EXACT_DIGITS,
  INT_DIGITS,
  MOST_DIGITS,
  PlaypenError,
  typeName,
  type Typed,
} from "../../../runtime/entries/basics.js";
import { DURATION_UNITS } from "../../../runtime/entries/data.js";
import { measure, type Size } from "../infer/decimals.js";
import { numberedFields, typeAlone } from "../infer/infer.js";
import type { OnProgress } from "../infer/probe.js";
import type { Side, SideColumn } from "./sides.js";

/** A type that holds the values of two columns exactly. */
export interface CommonType extends Typed {
  /** What each side's values are multiplied by, if they are durations in different units. */
  readonly factors?: readonly [number, number];
  /** What the user must know to read the result. */
  readonly note?: string | undefined;
}

/** One side's column, with its size if that is known. */
interface Member extends SideColumn {
  readonly at: number;
  readonly file: string;
  size?: Size | undefined;
}

type Pair = readonly [Member, Member];

/** A decimal of more places is hard to read, so a `num` is preferred where that is exact too. */
const FEW_PLACES = 20;

/** Whether a column has a total. */
export function isNumeric({ type }: Typed): boolean {
  return type === "int" || type === "decimal" || type === "num";
}

/** The type of each pair of columns, which are given by their positions. */
export async function commonTypes(
  sides: readonly [Side, Side],
  positions: ReadonlyArray<readonly [number, number]>,
  onProgress: OnProgress,
): Promise<CommonType[]> {
  const memberOf = ({ name, columns }: Side, at: number): Member => {
    const column = columns[at] as SideColumn;
    const { type, precision = INT_DIGITS, scale = 0 } = column;
    return {
      ...column,
      at,
      file: name,
      size: type === "num" ? undefined : { whole: precision - scale, scale },
    };
  };
  const pairs = positions.map(([a, b]): Pair => [memberOf(sides[0], a), memberOf(sides[1], b)]);
  const measureAll = async (some: readonly Pair[], isNum: boolean): Promise<void> => {
    for (const [which, { open, columns }] of sides.entries()) {
      const members = some
        .map((pair) => pair[which] as Member)
        .filter(({ type }) => (type === "num") === isNum);
      const sizes = await measure(
        open,
        numberedFields(columns),
        members.map(({ at }) => at),
        onProgress,
      );
      for (const member of members) member.size = sizes[member.at];
    }
  };
  // A num beside an exact type takes a pass to find its digits. The other does too, if its type alone leaves no room for them.
  const mixed = pairs.filter(isMixed);
  await measureAll(mixed, true);
  await measureAll(
    mixed.filter((pair) => mixedType(pair) === undefined),
    false,
  );
  return pairs.map(commonType);
}

/** Whether one is a num, and the other may have values that no num holds. */
function isMixed(pair: Pair): boolean {
  return (
    pair.every(({ hasValues }) => hasValues) &&
    pair.some(({ type }) => type === "num") &&
    pair.some(({ type, isLong }) => type === "decimal" || (type === "int" && isLong))
  );
}

function commonType(pair: Pair): CommonType {
  const [a, b] = pair;
  if (a.unit && b.unit && a.unit !== b.unit) {
    const facts = `${a.column} is in ${a.unit} in ${a.file}, and in ${b.unit} in ${b.file}`;
    if (a.type !== "int" || b.type !== "int") throw new PlaypenError(`${facts}; save them in one unit`);
    const steps = DURATION_UNITS.indexOf(b.unit) - DURATION_UNITS.indexOf(a.unit);
    return {
      ...decimalOf(0),
      factors: [1000 ** Math.max(steps, 0), 1000 ** Math.max(-steps, 0)],
      note: `${facts}, so it is compared in ${steps > 0 ? b.unit : a.unit}`,
    };
  }
  const typed = exactType(pair);
  const odd = pair.find(({ type, note }) => type === "char" && note !== undefined)?.note;
  const why =
    odd ?? (typed ? undefined : `it is ${typeName(a)} in ${a.file}, and ${typeName(b)} in ${b.file}`);
  const remarks = [why && `is compared as text: ${why}`, remarkOn(a, b), remarkOn(b, a)].filter(Boolean);
  return {
    ...(typed ?? { type: "char" }),
    note: remarks.length > 0 ? `${a.column} ${remarks.join("; it ")}` : undefined,
  };
}

/** How one column is stored, if that may make it differ from the other. */
function remarkOn({ unit, isSingle, file }: Member, other: Member): string | undefined {
  if (unit && !other.unit) return `counts ${unit} in ${file}, while ${other.file} gives no unit`;
  if (!isSingle || other.isSingle) return undefined;
  return `holds 32-bit floats in ${file}, which keep about 7 digits; --tolerance passes over their rounding`;
}

/** Nothing if only text can hold both. */
function exactType(pair: Pair): Typed | undefined {
  const [a, b] = pair;
  const yields = ({ hasValues, textKind }: Member, other: Member): boolean =>
    !hasValues || (textKind === "blank" && other.type !== "char");
  if (yields(a, b) || yields(b, a)) return typeAlone(yields(a, b) ? b : a);
  if (typeName(a) === typeName(b)) return typeAlone(a);
  if (pair.every(({ type }) => type.startsWith("date"))) return { type: "datetime" };
  if (!pair.every(isNumeric)) return undefined;
  if (isMixed(pair)) return mixedType(pair);
  return pair.some(({ type }) => type === "num")
    ? { type: "num" }
    : decimalOf(Math.max(a.scale ?? 0, b.scale ?? 0));
}

function mixedType(pair: Pair): Typed | undefined {
  const scale = Math.max(
    ...pair.map(({ size, scale: declared = 0 }) => Math.max(declared, size?.scale ?? Infinity)),
  );
  // A change may take one digit more.
  const fitsDecimal = pair.every(({ size }) => size && size.whole + scale < MOST_DIGITS);
  const fitsNum = pair.every(
    ({ type, size }) => type === "num" || (size && size.whole + size.scale <= EXACT_DIGITS),
  );
  if (fitsDecimal && (scale <= FEW_PLACES || !fitsNum)) return decimalOf(scale);
  return fitsNum ? { type: "num" } : undefined;
}

function decimalOf(scale: number): Typed {
  return { type: "decimal", precision: MOST_DIGITS, scale };
}
