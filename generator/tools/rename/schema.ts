import { looseName } from "../../../runtime/entries/connectors.js";
import { Diagnostics, SourceFile } from "../../compiler/diagnostics.js";
import { NameMap } from "../../compiler/name-map.js";
import { readBlocks } from "../../compiler/schema/blocks.js";
import { DICTIONARY_SHEET } from "../../compiler/schema/dictionary.js";
import type { FieldDef } from "../../compiler/schema/model.js";
import { readSheet, sheetLayout, type SheetLayout } from "../../compiler/schema/sheet.js";
import type { Plan } from "./plan.js";

/** Renames a field or a table in the two schema files, which must have no errors. */
export function renameInSchema(
  plan: Plan,
  fields: readonly FieldDef[],
  tables: SourceFile | undefined,
): void {
  const isField = plan.renaming.kind === "field";
  const byName = new NameMap(fields.map((field) => [field.name, field]));
  const blocks = tables && readBlocks(tables, byName, new Diagnostics());
  const words = (blocks ?? []).flatMap(({ name, parents, entries }) =>
    isField ? entries : [name, ...parents],
  );
  for (const word of words) if (plan.isOld(word.text)) plan.respell(word);
  const field = isField ? byName.get(plan.renaming.from) : undefined;
  if (field === undefined) return;
  plan.respell({ text: field.name, place: field.place });
  keepHeader(plan, field);
}

/** Data files and tables go on using the old name, so it becomes the field's `column`. */
function keepHeader(plan: Plan, { name, column, place }: FieldDef): void {
  const { file } = place;
  const { delimiter, headerEnd, columns, width } = sheetLayout(file, DICTIONARY_SHEET) as SheetLayout;
  const row = readSheet(file, DICTIONARY_SHEET, new Diagnostics())?.find(
    (each) => each.cell("name").text === name,
  );
  if (row === undefined) return;
  const cell = row.cell("column");
  if (column === plan.renaming.to) return plan.respell(cell, "");
  if (column !== undefined) {
    if ([column, plan.renaming.to].some((header) => looseName(header) === looseName(name))) return;
    return plan.diagnostics.warning(
      "rename",
      cell.place,
      `files with this header are read as before; an input whose file says ${name} instead now needs columns="${plan.renaming.to}=${name}"`,
    );
  }
  // A cell under no header must not end up under the new one.
  const at = columns.includes("column") ? columns.indexOf("column") : width;
  if (at === width)
    plan.replace(file.at(headerEnd), 0, `${delimiter.repeat(width - columns.length + 1)}column`);
  if (at >= row.width) plan.replace(file.at(row.end), 0, delimiter.repeat(at - row.width + 1) + name);
  else
    plan.replace(
      file.at(cell.place.offset + (/^ *"/.exec(file.text.slice(cell.place.offset))?.[0].length ?? 0)),
      0,
      name,
    );
}
