import { CodeActionKind, type CodeAction, type Range } from "vscode-languageserver";
import { endOf, type Diagnostic, type Place } from "../compiler/diagnostics.js";
import { rangeOf } from "./ranges.js";
import type { Site } from "./workspace.js";

/** Ours, and DuckDB's two ways to say it. */
const SUGGESTION = /(?:did you mean|Candidate bindings:) "([^"]+)"/i;

/** A quick fix for each diagnostic on some lines that says "did you mean". */
export function fixesAt({ analysis, file }: Site, uri: string, { start, end }: Range): CodeAction[] {
  const actions = analysis.diagnostics.items.flatMap((item): CodeAction[] => {
    const fix =
      typeof item.place === "object" && item.place.file.path === file.path
        ? fixOf(item, item.place)
        : undefined;
    const range = fix && rangeOf(fix.place);
    if (!fix || !range || range.end.line < start.line || range.start.line > end.line) return [];
    const edit = { changes: { [uri]: [{ range, newText: fix.text }] } };
    return [{ title: `Change to ${fix.text}`, kind: CodeActionKind.QuickFix, isPreferred: true, edit }];
  });
  return [...new Map(actions.map((action) => [JSON.stringify(action), action])).values()];
}

/** The message quotes what is wrong, which may be only a part of its place, as in `balanse drop`. */
function fixOf({ message }: Diagnostic, place: Place): { place: Place; text: string } | undefined {
  const [{ file, offset }, suggestion] = [place, SUGGESTION.exec(message)];
  if (suggestion === null) return undefined;
  const written = file.text.slice(offset, endOf(place));
  const quoted = [...message.slice(0, suggestion.index).matchAll(/"([^"]+)"/g)].map(([, text = ""]) => text);
  const wrong = quoted.findLast((text) => written.includes(text)) ?? /^\p{XIDC}+$/u.exec(written)?.[0];
  if (wrong === undefined) return undefined;
  const start = offset + written.lastIndexOf(wrong);
  return { place: file.at(start, start + wrong.length), text: suggestion[1] ?? "" };
}
