import { CompletionItemKind, type CompletionItem } from "vscode-languageserver";
import { sqlTokens } from "../../../runtime/entries/basics.js";
import { Diagnostics, SourceFile, type Word } from "../../compiler/diagnostics.js";
import { nameKey } from "../../compiler/name-map.js";
import { FIELD_LISTS, intoOf, queuesIn, wordsIn } from "../../compiler/process/mentions.js";
import { OptionSet } from "../../compiler/process/options.js";
import { parseProcess } from "../../compiler/process/parse.js";
import { readQueryOptions } from "../../compiler/process/sql/options.js";
import { ioStep, nodeStep } from "../../compiler/process/steps.js";
import type { Option, SqlStatement, Statement } from "../../compiler/process/syntax.js";
import { FUNCTIONS } from "../../compiler/process/where/operations.js";
import type { FieldDef, Schema } from "../../compiler/schema/model.js";
import { Scope } from "../../compiler/process/scope.js";
import { sentAround } from "../navigation.js";
import { signalsIn } from "../symbols.js";
import type { Site } from "../workspace.js";
import { fieldItems, MARKER, tableItems, wordItems } from "./items.js";

type Step = Exclude<Statement, { kind: "about" }>;

const STATEMENTS = ["in", "out", "node", "sql", "check", "subprocess", "name", "label", "descr"];
/** What a half-typed statement may lack, just after the word at hand and at its end. */
const CLOSERS = ["", '"', `'"`, "'", ")", ")()", "}"];
const ENDINGS = ["", ";", " -> x", "()", '"', ")"];

/** What could stand between two parts of a process's text. */
export function processItems(site: Site, before: string, after: string): CompletionItem[] {
  const starts: number[] = [];
  parseProcess(new SourceFile("", before + MARKER + after), new Diagnostics(), starts);
  const start = starts.findLast((each) => each <= before.length) ?? before.length;
  const end = starts.find((each) => each > before.length) ?? Infinity;
  const statement = mended(before.slice(start), after.slice(0, end - before.length - MARKER.length));
  if (/["';)]$/.test(before) && statement?.options.some(({ name }) => isMarked(name))) return [];
  const own = statement ? itemsIn(statement, site) : [];
  // The first word of a line is a new statement, or else an option of the one above.
  const mayStart =
    /(?:^|\n)[ \t]*$/.test(before.slice(-200)) &&
    (start === before.length ||
      statement === undefined ||
      statement.options.some(({ name }) => isMarked(name)));
  return mayStart && !isInComment(before.slice(start)) ? [...wordItems(STATEMENTS), ...own] : own;
}

function isMarked(word: Word | undefined): boolean {
  return word?.text.includes(MARKER) ?? false;
}

function isInComment(text: string): boolean {
  return /(?<!\S)\/\*(?![^]*\*\/)/.test(text);
}

/** The first way to complete a statement that the parser takes, with what follows the marker if that can be kept. */
function mended(before: string, after: string): Step | undefined {
  for (const rest of new Set([after.trimEnd(), /^.*/.exec(after)?.[0] ?? "", ""])) {
    for (const text of CLOSERS.flatMap((closer) =>
      ENDINGS.map((ending) => before + MARKER + closer + rest + ending),
    )) {
      const [statement] = parseProcess(new SourceFile("", text), new Diagnostics());
      if (statement !== undefined) return statement.kind === "about" ? undefined : statement;
    }
  }
  return undefined;
}

function itemsIn(statement: Step, site: Site): CompletionItem[] {
  const { schema } = site.analysis;
  if (statement.kind === "sql" && isMarked(statement.query)) return queryItems(statement, schema);
  const queues = statement.kind === "sql" ? intoOf(statement) : queuesIn(statement);
  if (queues.some(isMarked)) return tableItems(schema);
  const fields = schema.tables.get(queues[0]?.text ?? "")?.fields ?? [];
  if (
    statement.kind === "out" &&
    statement.path.text.includes(`{${MARKER}`) &&
    !statement.path.text.includes(`\${${MARKER}`)
  )
    return fieldItems(fields);
  const option = statement.options.find(({ name, value }) => isMarked(name) || isMarked(value));
  if (option === undefined) return [];
  const name = option.name.text.toLowerCase();
  if (name === "where") return whereItems(option.value?.text ?? "", fields);
  if (FIELD_LISTS.has(name)) return fieldItems(fields);
  const [signal] = signalsIn(option);
  if (signal !== undefined)
    return signal.isDefinition
      ? []
      : wordItems(
          sentAround(site, signal.kind).map(({ text }) => text),
          CompletionItemKind.Event,
        );
  return wordItems(
    choicesFor(statement, option, schema),
    isMarked(option.name) ? CompletionItemKind.Property : CompletionItemKind.EnumMember,
  );
}

/** The marker is no option and no value of one, so the compiler says what would be. */
function choicesFor(statement: Step, option: Option, schema: Schema): readonly string[] {
  const diagnostics = new Diagnostics();
  if (statement.kind === "sql")
    readQueryOptions(
      new OptionSet(statement.options, diagnostics),
      statement.check !== undefined,
      [],
      diagnostics,
    );
  else if (statement.kind === "node") nodeStep(statement, new Scope(schema, diagnostics), diagnostics);
  else if (statement.kind !== "subprocess") ioStep(statement, new Scope(schema, diagnostics), diagnostics);
  const wanted = isMarked(option.name) ? option.name : option.value;
  const given = statement.options.map(({ name }) => name.text.toLowerCase());
  const choices =
    diagnostics.items.find(({ place, choices: some }) => some && place === wanted?.place)?.choices ?? [];
  return choices.filter((choice) => !isMarked(option.name) || !given.includes(choice.replace(/=$/, "")));
}

function whereItems(test: string, fields: readonly FieldDef[]): CompletionItem[] {
  const before = test.slice(0, test.indexOf(MARKER));
  return (
    valueItems(before, fields) ?? [
      ...fieldItems(fields),
      ...wordItems(FUNCTIONS, CompletionItemKind.Function),
      ...wordItems(["nil", "true", "false"]),
    ]
  );
}

/** Within quotes, the `values` of the field that is being compared. Nothing outside them. */
function valueItems(before: string, fields: readonly FieldDef[]): CompletionItem[] | undefined {
  const open = [...sqlTokens(before)].find(({ kind }) => kind === "unclosed");
  if (open === undefined) return /\$\{[^}]*$/.test(before) ? [] : undefined;
  const name =
    /(\p{XIDC}+)"?\s*(?:[=!<>]+|(?:not\s+)?in\s*\([^)]*)\s*$/iu.exec(before.slice(0, open.offset))?.[1] ?? "";
  return wordItems(
    fields.find((field) => nameKey(field.name) === nameKey(name))?.values ?? [],
    CompletionItemKind.EnumMember,
  );
}

function queryItems(statement: SqlStatement, schema: Schema): CompletionItem[] {
  const words = wordsIn(statement);
  const word = words.find(isMarked);
  if (word?.isTable) return tableItems(schema);
  const tables = words.flatMap(({ text, isTable }, at) => {
    const alias = words[/^as$/i.test(words[at + 1]?.text ?? "") ? at + 2 : at + 1]?.text ?? "";
    const table = isTable ? schema.tables.get(text) : undefined;
    return table
      ? [{ table, names: [text, alias].map(nameKey), isTarget: /^into$/i.test(words[at - 1]?.text ?? "") }]
      : [];
  });
  // After `as` comes a column of the result, and anywhere else most likely one of an input.
  const isResult = /^as$/i.test(words[words.indexOf(word as never) - 1]?.text ?? "");
  const chosen = tables.filter(({ names, isTarget }) =>
    word?.qualifier === undefined ? isTarget === isResult : names.includes(nameKey(word.qualifier)),
  );
  const fields = chosen.flatMap(({ table }) => table.fields);
  const { text } = statement.query;
  return word ? fieldItems(fields) : (valueItems(text.slice(0, text.indexOf(MARKER)), fields) ?? []);
}
