import { count, PlaypenError, quote, ValueError } from "../../runtime/errors.js";
import type { Cells } from "../../runtime/formats/cells.js";
import { columnReferences } from "../../runtime/formats/columns.js";
import { STRICT_REPORT } from "../../runtime/formats/format.js";
import type { Field } from "../../runtime/table.js";
import { TypeGuess } from "./guess.js";
import { probeTable, scan, tryFields, type OnProgress, type OpenSource } from "./probe.js";

/** A column, and the type that all its values survive. */
export interface InferredColumn extends Pick<Field, "type" | "format"> {
  readonly header: string;
  /** The name that finds it, even if its header is empty or doubled. */
  readonly column: string;
  readonly label: string;
  /** With no values, any type would do. */
  readonly hasValues: boolean;
  /** Whether it has whole numbers that a `num` would round. */
  readonly isLong: boolean;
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
  columns: ReadonlyArray<Pick<InferredColumn, "type" | "format" | "column">>,
): Field[] {
  return columns.map(({ type, format, column }, at) => ({
    name: `field__${at}`,
    type,
    column,
    ...(format !== undefined && { format }),
  }));
}

/** Reads a whole source, and works out the type of each column. `onProgress` hears how far each pass has got. */
export async function infer(open: OpenSource, onProgress: OnProgress): Promise<Inference> {
  const source = await open(probeTable([]));
  const found = await source.columns();
  const references = columnReferences(found.map(({ header }) => header));
  const guesses = found.map(({ isUntyped = false }) => new TypeGuess(isUntyped));
  // Files that were joined end to end would otherwise gain a row, and have only text columns.
  const canRepeatHeader = found.length > 1 && found.every(({ type }) => type === undefined);
  const look = (cells: Cells): void => {
    if (canRepeatHeader && found.every(({ header }, at) => (cells.raw(at) ?? "") === header))
      throw new ValueError("this row repeats the header, as when files are joined; remove it");
    for (let at = 0; at < guesses.length; at++) {
      const guess = guesses[at] as TypeGuess;
      if (!guess.isSettled) guess.add(cells.raw(at));
    }
  };
  const notes: string[] = [];
  const preamble = (rows: number): void => {
    if (rows > 0) notes.push(`${count(rows, "row")} above the header passed over`);
  };
  const probe = probeTable(
    numberedFields(found.map(({ type = "char" }, at) => ({ type, column: references[at] ?? "" }))),
    look,
  );
  const rows = await scan(open, probe, onProgress, { ...STRICT_REPORT, preamble });

  let columns = found.flatMap(({ header, label = "", type }, at): InferredColumn[] => {
    const guess = guesses[at] as TypeGuess;
    if (header.trim() === "" && !guess.hasValues) return [];
    const { hasValues, isLong } = guess;
    return [
      {
        header,
        label,
        column: references[at] ?? "",
        hasValues: hasValues || type !== undefined,
        isLong,
        ...(type ? { type } : guess.result()),
      },
    ];
  });
  if (columns.length === 0) throw new PlaypenError(`${source.name}: it has no columns`);
  // One column's form can settle another's, so each change of type calls for another try.
  for (let isProven = !guesses.some(({ needsProof, isSettled }) => needsProof && !isSettled); !isProven;) {
    const complaints = await tryFields(open, numberedFields(columns), onProgress);
    isProven = complaints.size === 0;
    columns = columns.map(({ format, ...column }, at) => {
      if (!complaints.has(at)) return { ...column, ...(format !== undefined && { format }) };
      notes.push(`${quote(column.column)} is char, since as ${column.type}: ${complaints.get(at)}`);
      return { ...column, type: "char", doubt: complaints.get(at) };
    });
  }
  return { columns, rows, notes };
}
