import { CompletionItemKind, type CompletionItem } from "vscode-languageserver";
import { memoized } from "../../../runtime/entries/basics.js";
import type { FieldDef, Schema } from "../../compiler/schema/model.js";
import { declaration } from "../hover.js";

/** Stands for the word that is being typed, so that the compiler can say what kind of place that is in. */
export const MARKER = "playpen_cursor";

/** Every table. */
export function tableItems({ tables }: Schema): CompletionItem[] {
  return tables
    .values()
    .map(({ name, descr }) => ({ label: name, kind: CompletionItemKind.Struct, detail: descr }));
}

/** Some fields, each with its type. */
export function fieldItems(fields: readonly FieldDef[]): CompletionItem[] {
  return fields.map(fieldItem);
}

const fieldItem = memoized((field: FieldDef): CompletionItem => ({
  label: field.name,
  kind: CompletionItemKind.Field,
  detail: declaration(field),
  ...(field.descr && { documentation: field.descr }),
}));

/** Words of one kind. */
export function wordItems(
  words: readonly string[],
  kind: CompletionItemKind = CompletionItemKind.Keyword,
): CompletionItem[] {
  return words.map((label) => ({ label, kind }));
}
