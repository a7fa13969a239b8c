import { count, quote, typeName, type Field, type Typed } from "../../../runtime/entries/basics.js";
import { columnReferences } from "../../../runtime/entries/connectors.js";
import { Unusable, type ReadContext, type SourceColumn } from "../../../runtime/entries/data.js";
import { measureDecimals } from "./decimals.js";
import { TypeGuess } from "./guess.js";
import type { Oddity } from "./oddities.js";
import { scan, tableOf, tryFields, type OnProgress, type OpenSource } from "./probe.js";

/** A column, and the type that all its values survive. */
export interface InferredColumn extends Typed, Pick<Field, "format"> {
  readonly header: string;
  /** The name that finds it, even if its header is empty or doubled. */
  readonly column: string;
  readonly label: string;
  /** With no values, any type would do. */
  readonly hasValues: boolean;
  /** If it is `char`, whether that is for a value that no other type holds, or for having none but missing ones. */
  readonly textKind?: "text" | "blank" | undefined;
  /** Whether it has numbers that a `num` would round. */
  readonly isLong: boolean;
  /** Whether its numbers are percentages. */
  readonly isPercent: boolean;
  /** What there is to say about it, where it makes a new field or column. */
  readonly note?: string | undefined;
  /** If a few values make it `char`, the first of them, with its place and the option that reads it. */
  readonly oddValue?: string | undefined;
  /** If it is `char` only because the reader could not settle its form, why. */
  readonly doubt?: string | undefined;
}

/** What reading a whole source has shown. */
export interface Inference {
  readonly columns: readonly InferredColumn[];
  readonly rows: number;
  /** What the user should know about the result. */
  readonly notes: readonly string[];
}

/** The fields that read these columns, under names that mean nothing. */
export function numberedFields(
  columns: ReadonlyArray<Typed & Pick<InferredColumn, "format" | "column">>,
): Field[] {
  return columns.map(({ format, column, ...typed }, at) => ({
    name: `field__${at}`,
    ...typeAlone(typed),
    column,
    ...(format !== undefined && { format }),
  }));
}

/** A type and its digits, with nothing else. */
export function typeAlone({ type, precision, scale }: Typed): Typed {
  return type === "decimal" && precision !== undefined ? { type, precision, scale } : { type };
}

/** Reads a whole source, and works out the type of each column. `onProgress` hears how far each pass has got. Its columns are listed first, unless they are `known`. */
export async function infer(
  open: OpenSource,
  onProgress: OnProgress,
  known?: readonly SourceColumn[],
): Promise<Inference> {
  const source = await open(tableOf([]));
  const found = known ?? (await source.columns());
  const references = columnReferences(found.map(({ header }) => header));
  const guesses = found.map(({ isUntyped = false }) => new TypeGuess(isUntyped, open.options));
  const notes: string[] = [];
  const passOver: ReadContext["passOver"] = (where, rows) => {
    if (rows > 0)
      notes.push(
        `${count(rows, "row")} ${where === "inFooter" ? "in the footer" : "above the header"} passed over`,
      );
  };
  const foundAt = (path: string): void => {
    if (path !== ".")
      notes.push(`the rows are those of ${path}, and the rest of the document is passed over`);
  };
  const table = tableOf(
    numberedFields(
      found.map(({ type = "char", ...digits }, at) => ({ ...digits, type, column: references[at] ?? "" })),
    ),
  );
  const places = new Map<number, string>();
  let rows = 0;
  for await (const { rows: some, placeOf } of scan(open, table, onProgress, { passOver, foundAt })) {
    for (const [at, guess] of guesses.entries()) {
      const { type, otherwise, isUntyped } = found[at] as SourceColumn;
      let hasUnusable = false;
      const add = (row: number): void => {
        const value = some.value(row, at);
        hasUnusable ||= value instanceof Unusable;
        if (!guess.isSettled) guess.add(value, rows + row + 1);
      };
      const isQuick = guess.isQuickFrom(rows + 1);
      // Any more values of a declared type matter only if they may be too long, or too fine.
      const isKnown = isUntyped
        ? guess.isSettled
        : isQuick && otherwise === undefined && /^(?:num|char|bool|date)$/.test(type ?? "");
      if (
        !isKnown &&
        !(
          isQuick &&
          some.offer(at, (text, start, end, isText) => guess.addKnown(text, start, end, isText), add)
        )
      )
        for (let row = 0; row < some.cells.size; row++) add(row);
      // What not even text can hold stops the reading here, with its place.
      if (hasUnusable && type === undefined)
        some.column(
          at,
          (row, error) => some.refuse(row, error),
          () => false,
        );
      for (const row of guess.oddities.rows) if (row > rows) places.set(row, placeOf(row - rows - 1));
    }
    rows += some.cells.size;
  }
  const told = (oddity: Oddity | undefined): string | undefined =>
    oddity?.tell(places.get(oddity.row) ?? source.name);

  const guessed = found.flatMap(
    ({ header, label = "", type, otherwise, precision, scale }, at): InferredColumn[] => {
      const guess = guesses[at] as TypeGuess;
      const { hasValues, isLong, isPercent, oddities, textKind } = guess;
      if (header.trim() === "" && !hasValues) return [];
      const column = references[at] ?? "";
      const own = { header, label, column, hasValues: hasValues || type !== undefined, isLong, isPercent };
      const result = guess.result();
      if (type === "decimal" && !guess.hasNonFinite) return [{ ...own, type, precision, scale }];
      if (type === "decimal") return [{ ...own, ...result }];
      if (type !== undefined)
        return [{ ...own, type: hasValues && result.type === "char" ? (otherwise ?? type) : type }];
      if (guess.wantsDecimal) return [{ ...own, type: "decimal", ...(isPercent && { format: "percent" }) }];
      const oddValue = result.type === "char" ? told(oddities.whyText()) : undefined;
      const merge = result.type === "num" ? told(oddities.whatMerges()) : undefined;
      const why =
        oddValue ?? (result.type === "char" && guess.hasFractions ? told(oddities.oddNumber()) : undefined);
      const note = why ? `${quote(column)} is char, since ${why}` : merge && `in ${quote(column)}, ${merge}`;
      return [{ ...own, ...result, oddValue, note, textKind }];
    },
  );
  const sized = await measureDecimals(open, numberedFields(guessed), onProgress);
  const columns = guessed.map((own, at): InferredColumn => {
    if (own.type !== "decimal" || own.precision !== undefined) return own;
    const [typed, { format: _, ...plain }] = [sized[at], own];
    if (typed !== undefined)
      return {
        ...own,
        ...typed,
        note: `${quote(own.column)} is ${typeName(typed)}, since a num would change some of its numbers`,
      };
    return {
      ...plain,
      type: "char",
      note: `${quote(own.column)} is char, since neither a num nor a decimal holds all its numbers`,
    };
  });
  const needsProof = guesses.some((guess) => guess.needsProof);
  return { columns: needsProof ? await proven(open, columns, onProgress) : columns, rows, notes };
}

/** Makes text of each column that the reader cannot read as its type. */
async function proven(
  open: OpenSource,
  columns: readonly InferredColumn[],
  onProgress: OnProgress,
): Promise<readonly InferredColumn[]> {
  const complaints = await tryFields(open, numberedFields(columns), onProgress);
  if (complaints.size === 0) return columns;
  const changed = columns.map((own, at): InferredColumn => {
    const [doubt, { format: _, ...column }] = [complaints.get(at), own];
    return doubt === undefined
      ? own
      : {
          ...column,
          type: "char",
          doubt,
          note: `${quote(own.column)} is char, since as ${own.type}: ${doubt}`,
        };
  });
  // One column's form can settle another's, so each change of type calls for another try.
  return proven(open, changed, onProgress);
}
