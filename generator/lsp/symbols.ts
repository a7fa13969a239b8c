// What each name in a source file stands for.
import { Diagnostics, endOf, type Place, type SourceFile, type Word } from "../compiler/diagnostics.js";
import { nameKey } from "../compiler/name-map.js";
import { fieldsIn, queuesIn, wordsIn } from "../compiler/process/mentions.js";
import { parseProcess } from "../compiler/process/parse.js";
import { readBlocks } from "../compiler/schema/blocks.js";
import { DICTIONARY_SHEET } from "../compiler/schema/dictionary.js";
import type { Schema } from "../compiler/schema/model.js";
import { withBodies, type Option, type Statement } from "../compiler/process/syntax.js";
import { readSheet } from "../compiler/schema/sheet.js";

/** A name where it is written. A `file` is an input's path. */
export interface Mention extends Word {
  readonly kind: "field" | "table" | "node" | "subprocess" | "signal" | "fact" | "file";
  readonly isDefinition?: boolean;
}

const known = new WeakMap<SourceFile, { schema: Schema; mentions: Mention[] }>();

/** All the names in a file, as far as it can be read. */
export function mentionsIn(file: SourceFile, schema: Schema): Mention[] {
  if (known.get(file)?.schema !== schema)
    known.set(file, { schema, mentions: find(file, schema).map(narrowed) });
  return known.get(file)?.mentions ?? [];
}

/** The name at an offset, or that ends there. */
export function mentionAt(file: SourceFile, schema: Schema, offset: number): Mention | undefined {
  return mentionsIn(file, schema).findLast(({ place }) => place.offset <= offset && offset <= endOf(place));
}

/** Whether two mentions are of one thing. */
export function isSameName(a: Mention, b: Mention): boolean {
  return a.kind === b.kind && nameKey(a.text) === nameKey(b.text);
}

/** Which of the three kinds of source a file is. */
export function languageOf({ path }: SourceFile): "process" | "dictionary" | "tables" {
  return /\.strm$/i.test(path) ? "process" : path.endsWith("dictionary.csv") ? "dictionary" : "tables";
}

/** The signals or the facts that an option lists. */
export function signalsIn({ name, value }: Option): Mention[] {
  const [, verb, noun] = /^([gs]et)_?(sig|dyn|fact)$/.exec(name.text.toLowerCase()) ?? [];
  if (value === undefined || noun === undefined) return [];
  return [...value.text.matchAll(/[\w-]+/g)].map(({ 0: text, index }) => ({
    kind: noun === "sig" ? "signal" : "fact",
    text,
    place: { ...value.placeOf(index), end: value.placeOf(index + text.length).offset },
    isDefinition: verb === "set",
  }));
}

function find(file: SourceFile, schema: Schema): Mention[] {
  const quiet = new Diagnostics();
  if (languageOf(file) === "process")
    return withBodies(parseProcess(file, quiet)).flatMap((each) => inStatement(each, schema));
  if (languageOf(file) === "dictionary")
    return (readSheet(file, DICTIONARY_SHEET, quiet) ?? []).flatMap((row) =>
      as("field", true)(row.cell("name")),
    );
  return (readBlocks(file, schema.fields, quiet) ?? []).flatMap(({ name, parents, entries }) => [
    ...as("table", true)(name),
    ...parents.flatMap(as("table")),
    ...entries.flatMap(as("field")),
  ]);
}

function inStatement(statement: Statement, { fields, tables }: Schema): Mention[] {
  if (statement.kind === "about") return [];
  const own = statement.options.flatMap((option) =>
    statement.kind === "out" && option.value && /^name$/i.test(option.name.text)
      ? as("signal", true)(option.value)
      : signalsIn(option),
  );
  const shared = [
    ...fieldsIn(statement)
      .filter(({ text }) => fields.has(text))
      .flatMap(as("field")),
    ...own,
  ];
  if (statement.kind !== "sql") {
    const subject =
      "name" in statement
        ? as(statement.kind, statement.kind === "node")(statement.name)
        : statement.kind === "in"
          ? as("file")(statement.path)
          : [];
    return [...subject, ...queuesIn(statement).flatMap(as("table")), ...shared];
  }
  const words = wordsIn(statement);
  const named = words.filter(({ isTable, text }) => isTable && tables.has(text));
  const theirs = new Set(
    named.flatMap(({ text }) => tables.get(text)?.fields.map(({ name }) => nameKey(name)) ?? []),
  );
  const columns = words.filter(({ isTable, text }) => !isTable && theirs.has(nameKey(text)));
  return [...named.flatMap(as("table")), ...columns.flatMap(as("field")), ...shared];
}

function as(kind: Mention["kind"], isDefinition = false): (word: Word) => Mention[] {
  return ({ text, place }) => (text === "" ? [] : [{ kind, text, place, isDefinition }]);
}

/** The name alone, without quotes or the markers of its cell. */
function narrowed(mention: Mention): Mention {
  const { text, place } = mention;
  const at = place.file.text.slice(place.offset, endOf(place) + 1).indexOf(text);
  const narrow: Place = at < 0 ? place : place.file.at(place.offset + at, place.offset + at + text.length);
  return { ...mention, place: narrow };
}
