import { PlaypenError, type TableShape } from "../../../runtime/entries/basics.js";
import type { Piece, Source, SourceColumn } from "../../../runtime/entries/data.js";
import { infer, numberedFields, type InferredColumn } from "../infer/infer.js";
import { tryFields, type OpenSource } from "../infer/probe.js";

/** A column whose type comes from the opening rows alone. */
export type GuessedColumn = InferredColumn & { readonly isGuessed: boolean };

/**
 * The types of a file's first block, if all its values bear them out. Inferring from the whole file gives the same
 * types as long as that goes on, which reading it as guessed fields then shows. That saves a pass.
 */
export async function guessColumns(
  open: OpenSource,
  found: readonly SourceColumn[],
): Promise<readonly GuessedColumn[] | undefined> {
  const opening = Object.assign(async (table: TableShape) => firstPieceOf(await open(table)), {
    options: open.options,
  });
  try {
    if (found.some(({ type }) => type !== undefined)) return undefined;
    const { columns } = await infer(opening, () => {}, found);
    if (!columns.every(isClear) || columns.length < found.length) return undefined;
    const guessed = columns.map((column) => ({ ...column, isGuessed: column.textKind !== "text" }));
    // With no guessed field, a reader would pass over a column that comes later.
    if (!guessed.some(({ isGuessed }) => isGuessed)) return undefined;
    const fields = numberedFields(guessed).map((field, at) => ({
      ...field,
      isGuessed: guessed[at]?.isGuessed,
    }));
    return (await tryFields(opening, fields, () => {})).size === 0 ? guessed : undefined;
  } catch (error) {
    // Inferring in full meets the same fault, or shows that it is none.
    if (error instanceof PlaypenError) return undefined;
    throw error;
  }
}

function isClear({ type, textKind, note, format, isLong }: InferredColumn): boolean {
  if (type === "char") return textKind !== undefined && note === undefined;
  return type !== "array" && format !== "percent" && !isLong;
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
