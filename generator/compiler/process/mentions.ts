// The names that a statement mentions. None is looked up, so a statement with mistakes has them too.
import { sqlTokens } from "../../../runtime/entries/basics.js";
import { Diagnostics, type Word } from "../diagnostics.js";
import { PARTITION } from "./endpoint.js";
import type { IoStatement, Option, SqlStatement, Statement, Value } from "./syntax.js";
import { parseWhere, type Expression } from "./where/parse.js";

const LIST_ITEM = /(?<=(?:^|,)\s*)\p{XIDC}+(?=\s*(?:,|$))/gu;

/** The options that name fields, and how to find those names in each. */
export const FIELD_LISTS = new Map([
  ["by", LIST_ITEM],
  ["filename", LIST_ITEM],
  ["order", /(?<=(?:^|,)\s*-?)\p{XIDC}+(?=\s*(?:,|$))/gu],
  ["columns", /(?<=(?:^|,)\s*)\p{XIDC}+(?=\s*=)/gu],
  ["key", LIST_ITEM],
]);

/** The queues that a statement names outside any query. Its options speak of the fields of the first. */
export function queuesIn(statement: Exclude<Statement, { kind: "about" | "sql" }>): Word[] {
  return "queue" in statement ? [statement.queue] : [...statement.inputs.flat(), ...statement.outputs];
}

/** The fields that a statement's options and its path name. */
export function fieldsIn(statement: Exclude<Statement, { kind: "about" }>): Word[] {
  return [
    ...statement.options.flatMap(fieldsInOption),
    ...(statement.kind === "out" ? partitionsIn(statement) : []),
  ];
}

/** The words of a query that could be names, with whether each stands where a table does. Only DuckDB could tell for certain. */
export function wordsIn({
  query,
}: SqlStatement): Array<Word & { isTable: boolean; qualifier: string | undefined }> {
  const tokens = [...sqlTokens(query.text)].filter(({ kind }) => !/^(?:space|comment|slashes)$/.test(kind));
  const bare = (at: number): string => tokens[at]?.text.replace(/^"(.*)"$/s, "$1") ?? "";
  /** For each open bracket, whether a comma there is between tables. */
  const isListing = [false];
  return tokens.flatMap(({ kind, text, offset }, at) => {
    const [before, after] = [tokens[at - 1]?.text.toLowerCase() ?? "", tokens[at + 1]?.text];
    if (text === "(") isListing.push(false);
    else if (text === ")") isListing.pop();
    else if (/^(?:from|select|where|group|order|having|qualify|window|limit)$/i.test(text))
      isListing.splice(-1, 1, /from/i.test(text));
    if ((kind !== "word" && kind !== "quoted") || after === "(") return [];
    // In `extract(year from day)` and `is distinct from x`, a column follows.
    const isInner =
      /^distinct$/i.test(bare(at - 2)) ||
      (bare(at - 3) === "(" && /^(?:extract|trim|substring)$/i.test(bare(at - 4)));
    const opensTables = /^(?:join|into)$/.test(before) || (before === "from" && !isInner);
    const start = query.place.offset + offset;
    return {
      text: bare(at),
      place: query.place.file.at(start, start + text.length),
      isTable: opensTables || (before === "," && isListing.at(-1) === true) || after === ".",
      qualifier: before === "." ? bare(at - 2) : undefined,
    };
  });
}

/** The queue that a query fills, if it names one. */
export function intoOf(statement: SqlStatement): Word[] {
  const words = wordsIn(statement);
  return words.filter((_, at) => /^into$/i.test(words[at - 1]?.text ?? ""));
}

function partitionsIn({ path }: IoStatement): Word[] {
  return [...path.text.matchAll(PARTITION)].map(({ 1: text = "", index }) => ({
    text,
    place: path.placeOf(index + 1),
  }));
}

function fieldsInOption({ name, value }: Option): Word[] {
  const option = name.text.toLowerCase();
  if (value === undefined) return [];
  if (option !== "where") return listed(value, FIELD_LISTS.get(option));
  const expression = new Diagnostics().attempt(() => parseWhere(value));
  return expression ? namesIn(expression) : [];
}

function namesIn(expression: Expression): Word[] {
  if (expression.kind === "call") return expression.operands.flatMap(namesIn);
  return expression.kind === "name" && expression.text !== "nil" ? [expression] : [];
}

function listed(value: Value, pattern: RegExp | undefined): Word[] {
  return pattern === undefined
    ? []
    : [...value.text.matchAll(pattern)].map(({ 0: text, index }) => ({ text, place: value.placeOf(index) }));
}
