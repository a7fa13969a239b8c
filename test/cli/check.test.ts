import { rmSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, Playpen, schema } from "../support/playpen.js";

const PROCESS = { "src/p.strm": "in x -> a\nnode one(a)(b)\nout b -> y" };
const placesIn = (stderr: string) => stderr.match(/^\S+:\d+(?=:\d+: error)/gm);

test("removing fields points at each line that still uses one, with no generation in between", () => {
  const pen = new Playpen({
    ...schema({ a: "id:int rate:num!", b: "id:int pd:num lgd:num" }),
    ...PROCESS,
    "src/helper.ts":
      'import type { ARow } from "./queues/a.js";\r\nexport const twice = (row: ARow) => 2 * row.rate;\r\n',
    ...node(
      "one",
      `override worker(input: Input): void {
        const { rate } = input;
        const unrelated = { rate: 1, pd: 2 };
        this.out.b.post({
          pd: rate,
          lgd: twice(input) * unrelated.rate,
        });
        this.out.b.post({ id: 1n, pd: unrelated.pd });
        this.out.b.post({ id: 2n });
      }`,
      'import { twice } from "../../helper.js";',
    ),
  });
  assertHas(pen.ok("check").stdout, "no errors");
  const before = pen.write(schema({ a: "id:int", b: "id:int" })).tree(".");
  const { stderr } = pen.fails('oneU.ts:7:11: error: "pd" is not a field of BRow', "check");
  assert.equal(placesIn(stderr), [
    "src/helper.ts:2",
    ...[4, 7, 8, 10].map((line) => `src/nodes/one/oneU.ts:${line}`),
  ]);
  assertHas(stderr, "src/helper.ts:2:45: error: Property 'rate' does not exist");
  assert.equal(pen.tree("."), before);
});

test("a field that is gone is found in keep, where, TypeScript and Python in one pass", () => {
  const pen = new Playpen({
    "src/dictionary.csv": "name,type\nn,num\nm,num\n",
    "src/tables.csv": "name,inherit\na\nn\n\nb,a\nn keep\nm keep\n",
    "src/p.strm": "in x -> a where=m>0\nnode one(a)(b)\nnode two(a)(b) lang=python\nout b -> y",
    "src/python/twoU.py":
      "class User:\n    def worker(self, thread, row):\n        # row.Old\n        self.B.M = row.N\n        self.B.N = row.M\n        self.B.Post()\n",
    ...node("one", "override worker(input: Input): void { this.log(input.m); }"),
  });
  assert.equal(pen.fails("3 errors", "check").stderr.match(/^\S+:\d+(?=:\d+: )/gm), [
    "src/tables.csv:7",
    "src/nodes/one/oneU.ts:3",
    "src/p.strm:1",
    "src/python/twoU.py:4",
    "src/python/twoU.py:5",
  ]);
});

test("generated files may have CRLF line ends, but not be stale, missing or left over", () => {
  const pen = new Playpen({ ...schema({ a: "n:num", b: "n:num", c: "n:num" }), ...PROCESS });
  pen.ok("queues");
  for (const [path, text] of Object.entries(pen.tree("src")))
    pen.write({ [`src/${path}`]: text.replaceAll("\n", "\r\n") });
  pen.write({ "src/queues/notes.ts": "export {};" }).ok("check", "--strict");

  rmSync(pen.path("src/processes/p.ts"));
  const before = pen.write(schema({ a: "n:num m:num", b: "n:num" })).tree("src");
  const { stderr } = pen.fails("src/queues/a.ts: error: this generated file is out of date", "check");
  assertHas(stderr, "src/queues/c.ts: error: this generated file is left over");
  assertHas(stderr, "src/processes/p.ts: error: this generated file is missing");
  assert.not.match(stderr, "src/queues/b.ts");
  assert.equal(pen.tree("src"), before);
  pen.ok("queues");
  pen.ok("check");
});

test("a fresh clone of the scaffold passes, and nothing is written", () => {
  const pen = new Playpen();
  pen.exec("git", ["init"]);
  pen.ok("new", ".");
  pen.exec("git", ["clean", "-fdX"]);
  const before = pen.tree(".");
  assert.not(pen.has("node_modules") || pen.has("src/queues"));
  pen.ok("check", "--strict");
  assert.equal(pen.tree("."), before);
});

test("--strict fails on warnings, and an unused stub is only that", () => {
  const pen = new Playpen({ ...schema({ a: "n:num", b: "n:num" }), ...PROCESS });
  assertHas(pen.ok("check").stderr, "oneU.ts: warning: this node's file is missing");
  pen.ok("new", "other");
  pen
    .write({
      "tsconfig.json": pen.read("other/tsconfig.json"),
      "package.json": pen.read("other/package.json"),
    })
    .ok("queues");
  pen.write({ ...node("one", ""), "src/p.strm": "in x -> a\nout a -> y" }).ok("queues");
  assertHas(pen.ok("check").stderr, "this stub is unused");
  pen.fails("--strict allows no warning", "check", "--strict");
});

test("an invalid playpen, a stub with no node and a broken tsconfig.json each fail", () => {
  const pen = new Playpen({ ...schema({ a: "n:nmu", b: "n:nmu" }), ...PROCESS });
  pen.fails('unknown type "nmu"', "check");
  pen.write({ ...schema({ a: "n:num", b: "n:num" }), "src/nodes/one/oneU.ts": "export default class {}" });
  pen.fails("oneU.ts: error: a node's file needs: export default class", "check");
  pen.write({
    ...node("one", "override worker(_: Input): void {}"),
    "tsconfig.json": '{ "compilerOptions": { "strcit": true } }',
  });
  pen.fails(/tsconfig.json.*strcit/, "check");
  pen.write({ "tsconfig.json": "{ oops" }).fails("tsconfig.json", "check");
});

test.run();
