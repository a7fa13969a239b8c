import { test } from "uvu";
import * as assert from "uvu/assert";
import { generate } from "../../generator/compiler/generate.js";

const DICTIONARY = 'name,type,descr,required\nid,char,"The id, as text",true\nvalue,num\n';
const TABLES = "name,type,descr,inherit\nbase,,A table\nid\n\nchild,nofanout,,,base\nvalue\n";

async function run(dictionary: string | Uint8Array, tables = TABLES) {
  const sources = new Map([
    ["src/dictionary.csv", Buffer.from(dictionary)],
    ["src/tables.csv", Buffer.from(tables)],
  ]);
  const { files, diagnostics } = await generate(sources);
  return { files: Object.fromEntries(files), messages: diagnostics.items.map(({ message }) => message) };
}

const outsideQuotes = (text: string, mark: string) =>
  text.replaceAll(/"[^"]*"|,/g, (match) => (match === "," ? mark : match));
const pad = (text: string) =>
  text.replaceAll(/^.*$/gm, (line) => line + ",".repeat(6 - line.replaceAll(/"[^"]*"|[^,]/g, "").length));

const savedAs: Record<string, (text: string) => string> = {
  "a BOM and CRLF": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "CR line ends": (text) => text.replaceAll("\n", "\r"),
  "padding commas": pad,
  "padding semicolons": (text) => outsideQuotes(pad(text), ";"),
  tabs: (text) => outsideQuotes(text, "\t"),
  "a sep= line": (text) => `sep=;\n${outsideQuotes(text, ";")}`,
  "a title": (text) => `Risk schema, "2025"\n\n${text}`,
  "spaces around cells": (text) => outsideQuotes(text, " , "),
  "an upper-case header": (text) => text.replace(/.*/, (line) => line.toUpperCase()),
  "no last line end": (text) => text.trimEnd(),
};

for (const [form, change] of Object.entries(savedAs)) {
  test(`schema files read the same with ${form}`, async () => {
    const clean = await run(DICTIONARY);
    assert.match(clean.files["src/queues/child.ts"], "readonly id: string;");
    assert.equal(await run(change(DICTIONARY), change(TABLES)), clean);
  });
}

test("columns are found in any order, and unknown ones are ignored", async () => {
  const shuffled = 'owner,Required,Type,NAME,Description\nrisk,yes,CHAR,id,"The id, as text"\n,,Num,value\n';
  assert.equal(await run(shuffled), await run(DICTIONARY));
});

test("a file that cannot be read says why", async () => {
  assert.match(
    (await run(Buffer.from("name,type,descr\nid,char,caf\xe9", "latin1"))).messages[0],
    "not UTF-8",
  );
  assert.match((await run("id,char\n")).messages[0], "no header found");
  assert.match((await run('name,type\nid,"char\n')).messages[0], "never closes");
});

test.run();
