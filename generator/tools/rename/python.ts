import { pythonName } from "../../../runtime/entries/basics.js";
import type { SourceFile } from "../../compiler/diagnostics.js";
import { pascalCase, paths } from "../../compiler/emit/names.js";
import type { NodeDef } from "../../compiler/process/model.js";
import type { Plan } from "./plan.js";

/** A comment, or a string with its prefix. */
const TEXT = /#.*|(?:\b([rbuf]{1,2}))?("""|'''|"|')(?:\\[^]|(?!\2)[^\\])*\2/gi;
/** The ways to use an attribute without writing it after a dot. */
const REFLECTION = /\b(?:[gs]etattr|hasattr|attrgetter|dir|repr|eval|__slots__|__getattribute__)\b/g;

/**
 * Renames a field or a table in a Python file. There are no types to follow, so it goes by what the file's node
 * declares: the row of `worker`, `self.<Queue>`, and the variable of a loop over a side input.
 */
export function renameInPython(
  plan: Plan,
  file: SourceFile,
  nodes: readonly NodeDef[],
  signals: ReadonlyMap<string, string>,
): void {
  const { kind, from, to } = plan.renaming;
  const [old, name] = [pythonName(from), pythonName(to)];
  const node = nodes.find((each) => paths.pythonStub(each.name) === file.path);
  const code = withoutText(file.text);
  const uses =
    old === name
      ? []
      : code.matchAll(
          new RegExp(String.raw`((?<![\p{XIDC}.])(?:self\.)?\p{XIDC}+)?\s*\.\s*${old}(?!\p{XIDC})`, "gu"),
        );
  for (const { 0: use, 1: holder = "", index } of uses) {
    const place = file.at(index + use.length - old.length);
    const isSure =
      node !== undefined && (kind === "table" ? holder === "self" : holdsRow(holder, node, code, index));
    if (isSure) plan.replace(place, old.length, name);
    else
      plan.doubt(
        place,
        `it cannot be told whether this means the ${kind} ${from}; if it does, write ${name}`,
      );
  }
  if (kind === "field" && old !== name) {
    for (const { 0: word, index } of code.matchAll(REFLECTION))
      plan.doubt(
        file.at(index),
        `${word} may use a row's ${old} by a name that cannot be followed; that is now ${name}`,
      );
  }
  const others = new Map([
    ...(kind === "table"
      ? ["Row", "Queue"].map((ending) => [pascalCase(from) + ending, pascalCase(to) + ending] as const)
      : []),
    ...signals,
  ]);
  for (const { 0: word, index } of file.text.matchAll(/\p{XIDC}+/gu))
    if (others.has(word)) plan.doubt(file.at(index), `if this means ${from}, write ${others.get(word)}`);
}

/** Whether the expression before a dot is a row or an output, going by the function that it is in. */
function holdsRow(holder: string, { sides, outputs }: NodeDef, code: string, at: number): boolean {
  if (outputs.some(({ name }) => holder === `self.${pythonName(name)}`)) return true;
  if (!/^\w+$/.test(holder)) return false;
  const starts = [...code.matchAll(/^[ \t]*(?:def|class)\b/gm)].map(({ index }) => index);
  const body = code.slice(
    starts.findLast((start) => start < at) ?? 0,
    starts.find((start) => start > at),
  );
  const sources = [...body.matchAll(new RegExp(String.raw`\bfor\s+${holder}\s+in\s+([\w.]+)`, "g"))].map(
    ([, source]) => source,
  );
  const isRebound = new RegExp(String.raw`(?<![\w.])${holder}\s*:?=(?!=)|\b(?:as|lambda)\s+${holder}\b`).test(
    body,
  );
  const isParameter = new RegExp(String.raw`^\s*def worker\([^,]*,[^,]*,\s*${holder}\b`).test(body);
  const areSides = sources.every((source) => sides.some(({ name }) => source === `self.${pythonName(name)}`));
  return !isRebound && areSides && (isParameter || sources.length > 0);
}

/** The code with spaces in place of its comments and strings. What an f-string has in braces is code. */
function withoutText(text: string): string {
  return text.replaceAll(TEXT, (piece, prefix = "") =>
    piece.replaceAll(/\{[^{}]*\}|./g, (part) =>
      part.length > 1 && /f/i.test(prefix as string) ? part : " ".repeat(part.length),
    ),
  );
}
