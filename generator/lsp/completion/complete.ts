import type { CompletionList, Position } from "vscode-languageserver";
import { SourceFile } from "../../compiler/diagnostics.js";
import { nameKey } from "../../compiler/name-map.js";
import { offsetAt, rangeOf } from "../ranges.js";
import { languageOf } from "../symbols.js";
import type { Site } from "../workspace.js";
import { processItems } from "./process.js";
import { sheetItems } from "./sheet.js";

const MOST_ITEMS = 300;

/** What could be typed at a position of a file's newest text. */
export function complete(site: Site, text: string, position: Position): CompletionList {
  const file = new SourceFile(site.file.path, text);
  const offset = offsetAt(file, position);
  const [before, after] = [file.text.slice(0, offset), file.text.slice(offset)];
  const typed = /\p{XIDC}*$/u.exec(before.slice(-200))?.[0] ?? "";
  const around = [before.slice(0, offset - typed.length), after.replace(/^\p{XIDC}+/u, "")] as const;
  const all = languageOf(file) === "process" ? processItems(site, ...around) : sheetItems(site, ...around);
  const items = [...new Map(all.map((item) => [item.label, item])).values()];
  // The editor narrows a short list itself, and asks again for a long one.
  const isIncomplete = items.length > MOST_ITEMS;
  const near = isIncomplete
    ? items
        .filter(({ label }) => nameKey(label).includes(nameKey(typed)))
        .toSorted((a, b) => a.label.length - b.label.length)
    : items;
  const range = rangeOf(file.at(offset - typed.length, offset));
  return {
    isIncomplete,
    items: near.slice(0, MOST_ITEMS).map((item) => ({ ...item, textEdit: { range, newText: item.label } })),
  };
}
