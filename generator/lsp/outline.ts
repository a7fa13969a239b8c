import { SymbolKind, type DocumentSymbol } from "vscode-languageserver";
import { typeName } from "../../runtime/entries/basics.js";
import { Diagnostics, endOf, type Place, type Word } from "../compiler/diagnostics.js";
import { intoOf, queuesIn, wordsIn } from "../compiler/process/mentions.js";
import { parseProcess } from "../compiler/process/parse.js";
import type { Statement } from "../compiler/process/syntax.js";
import { readBlocks } from "../compiler/schema/blocks.js";
import { rangeOf } from "./ranges.js";
import { languageOf, mentionsIn } from "./symbols.js";
import type { Site } from "./workspace.js";

/** The steps of a process, the tables of `tables.csv` with their rows, or the fields of the dictionary. */
export function outlineOf({ file, analysis: { schema } }: Site): DocumentSymbol[] {
  const quiet = new Diagnostics();
  if (languageOf(file) === "process") return parseProcess(file, quiet).flatMap(statementSymbol);
  const field = (word: Word): DocumentSymbol => {
    const found = schema.fields.get(word.text);
    return symbol(word, SymbolKind.Field, found ? typeName(found) : "");
  };
  if (languageOf(file) === "dictionary") return mentionsIn(file, schema).map(field);
  return (readBlocks(file, schema.fields, quiet) ?? []).map(({ name, descr, entries }) => ({
    ...symbol(name, SymbolKind.Struct, descr, name.place, entries.at(-1)?.place),
    children: entries.map(field),
  }));
}

function statementSymbol(statement: Statement): DocumentSymbol[] {
  if (statement.kind === "about") return [];
  const { place } = statement.keyword;
  const last = lastPlace(statement);
  if (statement.kind === "sql") {
    const [into] = intoOf(statement);
    return [
      symbol(
        statement.check ?? into ?? statement.keyword,
        SymbolKind.Function,
        statement.check ? "check" : "sql",
        place,
        last,
      ),
    ];
  }
  if ("queue" in statement) {
    const { kind, path, queue } = statement;
    return [
      symbol(
        { ...path, text: path.text.trim() || '""' },
        SymbolKind.File,
        kind === "in" ? `in -> ${queue.text}` : `out <- ${queue.text}`,
        place,
        last,
      ),
    ];
  }
  const ports = [statement.inputs.flat(), statement.outputs].map(
    (words) => `(${words.map(({ text }) => text).join(", ")})`,
  );
  const isNode = statement.kind === "node";
  const own = symbol(
    statement.name,
    isNode ? SymbolKind.Class : SymbolKind.Module,
    statement.kind + ports.join(""),
    place,
    last,
  );
  return [isNode ? own : { ...own, children: statement.body?.flatMap(statementSymbol) ?? [] }];
}

function lastPlace(statement: Statement): Place {
  if (statement.kind === "about") return statement.value.place;
  const options = statement.options.map(({ name, value }) => (value ?? name).place);
  const words =
    statement.kind === "sql"
      ? [statement.keyword, statement.check ?? [], wordsIn(statement)].flat()
      : ["name" in statement ? statement.name : statement.path, ...queuesIn(statement)];
  const body = statement.kind === "subprocess" ? (statement.body ?? []).map(lastPlace) : [];
  return [...words.map(({ place }) => place), ...options, ...body].reduce((a, b) =>
    b.offset > a.offset ? b : a,
  );
}

function symbol(
  { text, place }: Word,
  kind: SymbolKind,
  detail: string,
  first = place,
  last = place,
): DocumentSymbol {
  return {
    name: text,
    kind,
    detail,
    selectionRange: rangeOf(place),
    range: rangeOf({ ...first, end: endOf(last) }),
  };
}
