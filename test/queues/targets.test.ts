// Each `emit` target, put to its real consumer.
import { deepStrictEqual } from "node:assert";
import { cpSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { chromium } from "playwright-core";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { build } from "vite";
import { ALL_TYPES, rowsOf } from "../support/arbitraries.js";
import { duck } from "../support/duckdb.js";
import { assertHas, messageOf, Playpen, REPO, schema } from "../support/playpen.js";
import { startPostgres } from "../support/postgres.js";
import { findProgram, testWithProgram } from "../support/servers.js";

const FIELDS = {
  id: "int,true,,1,9007199254740993",
  whole: "int",
  debt: "int,,,-250,-7",
  amount: "decimal(6,2),,,-10.5,99.05",
  fee: "decimal(3,3),,,0.05",
  round: "decimal(4,0),,,10",
  pd: "num,,,0,1",
  rate: "num,true",
  free: "num",
  stage: "char,,open|it's \\ $paid",
  größe: "char",
  flag: "bool",
  day: "date,,,2000-02-28,2024-12-31",
  anyday: "date",
  at: "datetime,,,2020-01-01,2020-01-02 00:00:00.000001",
  curve: "array,,,,,2",
};
const CONFIG = `package: bank.risk
emit:
  - { target: typescript, out: web/model, import_extension: ts }
  - { target: typescript, out: plain }
  - { target: zod, out: zod }
  - { target: json-schema, out: json }
  - { target: sql, dialect: pg, out: ddl/pg }
  - { target: sql, dialect: duckdb, out: ddl/duckdb }
  - { template: page.hbs, out: "docs/{table}.html" }
`;
const FILES = {
  "src/dictionary.csv": `name,type,required,values,min,max,arraylen,descr\n${Object.entries(FIELDS)
    .map(([name, rest]) => `${name},${rest}\n`)
    .join("")}`,
  "src/tables.csv": `name,descr\nloans,"<b>*/\n'; drop"\n${Object.keys(FIELDS).join("\n").replace("id", "id key")}\n`,
  "page.hbs": "{{descr}} {{#each fields}}{{#if key}}{{pascal name}}={{number}}{{/if}}{{/each}}",
  "config.yaml": CONFIG,
};
const pen = new Playpen(FILES);
const { LoansQueue } = await pen.queues();
const GOOD = { id: "1", rate: 0.5 };

test("any row comes back from JSON text, and validate lists every fault with its code", async () => {
  const { AQueue } = await new Playpen(schema({ a: ALL_TYPES })).queues();
  // JSON.stringify writes -0 as 0.
  const plain = (row) =>
    structuredClone({
      ...row,
      n: row.n && row.n + 0,
      a: row.a?.map((each) => each + 0) ?? null,
      ...(row.n === 0 && { n: 0 }),
    });
  for (const row of fc.sample(rowsOf(ALL_TYPES), { seed: 5, numRuns: 300 }).flat())
    deepStrictEqual(AQueue.fromJson(JSON.parse(JSON.stringify(AQueue.toJson(row)))), plain(row));

  const bad = { id: 0, whole: 1.5, amount: "1.001", pd: 2, stage: "x", curve: [1, 2, 3], amuont: 1 };
  assert.equal(
    LoansQueue.validate(bad).map(({ field, code }) => `${field} ${code}`),
    [
      "id below_min",
      "whole wrong_type",
      "amount too_many_digits",
      "pd above_max",
      "rate required",
      "stage not_in_values",
      "curve too_long",
      "amuont unknown_field",
    ],
  );
  assert.throws(
    () => LoansQueue.fromJson(bad),
    (error) => error.code === "below_min",
  );
  assert.throws(
    () => LoansQueue.unmarshal(new Uint8Array([10, 9])),
    (error) => error.code === "damaged",
  );
  assert.equal(
    [null, [], "x"].map((value) => LoansQueue.validate(value).length),
    [1, 1, 1],
  );
  const row = LoansQueue.fromJson({ ...GOOD, amount: "1.5", at: "2020-01-01T01:30+01:00" });
  assert.equal(LoansQueue.validate(row), []);
  assert.equal([LoansQueue.toJson(row).amount, row.at], ["1.50", "2020-01-01T00:30:00.000000Z"]);
  assert.is(
    LoansQueue.unmarshal(
      LoansQueue.marshal([{ ...row, at: new Date("2020-01-01T10:00:00.5Z").toISOString() }]),
    )[0].at,
    "2020-01-01T10:00:00.500000Z",
  );
});

const near = (text: string) =>
  fc
    .tuple(fc.nat(text.length), fc.nat(1), fc.constantFrom(..."0123456789.-".split(""), "", "00"))
    .map(([at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut));
const EDGES =
  "0 -0 1 7 -7 -250 10 9999 -10.5 -10.50 99.05 0.05 0.999 9007199254740993 9223372036854775807 -9223372036854775808 2000-02-28 2000-02-29 2100-02-28 2024-12-31 0001-01-01 2020-01-01T00:00:00Z 2020-01-02T00:00:00.000001Z 2020-01-01T01:00+01:00 2020-01-01T23:59:59,1230000-0130 NaN Infinity -Infinity open".split(
    " ",
  );
const anything = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...EDGES) },
  { weight: 12, arbitrary: fc.constantFrom(...EDGES).chain(near) },
  {
    weight: 3,
    arbitrary: fc.constantFrom(
      null,
      true,
      0,
      1,
      -7,
      -6,
      0.5,
      1.5,
      2 ** 53,
      2 ** 53 - 1,
      {},
      [],
      [1, "NaN"],
      [1, 2, 3],
      [null],
      "it's \\ $paid",
    ),
  },
);

test("zod and a JSON Schema validator accept just the rows that fromJson does", async () => {
  symlinkSync(join(REPO, "node_modules/zod"), pen.path("node_modules/zod"), "junction");
  const { LoansSchema } = await import(pathToFileURL(pen.path("zod/index.ts")).href);
  const fits = new Ajv2020({ strict: true }).compile(JSON.parse(pen.read("json/loans.schema.json")));
  const accepted = new Set<string>();
  for (const value of fc.sample(anything, { seed: 17, numRuns: 4000 })) {
    for (const field of [...Object.keys(FIELDS), "other"]) {
      const row = { ...GOOD, [field]: value };
      const [fault] = LoansQueue.validate(row);
      if (fault === undefined && value !== null) accepted.add(field);
      assert.is(LoansSchema.safeParse(row).success, fault === undefined, `zod: ${JSON.stringify(row)}`);
      // JSON Schema cannot compare instants.
      if (
        field !== "at" ||
        fault === undefined ||
        typeof value !== "string" ||
        !/^\d{4}-\d\d-\d\d/.test(value)
      )
        assert.is(fits(row), fault === undefined, JSON.stringify(row));
    }
  }
  assert.is(accepted.size, Object.keys(FIELDS).length);
  for (const row of [{ id: "1" }, null, []])
    assert.equal([fits(row), LoansSchema.safeParse(row).success], [false, false]);
  assert.is(pen.typeErrors(), "");
});

async function holdsRules(sql: (text: string) => Promise<unknown>, dialect: string) {
  await sql(pen.read(`ddl/${dialect}/loans.sql`));
  const insert = (id: number, column: string, value: string) =>
    sql(
      `insert into loans (id, ${column === "rate" ? "" : "rate, "}${column}) values (${id}, ${column === "rate" ? "" : "1, "}${value})`,
    );
  const list = (items: string) => (dialect === "pg" ? `'{${items}}'` : `[${items}]`);
  const good = {
    stage: "'it''s \\ $paid'",
    amount: "-10.5",
    pd: "1",
    free: "'NaN'",
    day: "'2024-12-31'",
    at: "'2020-01-02 00:00:00.000001'",
    curve: list("1,2"),
  };
  for (const [at, [column, value]] of Object.entries(good).entries())
    await insert(at + 1, `"${column}"`, value);
  const bad = {
    stage: "'Open'",
    amount: "99.06",
    pd: "'NaN'",
    day: "'2025-01-01'",
    at: "'2020-01-02 00:00:00.000002'",
    curve: list("1,2,3"),
  };
  for (const [column, value] of Object.entries(bad))
    assertHas(await messageOf(() => insert(99, `"${column}"`, value)), /check constraint/i);
  assertHas(await messageOf(() => insert(99, "rate", "'NaN'")), /check constraint/i);
  assertHas(await messageOf(() => insert(99, "rate", "null")), /not.null/i);
  assertHas(await messageOf(() => insert(1, "rate", "1")), /duplicate key/i);
}

test("DuckDB runs the DDL, and holds its keys and checks", () =>
  holdsRules((text) => duck(text, pen.path("x.duckdb")), "duckdb"));

testWithProgram("initdb", "apt-get install postgresql")("so does PostgreSQL", async () => {
  const server = await startPostgres();
  await holdsRules((text) => server.sql(text), "pg").finally(() => server.stop());
});

const program = (from: string) => `import { Decimal, LoansQueue } from "${from}";
  const row = { ...LoansQueue.fromJson(${JSON.stringify(GOOD)}), amount: Decimal.from("0.1").plus("0.2") };
  console.log(LoansQueue.unmarshal(LoansQueue.marshal([row])).map((each) => LoansQueue.toJson(each).amount).join(), "readCsv" in LoansQueue);`;

function away(folder: string, files: Record<string, string>) {
  const other = new Playpen({ "package.json": '{"type": "module"}', ...files });
  cpSync(pen.path(folder), other.path("model"), { recursive: true });
  return other;
}

test("the typescript target runs with no node_modules, under plain tsc and under type stripping", () => {
  const tsc = join(REPO, "node_modules/typescript/bin/tsc");
  const compiled = away("plain", { "main.ts": program("./model/index.js") });
  assert.is(compiled.exec(process.execPath, [tsc, "main.ts"]).stdout, "");
  assert.is(compiled.exec(process.execPath, ["main.js"]).stdout, "0.30 false\n");
  const stripped = away("web/model", { "main.ts": program("./model/index.ts") });
  const flags =
    "--noEmit --lib es2022 --allowImportingTsExtensions --erasableSyntaxOnly --verbatimModuleSyntax --noUnusedLocals --noUncheckedIndexedAccess --exactOptionalPropertyTypes";
  assert.is(stripped.exec(process.execPath, [tsc, ...flags.split(" "), "model/index.ts"]).stdout, "");
  if (process.features.typescript)
    assert.is(stripped.exec(process.execPath, ["main.ts"]).stdout, "0.30 false\n");
});

testWithProgram("chromium", "apt-get install chromium")("it runs in Chromium, built by Vite", async () => {
  const site = away("web/model", {
    "main.ts": program("./model/index.ts"),
    "index.html": '<script type="module" src="./main.ts"></script>',
  });
  await build({ root: site.root, logLevel: "error" });
  const browser = await chromium.launch({ executablePath: findProgram("chromium") });
  try {
    const page = await browser.newPage({ offline: true });
    const printed = page.waitForEvent("console");
    await page.addScriptTag({ content: Object.values(site.tree("dist/assets"))[0], type: "module" });
    assert.is((await printed).text(), "0.30 false");
  } finally {
    await browser.close();
  }
});

test("a package's .proto passes buf's minimal rules, and a template gets what gen schema prints", () => {
  const buf = createRequire(import.meta.url).resolve("@bufbuild/buf/bin/buf");
  assert.equal(
    pen.exec(process.execPath, [
      buf,
      "lint",
      "src/queues",
      "--config",
      '{"version":"v1","lint":{"use":["MINIMAL"]}}',
    ]),
    { status: 0, stdout: "", stderr: "" },
  );
  assert.is(pen.read("docs/loans.html"), "&lt;b&gt;*/\n&#x27;; drop Id=1");
  const other = new Playpen({
    ...FILES,
    "config.yaml": "emit: [{ template: all.hbs, out: all.json }]",
    "all.hbs": "{{json this}}",
  }).withStubs();
  assert.equal(JSON.parse(other.read("all.json")), JSON.parse(other.ok("schema").stdout));
});

test("targets are checked and cleaned, and a file of the user's is never touched", () => {
  const own = new Playpen({ ...FILES, "docs/mine.html": "mine", "json/mine.json": "{}" }).withStubs();
  own.write({ "docs/loans.html": "edited" });
  rmSync(own.path("zod/index.ts"));
  rmSync(own.path("ddl"), { recursive: true });
  assertHas(
    own.fails("docs/loans.html: error: this generated file is out of date", "check").stderr,
    /zod\/index.ts: error: .*missing[^]*2 errors/,
  );
  own
    .write({ "src/tables.csv": "name\nmine\nid\n" })
    .fails(
      "docs/mine.html: error: a generated file belongs here, but no template has written this one",
      "queues",
    );
  own.write({ "config.yaml": "" }).ok("queues");
  const left = Object.keys(own.tree(".")).filter(
    (path) => !/^(?:src\/[^/]+$|node_modules|\.playpen)/.test(path),
  );
  assert.equal(left, [
    "config.yaml",
    "docs/loans.html",
    "docs/mine.html",
    "json/mine.json",
    "page.hbs",
    "src/queues/index.ts",
    "src/queues/mine.ts",
    "src/queues/queues.proto",
  ]);
});

test("a shared folder keeps a copy, another playpen's file and an edited page", () => {
  const own = new Playpen(FILES).withStubs();
  const kept = {
    "ddl/pg/001_init.sql": own.read("ddl/pg/loans.sql"),
    "ddl/pg/theirs.sql": own.read("ddl/pg/loans.sql"),
    "docs/loans.html": "mine",
  };
  own
    .write({ ...kept, "config.yaml": "emits: []" })
    .fails('emits is not a setting; did you mean "emit"?', "queues");
  assertHas(
    own.write({ "config.yaml": "" }).ok("queues").stderr,
    "docs/loans.html: warning: no template writes",
  );
  for (const [path, text] of Object.entries(kept)) assert.is(own.read(path), text);
  assert.not.ok(own.has("ddl/pg/loans.sql"));
});

test("a service can send a batch with fetch, and an old copy of its classes does not stop a rename", () => {
  const pen = new Playpen({
    ...schema({ a: "n:num" }),
    "config.yaml": "emit:\n  - { target: typescript, out: shop/model }\n",
    "package.json": '{ "type": "module" }',
    "tsconfig.json": '{ "compilerOptions": { "strict": true, "module": "nodenext" }, "include": ["shop"] }',
    "shop/main.ts": `import { AQueue } from "./model/index.js";
      export const request: RequestInit = { body: AQueue.marshal([{ n: 1 }]) };`,
  });
  pen.ok("queues");
  pen.ok("check");
  cpSync(pen.path("shop/model"), pen.path("old"), { recursive: true });
  const old = pen.tree("old");
  pen.ok("rename", "field", "n", "m");
  assertHas(pen.read("shop/main.ts"), "{ m: 1 }");
  assert.equal(pen.tree("old"), old);
});

test("a template's helpers leave a missing value empty, and eq takes a block", () => {
  const own = new Playpen({
    "src/dictionary.csv": "name,type,min\na,int,1\nb,char\n",
    "src/tables.csv": "name\nt\na\nb\n",
    "config.yaml": "emit: [{ template: t.hbs, out: t.txt }]",
    "t.hbs":
      '{{#each fields}}{{upper min}}{{#eq type "int"}}Y{{else}}N{{/eq}}{{#if (eq name "b")}}!{{/if}}{{/each}}',
  });
  assert.is(own.withStubs().read("t.txt"), "1YN!");
});

test("a page that lists the other tables follows them, from one generation to the next", async () => {
  const own = new Playpen({
    "config.yaml": 'emit: [{ template: t.hbs, out: "{table}.txt" }]',
    "t.hbs": "{{name}}:{{#each tables}} {{name}}{{/each}}",
  });
  for (const other of ["b", "c"]) {
    await own.write(schema({ a: "n:num", [other]: "n:num" })).queues();
    assert.is(own.read("a.txt"), `a: a ${other}`);
  }
});

test("a bad entry or template is an error with its file and line, and nothing is written", () => {
  for (const [entry, template, message] of [
    ["template: t.hbs, out: x", "a\n{{#each tables}}\n", "t.hbs:3:1: error: the template is not valid"],
    [
      "template: t.hbs, out: x",
      "a\n {{#each tabels}}{{/each}}",
      't.hbs:2:10: error: "tabels" is neither a helper nor a name in what gen schema prints; did you mean "tables"?',
    ],
    [
      "template: t.hbs, out: x",
      "a\n{{descr}}",
      't.hbs:2:3: error: the template is not valid: "descr" not defined here',
    ],
    ["template: none.hbs, out: x", "", 'config.yaml:2:5: error: there is no template "none.hbs"'],
    ["template: t.hbs, out: src/tables.csv", "", "is among the playpen's own files"],
    ["target: zodd, out: x", "", 'config.yaml:2:7: error: unknown target "zodd"; did you mean "zod"?'],
    ["template: t.hbs, out: d/{table}.md", "", "put a value that holds { or starts with @ in quotes"],
    ["template: t.hbs, out: x", "{{#upper package}}{{/upper}}", "upper does not take a block"],
    ["target: zod", "", "config.yaml:2:5: error: out is missing"],
    ["target: sql, out: x, dialect: mysql", "", "dialect must be one of pg, mssql, duckdb"],
    ["target: sql, out: x, dialect: mssql", "", "src/dictionary.csv:17:1: error: SQL Server has no arrays"],
    [
      "target: zod, out: x }\n  - { target: typescript, out: x/",
      "",
      "config.yaml:3:5: error: x/loans.ts is also written by the entry at config.yaml:2",
    ],
  ]) {
    const bad = new Playpen({ ...FILES, "config.yaml": `emit:\n  - { ${entry} }\n`, "t.hbs": template });
    bad.fails(message, "queues");
    assert.not.ok(bad.has("src/queues") || bad.has("x"));
  }
});

test.run();
