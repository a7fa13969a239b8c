import { PlaypenError, quote, typeName, type Field } from "../../../runtime/entries/basics.js";
import { looseName } from "../../../runtime/entries/connectors.js";
import { lineOf } from "../../compiler/diagnostics.js";
import { fieldNameProblem, nameProblem, wordsOf } from "../../compiler/emit/names.js";
import type { FieldDef } from "../../compiler/schema/model.js";
import { typeAlone, type InferredColumn } from "./infer.js";
import { tryFields, type OnProgress, type OpenSource } from "./probe.js";

/** A field for a column: one that the dictionary has, or a new one. */
export type Proposal = FieldDef | (Field & { readonly descr: string; readonly isNew: true });

/** The types that can stand in for an inferred one, if reading proves it. */
const WIDER: Readonly<Partial<Record<Field["type"], readonly string[]>>> = {
  int: ["num", "decimal", "char"],
  num: ["decimal"],
  decimal: ["num", "int", "char"],
  date: ["datetime"],
};

/** Gives each column a field, and reuses one of the dictionary's where its name or `column` matches. */
export function proposeFields(
  columns: readonly InferredColumn[],
  dictionary: readonly FieldDef[],
): Proposal[] {
  const owners = new Map(
    dictionary.flatMap((field) =>
      [field.name, field.column ?? field.name].map((name) => [looseName(name), field] as const),
    ),
  );
  const taken = new Set(owners.keys());
  const references = withoutTwins(columns.map(({ column }) => column));
  const headers = new Set(references.map(looseName));
  const used = new Set<FieldDef>();
  return columns.map(({ header, format, label, ...typed }, at): Proposal => {
    const column = references[at] ?? "";
    const owner = owners.get(looseName(column));
    if (owner !== undefined && !used.has(owner)) {
      used.add(owner);
      return owner;
    }
    const ascii = wordsOf(header)
      .normalize("NFKD")
      .replaceAll(/\W/g, "")
      .replaceAll(/^_+|_+$/g, "");
    const stem =
      fieldNameProblem(header) === undefined && header === header.normalize() && !header.startsWith("_")
        ? header
        : /^[a-z]/.test(ascii)
          ? ascii
          : `column_${ascii || at + 1}`;
    let name = stem;
    // A name also finds a column, so it must not be another column's header.
    const isFree = (key: string): boolean =>
      !taken.has(key) && (key === looseName(column) || !headers.has(key));
    for (let number = 2; !isFree(looseName(name)); number++) name = `${stem}_${number}`;
    taken.add(looseName(name));
    return {
      name,
      ...typeAlone(typed),
      descr: label,
      isNew: true,
      ...(name !== column && { column }),
      ...(format !== undefined && { format }),
    };
  });
}

/** Two fields of a table cannot have headers that differ only in case, so those are numbered. */
function withoutTwins(references: readonly string[]): string[] {
  const keys = references.map((reference) => reference.toLowerCase());
  const [totals, seen] = [new Map<string, number>(), new Map<string, number>()];
  for (const key of keys) totals.set(key, (totals.get(key) ?? 0) + 1);
  return keys.map((key, at) => {
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return `${references[at]}${totals.get(key) === 1 ? "" : `#${seen.get(key)}`}`;
  });
}

/** Throws if a field of the dictionary cannot read the column that it was matched to. */
export async function checkReuse(
  open: OpenSource,
  columns: readonly InferredColumn[],
  fields: readonly Proposal[],
  onProgress: OnProgress,
): Promise<void> {
  if (fields.every((field) => "isNew" in field)) return;
  const complaints = await tryFields(open, fields, onProgress);
  const conflicts = fields.flatMap((field, at) => {
    const { type, hasValues, column } = columns[at] as InferredColumn;
    const fits = !hasValues || field.type === type || WIDER[type]?.includes(field.type);
    const why = fits ? complaints.get(at) : `its values are ${type}`;
    if (why === undefined) return [];
    return "isNew" in field
      ? [`the column ${quote(column)}: ${why}`]
      : [
          `${lineOf(field.place)}: type conflict: ${field.name} is ${typeName(field)}, but for the column ${quote(column)}: ${why}`,
        ];
  });
  if (conflicts.length > 0)
    throw new PlaypenError(
      `${conflicts.join("\nerror: ")}\nChange the field's type, or the column's header. Nothing was written.`,
    );
}

/** A table's name from a source's. */
export function tableNameOf(stem: string): string {
  const name = wordsOf(stem).normalize("NFKD").replaceAll(/\W/g, "");
  return nameProblem("table", name) === undefined ? name : `table_${name}`.replace(/_$/, "");
}
