import { PlaypenError, typeName, type Typed } from "../../../runtime/entries/basics.js";
import type { Connection, DbColumn, DbTable } from "../../../runtime/entries/data.js";
import { measureDecimals } from "../infer/decimals.js";
import { numberedFields, typeAlone, type InferredColumn } from "../infer/infer.js";
import { tryFields, type OpenSource } from "../infer/probe.js";
import type { Destination } from "./destination.js";
import { INDEX, isOwnTable } from "./meta.js";
import type { Tie } from "./ties.js";
import { fittingType, ownType, widen, widerDecimal, widerType } from "./widen.js";

/** A table that exists, and what may be done to it. */
export interface Stored {
  readonly connection: Connection;
  readonly destination: Destination;
  readonly table: DbTable;
  readonly ties: readonly Tie[];
  readonly widensToText: boolean;
}

/** How to read each column for a table that exists. It widens the stored columns that need it. */
export async function adapt(
  stored: Stored,
  open: OpenSource,
  found: readonly InferredColumn[],
  names: readonly string[],
): Promise<{ columns: InferredColumn[]; notes: string[] }> {
  const { table, ties } = stored;
  const byName = new Map(table.columns.map((column) => [column.name, column]));
  const scales = new Map(ties.map(({ name, isPercent }) => [name, isPercent]));
  const owns = names.map((name) => byName.get(name));
  const scaled = found.map((column, at) => inScale(column, owns[at], scales.get(names[at] ?? ""), open));
  const columns = await asDecimals(scaled, owns, open);
  const types = columns.map((column, at) => owns[at] && fittingType(column, owns[at]));
  const misfits = [...owns.entries()].flatMap(([at, own]) =>
    own && types[at] === undefined ? [{ at, own, column: columns[at] as InferredColumn }] : [],
  );
  // A stored type may read what inference would not propose, such as Y for true or 20250228 for a date.
  const asStored = numberedFields(
    columns.map(({ column, ...rest }, at) =>
      owns[at] && !types[at] ? { column, type: ownType(owns[at]) } : { column, ...rest },
    ),
  );
  const complaints =
    misfits.length === 0 ? new Map<number, string>() : await tryFields(open, asStored, () => {});
  const notes = [
    ...names.filter((_, at) => owns[at] === undefined),
    ...(byName.has(INDEX.name) ? [] : [INDEX.name]),
  ].map((name) => `added the column ${name}`);
  for (const [at, own] of owns.entries()) {
    const column = columns[at] as InferredColumn;
    const wider = own && isOwnTable(table, ties) ? widerDecimal(column, own) : undefined;
    if (own !== undefined && wider !== undefined) {
      await widen(wider, own, table, stored.connection, stored.destination);
      notes.push(
        `widened the column ${own.name} from ${own.type} to ${typeName(wider)}, to hold this file's digits`,
      );
    }
    if (own?.kind !== "text" || column.type === "char" || !column.hasValues) continue;
    if (await retyped(stored, own, column)) {
      types[at] = typeAlone(column);
      notes.push(`the column ${own.name} had no values, and is now ${typeName(column)}`);
    } else if (column.type !== "int") {
      notes.push(
        `the column ${own.name} is text, so this file's ${column.type} values are stored as they were written`,
      );
    }
  }
  for (const { at, own, column } of misfits) {
    const isCodes =
      (column.type === "char" || (column.type === "decimal" && column.isLong && ownType(own) === "num")) &&
      !column.doubt &&
      !column.oddValue &&
      /^(?:int|num)$/.test(ownType(own));
    const complaint = complaints.get(at) ?? (isCodes ? "it has codes or long numbers" : undefined);
    types[at] =
      complaint === undefined ? { type: ownType(own) } : await widened(stored, own, column, complaint);
    if (complaint !== undefined)
      notes.push(
        `widened the column ${own.name} from ${own.type} to ${typeName(types[at])}, since ${complaint}`,
      );
  }
  return {
    columns: columns.map((column, at) => {
      const typed = types[at] ?? column;
      const isAsFound = owns[at] === undefined || (typed.type === "num" && column.type === "num");
      return { ...column, ...typeAlone(typed), note: isAsFound ? column.note : undefined };
    }),
    notes,
  };
}

/** Numbers that go to a stored decimal are read as one, so that none passes through a double. */
async function asDecimals(
  columns: readonly InferredColumn[],
  owns: ReadonlyArray<DbColumn | undefined>,
  open: OpenSource,
): Promise<InferredColumn[]> {
  const wanted = columns.map((column, at): InferredColumn =>
    owns[at]?.kind === "decimal" && column.type === "num" ? { ...column, type: "decimal" } : column,
  );
  const sized = await measureDecimals(open, numberedFields(wanted), () => {});
  return columns.map((column, at) => ({ ...column, ...sized[at] }));
}

/** 2.5% is stored as 0.025, so a bare 2.5 in the same column is in doubt, whichever comes first. */
function inScale(
  column: InferredColumn,
  own: DbColumn | undefined,
  wasPercent: boolean | undefined,
  { options }: OpenSource,
): InferredColumn {
  const isNumber =
    column.hasValues && /^(?:int|num|decimal)$/.test(column.type) && own !== undefined && own.kind !== "text";
  if (!isNumber || wasPercent === undefined || wasPercent === column.isPercent) return column;
  if (wasPercent) return { ...column, type: "num", format: "percent" };
  if (column.format !== "percent" || options.percent === "fraction") return column;
  throw new PlaypenError(
    `the column ${own.name} holds numbers that came with no % sign, and this file's have one, so that 5% would be stored as 0.05; add percent=fraction if the stored ones are fractions too`,
  );
}

/** A column that came with no values was made text for want of any better type. */
async function retyped(
  { connection, destination, table, ties }: Stored,
  own: DbColumn,
  type: Typed,
): Promise<boolean> {
  if (!isOwnTable(table, ties) || !ties.some(({ name, isUntyped }) => name === own.name && isUntyped))
    return false;
  const [[values] = []] = await connection.execute(
    `select count(${destination.database.quote(own.name)}) from ${table.sql}`,
  );
  if (values === "0") await widen(type, own, table, connection, destination);
  return values === "0";
}

async function widened(
  { connection, destination, table, ties, widensToText }: Stored,
  own: DbColumn,
  column: InferredColumn,
  complaint: string,
): Promise<Typed> {
  const problem = `the column ${own.name} is ${own.type}: ${complaint}`;
  if (!isOwnTable(table, ties))
    throw new PlaypenError(`${problem}. Only a table that gen load has made is widened`);
  if (column.doubt !== undefined) throw new PlaypenError(problem);
  const wider = await widerType(column, own, table, connection, destination);
  if (wider.type === "char" && !widensToText) {
    const cause =
      column.oddValue === undefined
        ? problem
        : `the column ${own.name} is ${own.type}, but ${column.oddValue}`;
    throw new PlaypenError(`${cause}. To turn the whole column into text, add --widen-to-text`);
  }
  await widen(wider, own, table, connection, destination);
  return wider;
}
