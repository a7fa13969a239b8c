import { deepStrictEqual } from "node:assert";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { DICTIONARY_SHEET } from "../../generator/compiler/schema/dictionary.js";
import { withRows } from "../../generator/tools/infer/add-table.js";
import { infer } from "../../generator/tools/infer/infer.js";
import { proposeFields } from "../../generator/tools/infer/propose.js";
import { typeName } from "../../runtime/core/types.js";
import { ALL_TYPES, VALUES } from "../support/arbitraries.js";
import { duck } from "../support/duckdb.js";
import { generated } from "../support/generate.js";
import { assertHas, messageOf, Playpen, schema } from "../support/playpen.js";
import { readBytes, sourceOf } from "../support/read.js";
import { writeSas } from "../support/sas.js";
import { row, workbook } from "../support/workbook.js";

function opener(text: string, name = "x.csv") {
  const open = async (table) => sourceOf(table, text, {}, undefined, name);
  return Object.assign(open, { options: { truncate: false } });
}

const inferred = (text: string, name?: string) => infer(opener(text, name), () => {});

const TYPES: Array<[string, ...string[]]> = [
  ["int", "1", "-9223372036854775808", "NA", ""],
  ["int", "20250301"],
  ["num", "1", "2.50", "1e-3", "NaN"],
  ["num", "1,5", "1.234,5", "(2)"],
  ["num", "0.30000000000000004", "1666944979097262.2"],
  ["num percent", "12.5%", "3%"],
  ["bool", "TRUE", "false"],
  ["date", "2025-03-01", "1 Mar 2025"],
  [
    "date dd/mm/yyyy",
    ...Array.from({ length: 1001 }, () => "01/03/2025"),
    ...Array.from({ length: 60 }, () => "13/03/2025"),
  ],
  ["datetime", "2025-03-01", "2025-03-01 10:00:00"],
  ["array", "[1,2]", "[]"],
  ...[
    ["00731"],
    ["1", "+4420"],
    ["12E3"],
    ["1", "x"],
    ["N", "Y"],
    ["NA"],
    [""],
    ["1,234"],
    ["01/03/2025"],
    ["5%", "5"],
  ].map((values): [string, ...string[]] => ["char", ...values]),
  ["char", "9223372036854775808", "9223372036854775809"],
  ["decimal", "9007199254740993", "0.5"],
  ["decimal", "0.123456789012345678901"],
  ["char", `1.${"1".repeat(38)}`],
  ["char", "2025-03-01 10:00:00.123456789"],
];

for (const [type, ...values] of TYPES) {
  test(`${values.slice(0, 4).join(" ")} is ${type}`, async () => {
    const { columns } = await inferred(`k;v\n${values.map((value) => `a;${value}\n`).join("")}`);
    assert.is([columns[1].type, columns[1].format].filter(Boolean).join(" "), type);
  });
}

const HEADERS: Array<[string, string[]]> = [
  ["Report\nas of,today\n\nid,a,b\n1,2,3\n4,5,6\n", ["id", "a", "b"]],
  ["Report;;;\nSource:;ECB;;\n;;;\nid;a;b;\n1;2,5;3;\n", ["id", "a", "b"]],
  [",value\nx,y\nz,w\n", ["#1", "value"]],
  ["id,\n1,2\n3,4\n", ["id", "#2"]],
  ["a,A,a b,a_b\n1,2,3,4\n", ["a", "A", "a b", "a_b"]],
  ["a,A,a\n1,2,3\n", ["a#1", "A#2", "a#3"]],
  ["country\t2023\t2024\nx\t1,5\t2,5\n", ["country", "2023", "2024"]],
  ["name\nAnn\nBo\n", ["name"]],
  ["a,b\n", ["a", "b"]],
];

for (const [text, expected] of HEADERS) {
  test(`finds the header of ${JSON.stringify(text)}`, async () =>
    assert.equal(
      (await inferred(text)).columns.map(({ column }) => column),
      expected,
    ));
}

test("a number whose form is in doubt is char, with a note that names the option", async () => {
  for (const text of ['amt\n"1,234"\nNA\n', 'id,amt\n1,"1,234"\n2,NA\n']) {
    const { columns } = await inferred(text);
    assertHas(`${columns.at(-1)?.type} ${columns.at(-1)?.note}`, /^char .*decimal=/);
  }
});

test("a file with no header, or with rows wider than it, is an error and loses no row", async () => {
  assertHas(await messageOf(() => inferred("1,2\n3,4\n")), "header=false");
  assertHas(await messageOf(() => inferred("a,b\nx,1,2\ny,3,4\n")), "has 3 cells, expected 2");
});

test("the result always reads its own source, with no error and no loss", async () => {
  const spelt = [
    VALUES.num.map(String),
    VALUES.int.map(String),
    VALUES.char,
    VALUES.date,
    VALUES.datetime,
    VALUES.bool.map(String),
    fc.stringMatching(/^-?[0-9]{1,20}(\.[0-9]{1,20})?$/),
  ];
  const cells = fc
    .subarray(spelt, { minLength: 1, maxLength: 2 })
    .chain((kinds) => fc.array(fc.oneof(...kinds, fc.constant("")), { minLength: 4, maxLength: 4 }));
  const header = fc.oneof(
    fc.constantFrom(
      "",
      "a",
      "A",
      "a b",
      "a_b",
      "a_2",
      "=x",
      "__proto__",
      "class",
      "Größe (€)",
      "数",
      "column_2",
    ),
    fc.stringMatching(/^[a-z][ -~]{0,8}$/),
  );
  const property = fc.asyncProperty(
    fc.array(fc.tuple(header, cells), { minLength: 1, maxLength: 6 }),
    fc.constantFrom(",", ";", "\t"),
    async (body, delimiter) => {
      const table = [["key", ["1", "2", "3", "4"]] as const, ...body];
      const text = stringify(
        [table.map(([name]) => name), ...[0, 1, 2, 3].map((at) => table.map(([, values]) => values[at]))],
        { delimiter, quoted_match: /^\s|\s$|[,;|\t\r]/ },
      );
      const { columns } = await inferred(text);
      // The fields go through the dictionary's text, as they would for a user.
      const proposed = proposeFields(columns, []).map(({ name, column, format, ...typed }) => ({
        name,
        type: typeName(typed),
        column,
        format,
      }));
      const files = {
        "src/dictionary.csv": withRows("name,type\n", DICTIONARY_SHEET, proposed),
        "src/tables.csv": `name,descr\nt,T\n${proposed.map(({ name }) => name).join("\n")}`,
      };
      const { tables, messages } = await generated(files);
      deepStrictEqual(messages, []);
      const { fields } = tables[0];
      const rows = (await readBytes({ table: tables[0] }, text)).rows.map((row) => Object.values(row));
      const kept = table.filter(([name, values]) => name !== "" || values.some((value) => value !== ""));
      deepStrictEqual([rows.length, fields.length], [4, kept.length]);
      for (const [at, [, values]] of kept.entries())
        for (const [index, written] of values.entries())
          assertSurvives(written, rows[index][at], fields[at].type);
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 600 });
});

test("a number that makes text of a column of fractions is named", async () => {
  const { columns } = await inferred("k,x\na,1.5\nb,2.5\nc,1e22\n");
  assertHas(columns[1].note ?? "", /"x" is char, since x.csv:4 has "1e22", which is spelt like a code/);
});

function assertSurvives(written: string, read: unknown, type: string) {
  if (read === null) return assert.ok(written === "" || (type !== "char" && /^(NA|\.)$/.test(written)));
  if (type === "datetime") return assert.ok(String(read as string).startsWith(written));
  if (type === "decimal") return assert.ok((read as { equals(text: string): boolean }).equals(written));
  if (type !== "num") return assert.is(String(read as string), written);
  const digits = written
    .replace(/e.*/, "")
    .replaceAll(/\D/g, "")
    .replaceAll(/^0+|0+$/g, "");
  deepStrictEqual(read, Number(written));
  return assert.ok(
    digits === "" ||
      Math.abs(Number(read))
        .toExponential(digits.length - 1)
        .replace(".", "")
        .startsWith(digits),
    written,
  );
}

test("every format, and a database table, gives the types that it was written with", async () => {
  const targets = ["y.csv.gz", "y.json", "y.jsonl", "y.parquet", "y.xlsx"];
  const pen = new Playpen({
    ...schema({ a: ALL_TYPES }),
    "input/x.csv": "k,n,i,c,b,d,t,a\n1,0.5,2,00731,true,2025-03-01,2025-03-30T02:30:00Z,[1]\n2,,,,,,,\n",
    "src/p.strm": `in x -> a\n${targets.map((target) => `out a -> ${target}`).join("\n")}\nout a -> y db=duckdb(file=x.duckdb) create`,
  });
  await pen.runs();
  for (const args of [...targets.map((target) => [`output/p/${target}`]), ["y", "--file", "x.duckdb"]]) {
    const array = args[0].endsWith("xlsx") ? "char" : "array";
    const dictionary = `name,type\nk,int\nn,num\ni,int\nc,char\nb,bool\nd,date\nt,datetime\na,${array}\n`;
    assert.is(
      pen.ok("infer", ...args).stdout,
      `src/dictionary.csv\n${dictionary}\nsrc/tables.csv\nname,type,descr,inherit\ny,,Inferred from y\n${"knicbdta".split("").join("\n")}\n`,
    );
  }
  await duck(
    "create table z as select 12345678901234567890.10::decimal(38,2) big, 1.50::decimal(9,2) small",
    pen.path("x.duckdb"),
  );
  assertHas(pen.ok("infer", "z", "--file", "x.duckdb").stdout, 'big,"decimal(38,2)"\nsmall,"decimal(9,2)"\n');
  pen
    .write({
      "b.xlsx": await workbook({
        A: row("<c/>", "Title") + row("<c/>", "id", "Amount (USD)") + row("<c/>", 1, 2.5),
        B: row("other"),
      }),
    })
    .fails("choose one with sheet=", "infer", "b.xlsx");
  assertHas(pen.ok("infer", "b.xlsx", "sheet=A").stdout, "id,int\namount_usd,num,Amount (USD)\n");
});

const DICTIONARY = "\ufeffName;Type;Owner\r\nID;char;risk\r\nrate;num";
const TABLES = "name;type;descr;inherit\r\nold\r\nID\r\n";

test("--write reuses fields, adds the rest in the files' own form, and the result runs", async () => {
  const csv = "id,Rate,=Amount (USD),day\n7,2,1.5,13/03/2025\n";
  const pen = new Playpen({
    "src/dictionary.csv": DICTIONARY,
    "src/tables.csv": TABLES,
    "input/Loan Book.csv": csv,
    "src/p.strm": 'in "Loan Book" -> loan_book\nout loan_book -> y',
  });
  for (let round = 0; round < 2; round++) pen.ok("infer", "Loan Book.csv", "--write");
  assert.is(
    pen.read("src/dictionary.csv"),
    `${DICTIONARY.replace("Owner", "Owner;column;format")}\r\namount_usd;num;;" =Amount (USD)"\r\nday;date;;;dd/mm/yyyy\r\n`,
  );
  assert.is(
    pen.read("src/tables.csv"),
    `${TABLES}\r\nloan_book;;Inferred from Loan Book\r\nID\r\nrate\r\namount_usd\r\nday\r\n`,
  );
  await pen.runs();
  assert.is(pen.read("output/p/y.csv"), "ID,rate,=Amount (USD),day\n7,2,1.5,2025-03-13\n");
});

test("--write reports a type conflict, or a table of that name, and writes nothing", () => {
  const pen = new Playpen({
    "src/dictionary.csv": DICTIONARY,
    "src/tables.csv": TABLES,
    "a.csv": "rate\nhigh\n",
    "b.csv": "rate\n9007199254740993\n",
    "old.csv": "x\n1\n",
  });
  pen.fails("src/dictionary.csv:3: type conflict: rate is num", "infer", "a.csv", "--write");
  pen.fails("a num would round", "infer", "b.csv", "--write");
  pen.fails("already has a table old", "infer", "old.csv", "--write");
  assert.equal(pen.tree("src"), { "dictionary.csv": DICTIONARY, "tables.csv": TABLES });
});

test("a header that comes again is refused, and not taken for a row of text", async () => {
  assertHas(
    await messageOf(() => inferred("id,rate\n1,2.5\nid,rate\n2,3\n")),
    "x.csv:3: this row repeats the header",
  );
});

test("inference honours the reader's options, and says what costs a column its type", () => {
  const inferring = (text: string, ...options: string[]) => {
    const { stdout, stderr } = new Playpen({ "x.csv": text }).ok("infer", "x.csv", ...options);
    return stdout + stderr;
  };
  assertHas(inferring("k,n\na,1\nb,ND\n", "na=ND"), "n,int");
  assertHas(inferring("k,d\na,01/02/25\n", "dateformat=dd/mm/yy"), "d,date");
  assertHas(inferring("k,p\na,5%\nb,5\n", "percent=points"), "p,num,percent");
  assertHas(
    inferring("k,n\na,1\nb,#DIV/0!\nc,2\n"),
    /"n" is char, since x.csv:3 has "#DIV\/0!".*na="#DIV\/0!"/,
  );
  assertHas(inferring("k,n\na,n.a.\nb,n.a.\nc,2\n"), /x.csv:2 has "n.a.".*na="n.a."/);
  assertHas(
    inferring("k,d\na,2025-01-31\nb,28/02/25\n"),
    /x.csv:3 has "28\/02\/25".*dateformat="dd\/mm\/yy"/,
  );
  assertHas(inferring("k,code\na,1.1\nb,1.10\n"), /"1.10" \(x.csv:3\) and "1.1" are one number/);
  assertHas(
    inferring(`k,d\n${"a,01/02/2025\n".repeat(30)}a,13/02/2025\n`),
    /"d" is char.*only 1 in 31.*dateformat=/,
  );
  assert.not.match(inferring("zip,name\n00731,Ann\n10001,7\n10002,Bo\n"), "note");
});

test("keys that differ only in case are one column, unless a row has both", async () => {
  const headers = async (text: string) =>
    (await inferred(text, "x.jsonl")).columns.map(({ column, type }) => `${column}:${type}`).join();
  assert.is(await headers('{"amount":5}\n{"Amount":6}'), "amount:int");
  assert.is(await headers('{"t":5,"T":"x"}\n{"T":"y","t":6}\n{"T":"z"}'), "t:int,T:char");
});

test("a SAS time past 24 hours is a num", () => {
  const columns = ["a", "b"].map((name) => ({ name, format: "TIME" }));
  const pen = new Playpen({ "x.sas7bdat": Buffer.concat([...writeSas(columns, [[60, 90_000]])]) });
  assertHas(pen.ok("infer", "x.sas7bdat").stdout, "a,datetime\nb,num");
});

test.run();
