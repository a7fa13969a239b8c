import { existsSync } from "node:fs";
import { join } from "node:path";
import { didYouMean, list, pythonName } from "../../runtime/entries/basics.js";
import type { Diagnostics } from "../compiler/diagnostics.js";
import { paths } from "../compiler/emit/names.js";
import type { NodeDef } from "../compiler/process/model.js";
import { readCode } from "./find.js";

/** Warns of each `input.Field` and `self.Queue.Field` in a Python node that names no field. It goes by spelling. */
export function reportPythonFields(
  root: string,
  { name, input, outputs }: NodeDef,
  diagnostics: Diagnostics,
): void {
  const path = paths.pythonStub(name);
  if (!existsSync(join(root, path))) return;
  const file = readCode(root, path);
  const row = /\bdef worker\([^,]*,[^,]*,\s*(\w+)/.exec(file.text)?.[1] ?? "input";
  const holders = new Map([
    [row, input],
    ...outputs.map((table) => [`self.${pythonName(table.name)}`, [table]] as const),
  ]);
  for (const { 1: holder = "", 2: field = "", index } of file.text.matchAll(
    /(?<!\S)#.*|(?<![\p{XIDC}.])((?:self\.)?\p{XIDC}+)\.([\p{Lu}\p{Lo}]\p{XIDC}*)(?![\p{XIDC}(])/gu,
  )) {
    const tables = holders.get(holder) ?? [];
    const known = tables.flatMap(({ fields }) => fields.map((each) => pythonName(each.name)));
    if (tables.length === 0 || known.includes(field)) continue;
    diagnostics.warning(
      "unknown-field",
      file.at(index + holder.length + 1),
      `"${field}" is not a field of ${list(tables.map((table) => table.name))}${didYouMean(field, known)}`,
    );
  }
}
