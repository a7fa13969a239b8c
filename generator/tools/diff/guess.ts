import { PlaypenError, type TableShape } from "../../../runtime/entries/basics.js";
import type { Piece, Source } from "../../../runtime/entries/data.js";
import { infer, numberedFields, type InferredColumn } from "../infer/infer.js";
import { tableOf, tryFields, type OpenSource } from "../infer/probe.js";

/** A column whose type comes from the opening rows alone. */
export type GuessedColumn = InferredColumn & { readonly isGuessed: boolean };

/**
 * The types of a text file's first block, if all its values are plainly of them. Inferring from the whole file gives the
 * same types as long as that goes on, which reading it as guessed fields then shows. That saves a pass.
 */
export async function guessColumns(open: OpenSource): Promise<readonly GuessedColumn[] | undefined> {
  const opening = Object.assign(async (table: TableShape) => firstPieceOf(await open(table)), {
    options: open.options,
  });
  try {
    const found = await (await open(tableOf([]))).columns();
    if (!found.every(({ isUntyped }) => isUntyped)) return undefined;
    const { columns } = await infer(opening, () => {});
    const isClear = columns.every(
      ({ type, hasValues, note, isLong, format }) =>
        hasValues && !(note ?? format) && !isLong && type !== "array",
    );
    if (!isClear || columns.length < found.length) return undefined;
    const guessed = columns.map((column) => ({ ...column, isGuessed: column.type !== "char" }));
    const fields = numberedFields(guessed).map((field) => ({ ...field, isGuessed: field.type !== "char" }));
    return (await tryFields(opening, fields, () => {})).size === 0 ? guessed : undefined;
  } catch (error) {
    // Inferring in full meets the same fault, or shows that it is none.
    if (error instanceof PlaypenError) return undefined;
    throw error;
  }
}

function firstPieceOf(source: Source): Source {
  return {
    ...source,
    async *read(context): AsyncGenerator<Piece> {
      for await (const piece of source.read(context)) {
        yield piece;
        return;
      }
    },
  };
}
