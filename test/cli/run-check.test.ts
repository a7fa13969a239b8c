import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema, until } from "../support/playpen.js";

Playpen.checksTypes = true;

function scaffold() {
  const pen = new Playpen();
  pen.ok("new", ".");
  pen.ok("run", "example");
  return pen;
}

const edit = (pen: Playpen, path: string, from: string | RegExp, to: string) =>
  pen.write({ [path]: pen.read(path).replace(from, to) });
const SCORE = "src/nodes/score/scoreU.ts";

/** A process whose node posts the value `k` of the module `from`. */
function posting(from: string, files = {}) {
  return new Playpen({
    ...schema({ a: "n:num" }),
    "src/p.strm": "node one()(a)\nout a -> y",
    ...node("one", "init() { this.out.a.post({ n: k }); }", `import { k } from "${from}";`),
    ...files,
  });
}

const posted = (pen: Playpen) => (pen.ok("run", "p"), Number(pen.read("output/p/y.csv").slice(2)));
const repoint = (pen: Playpen, link: string, target: string) => {
  rmSync(pen.path(link), { force: true });
  symlinkSync(target, pen.path(link));
};

for (const [title, path, from, to, message] of [
  ["a field that is removed", "src/tables.csv", "collateral\n", "", "Property 'collateral' does not exist"],
  [
    "a field that may now be missing",
    "src/dictionary.csv",
    "outstanding,true",
    "outstanding,",
    "'input.balance' is possibly 'null'",
  ],
  [
    "a field of another type",
    "src/dictionary.csv",
    "days_past_due,int",
    "days_past_due,num",
    "types 'number' and 'bigint' have no overlap",
  ],
]) {
  test(`${title} stops the run before it starts, whatever tsconfig.json says`, () => {
    const pen = edit(scaffold(), SCORE, ">= 30n", "=== 45n");
    edit(pen, "tsconfig.json", /"strict[^]*true\n/, '"strict": false, "noCheck": true').ok("run", "example");
    const before = pen.read("output/example/scored.csv");
    edit(pen, path, from, to);
    for (const command of [["run", "example"], ["run", "example"], ["check"], ["test"]])
      pen.fails(message, ...command);
    assert.is(pen.read("output/example/scored.csv"), before);
    pen.ok("run", "example", "--no-check");
  });
}

test("errors in another process, its nodes or the tests do not block a run", () => {
  const pen = scaffold().write({
    "src/q.strm": "node other()()",
    ...node("other", "oops: number = '';"),
    "test/bad.test.ts": "export const n: number = '';",
  });
  pen.ok("run", "example");
  const { stderr } = pen
    .write({ "src/a.strm": "node score(loans)(grades)\nnod other()()" })
    .ok("run", "example");
  assertHas(stderr, "src/a.strm: warning: this file has errors");
  assert.ok(pen.has("src/processes/q.ts"));
  pen.fails("unknown statement", "run", "a");
  pen.write({ "src/z.strm": "name example" }).fails("already defined", "run", "example");
});

test("gen check and gen run give the verdict of tsc", () => {
  const pen = scaffold().write({
    "src/k.ts": "export const k = 1;",
    "src/global.ts": "export {}; declare global { var seen: number; }",
  });
  const original = pen.read(SCORE);
  for (const [line, isRight] of [
    ["console.log(import.meta.url, import.meta.dirname, globalThis.seen);", true],
    ['import { k } from "../../k"; console.log(k);', false],
    ["/* é😀 */ const text: string = 1;", false],
  ] as const) {
    pen.write({ [SCORE]: `\ufeff\r\n${line}\r\n${original}` });
    const place = /\((\d+),(\d+)\)/.exec(pen.typeErrors());
    assert.is(place === null, isRight);
    for (const command of [["check"], ["run", "example"]]) {
      if (place === null) pen.ok(...command);
      else pen.fails(`scoreU.ts:${place[1]}:${place[2]}: error`, ...command);
    }
  }
});

test("a table of 3,000 fields is checked, renamed and run", () => {
  const names = Array.from({ length: 3000 }, (_, at) => `f${at}`);
  const fields = names.map((name) => `${name}:num`).join(" ");
  const pen = new Playpen({
    ...schema({ a: fields, b: fields }),
    "src/p.strm": "in x -> a\nnode one(a)(b)\nout b -> y",
    "input/x.csv": `${names.join()}\n${names.map((_, at) => at).join()}\n`,
    ...node("one", "override worker(input: Input) { this.out.b.post({ f0: input.f7 }); }"),
  });
  pen.ok("rename", "field", "f7", "seventh");
  pen.ok("check");
  pen.ok("run", "p");
  assertHas(pen.read("output/p/y.csv"), "\n7,1,2,");
  assert.is(pen.typeErrors(), "");
});

test("what runs is what a clean build gives", () => {
  const versions = { "v1/k.ts": "export const k = 1;", "v2/k.ts": "export const k = 2;" };
  const linked = posting("../../lib/k.js", versions);
  const byLink = (version: string) => (repoint(linked, "src/lib", `../${version}`), posted(linked));
  assert.equal(["v1", "v2", "v1"].map(byLink), [1, 2, 1]);

  const aliased = posting("@lib/k", { ...versions, "tsconfig.json": '{ "extends": "./base.json" }' });
  const base = (version: string) =>
    JSON.stringify({ compilerOptions: { module: "preserve", paths: { "@lib/*": [`./${version}/*`] } } });
  assert.equal(
    ["v1", "v2"].map((version) => posted(aliased.write({ "base.json": base(version) }))),
    [1, 2],
  );

  const shadowed = posting("../../k", { "src/k/index.ts": versions["v1/k.ts"] });
  assert.equal([posted(shadowed), posted(shadowed.write({ "src/k.ts": versions["v2/k.ts"] }))], [1, 2]);
  assert.equal(
    readdirSync(shadowed.path(".playpen")).filter((name) => !name.endsWith(".json")),
    [],
  );
});

test("a verdict is remembered only while types resolve as they did", () => {
  const pen = posting("../../k.js", {
    "src/k.ts": 'import type { K } from "./types"; export const k: K = 1;',
    "src/types/index.ts": "export type K = number;",
  });
  assert.is(posted(pen), 1);
  pen.write({ "src/types.ts": "export type K = string;" }).fails("not assignable", "run", "p");
  rmSync(pen.path("src/types.ts"));
  assert.is(posted(pen), 1);
});

test("a verdict is forgotten when a package's types change, even to a file of the same size", () => {
  const pen = posting("../../k.js", {
    "src/k.ts": 'import type { K } from "kinds"; export const k: K = 1;',
    "node_modules/kinds/index.d.ts": "export type K = number;",
  });
  assert.is(posted(pen), 1);
  pen
    .write({ "node_modules/kinds/index.d.ts": "export type K = string;" })
    .fails("not assignable", "run", "p");
});

for (const lang of ["typescript", "python"]) {
  test(`a ${lang} node that starts late runs the code that its run began with`, async () => {
    const helpers = (k: number) => ({
      "src/k.ts": `export const k = ${k};`,
      "src/python/k.py": `K = ${k}\n`,
    });
    const pen = new Playpen({
      ...schema({ a: "n:num", b: "n:num" }),
      "src/p.strm": `in x -> a\nnode gate()() setsig=go\nnode one(a)(b) lang=${lang} threads=2 getsig=go\nout b -> y`,
      "input/x.csv": numbers(1),
      ...helpers(1),
      ...node(
        "gate",
        'async init() { console.log("waiting"); while (!existsSync(this.param("var.until"))) await new Promise((done) => setTimeout(done, 10)); }',
        'import { existsSync } from "node:fs";',
      ),
      ...(lang === "python"
        ? {
            "src/python/oneU.py":
              "class User:\n    def worker(self, _, row):\n        import k\n        self.B.N = k.K\n        self.B.Post()\n",
          }
        : node("one", "worker() { this.out.b.post({ n: k }); }", 'import { k } from "../../k.js";')),
    });
    const first = pen.start("run", "p", "--var", "until=go");
    await until("the gate", () => first.stdout.includes("waiting"));
    pen.write(helpers(2)).ok("run", "p", "--name", "second", "--var", "until=src");
    pen.write({ go: "" });
    assert.is(await first.ended, 0);
    assert.equal([pen.read("output/p/y.csv"), pen.read("output/second/y.csv")], ["n\n1\n", "n\n2\n"]);
  });
}

test("a node can import a package of TypeScript with packages of its own, and find files beside its source", () => {
  const pen = posting("@bank/model", {
    "packages/model/package.json": '{ "type": "module", "exports": "./k.ts" }',
    "packages/model/k.ts": `import { readFileSync } from "node:fs"; import { ten } from "inner"; import old from "./old.cjs";
      export const k: number = ten * old * Number(readFileSync(new URL("./a b.json", import.meta.url)));`,
    "packages/model/a b.json": "3",
    "packages/model/old.cjs":
      '#!/usr/bin/env node\nmodule.exports = require("node:fs").readdirSync(__dirname).length;',
    "packages/model/node_modules/inner/package.json": '{ "type": "module", "main": "index.js" }',
    "packages/model/node_modules/inner/index.js": "export const ten = 10;",
  });
  mkdirSync(pen.path("node_modules/@bank"), { recursive: true });
  repoint(pen, "node_modules/@bank/model", "../../packages/model");
  assert.is(posted(pen), 150);
});

test("a --var may be read by a computed name, and a slip is still refused", () => {
  for (const options of ["", "threads=2"]) {
    const pen = new Playpen({
      ...schema({ a: "n:num", b: "n:num" }),
      "src/p.strm": `in x -> a\nnode one(a)(b) ${options}\nout b -> y`,
      "input/x.csv": numbers(2),
      ...node(
        "one",
        'worker({ n }: Input) { const text: string = this.param("var." + "rate" + n, "0"); this.out.b.post({ n: Number(text) }); }',
      ),
    });
    assert.is(pen.ok("run", "p", "--var", "rate1=5", "--var", "rate2=6").stderr, "");
    pen.fails(
      'nothing read var.rtae2, while rate2 kept a default; did you mean "rate2"?',
      "run",
      "p",
      "--var",
      "rate1=7",
      "--var",
      "rtae2=8",
    );
    assert.is(pen.read("output/p/y.csv"), "n\n5\n6\n");
  }
});

test.run();
