import { rmSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema } from "../support/playpen.js";

Playpen.checksTypes = true;

const process = (name: string, options = "") => ({
  "src/p.strm": `in x -> a\nnode ${name}(a)(b) ${options}\nout b -> y`,
});

function playpen(files = {}) {
  return new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    ...process("one"),
    "input/x.csv": numbers(1),
    ...files,
  });
}

const DOUBLING = node("one", "worker({ n }: Input) { this.out.b.post({ n: 2 * n! }); }");

test("a node that has been renamed by hand, or has lost its file, never replaces good results", async () => {
  const pen = playpen(DOUBLING);
  await pen.runs();
  pen
    .write(process("two"))
    .fails(/twoU.ts: error: this node has no code.*gen rename node one two/, "run", "p");
  assert.not(pen.has("src/nodes/two/twoU.ts"));
  await pen.withStubs().runFails("this stub has not been edited, while src/nodes/one/oneU.ts is unused");
  pen
    .write(process("one", "lang=python"))
    .withStubs()
    .fails("oneU.py: error: this stub has not been edited", "run", "p");
  assert.equal([pen.read("output/p/y.csv"), pen.has("src/nodes/two")], ["n\n2\n", false]);

  pen.write(process("two")).withStubs().ok("rename", "node", "one", "two");
  assert.is(pen.ok("run", "p").stderr, "");
  assert.equal(
    [pen.read("output/p/y.csv"), Object.keys(pen.tree("src/nodes"))],
    ["n\n2\n", ["two/two.ts", "two/twoU.ts"]],
  );
  rmSync(pen.path("src/nodes/two/twoU.ts"));
  pen.fails("this node has no code; restore the file", "run", "p");
});

for (const [options, stub, field] of [
  ["", "src/nodes/one/oneU.ts", "b: m"],
  ["lang=python", "src/python/oneU.py", "B: M"],
]) {
  test(`${stub} forwards only while copying fills every field, and goes with its node if it is untouched`, async () => {
    const pen = playpen(process("one", `${options} on_error=reject`)).withStubs();
    await pen.write({ [stub]: pen.read(stub).replaceAll("\n", "\r\n") }).runs();
    await pen.write(schema({ a: "n:num", b: "n:num m:num" })).runFails(`fill in the fields of ${field}`);
    const thrower = pen.withStubs().read(stub);
    pen
      .write({ ...process("one", options), [stub]: `${thrower}\n` })
      .fails(new RegExp(`on row 1 .*fill in the fields of ${field}`), "run", "p");
    assert.is(pen.read("output/p/y.csv"), numbers(1));
    assertHas(
      pen.write({ [stub]: thrower, "src/p.strm": "in x -> a\nout a -> y" }).ok("queues").stdout,
      `Removed ${stub}`,
    );
    assert.not(pen.has(stub));
  });
}

test("gen rename node moves a node's code, and follows it in processes, imports and job options", async () => {
  const pen = new Playpen();
  pen.ok("new", ".");
  pen.write({
    "src/example.strm": pen.read("src/example.strm").replace("watchlist)", "watchlist) name=score threads=1"),
    "src/q.strm": "node snake()() lang=python",
    "src/python/snakeU.py": "from playpen.node_snake import BaseNode\nclass User(BaseNode): pass\n",
    "src/nodes/score/data/rates.json": "[]",
    "input/joboptions.json": '{ "system": { "nodes": { "score": 2 } }, "processoptions": { "score": 1 } }',
  });
  await pen.runs("example");
  const [result, before] = [pen.read("output/example/scored.csv"), pen.tree("src")];
  assertHas(
    pen.ok("rename", "node", "score", "Scorer", "--dry-run").stdout,
    "scoreU.ts -> src/nodes/scorer/scorerU.ts",
  );
  pen.fails("there is a node snake already", "rename", "node", "score", "snake");
  pen.fails('there is no node "scroe"; did you mean "score"?', "rename", "node", "scroe", "x");
  assert.equal(pen.tree("src"), before);

  pen.ok("rename", "node", "score", "Scorer");
  pen.ok("rename", "node", "snake", "adder");
  for (const command of ["check --strict", "test", "run example", "run q"]) pen.ok(...command.split(" "));
  assert.is(pen.read("output/example/scored.csv"), result);
  assert.equal(Object.keys(pen.tree("src/nodes")), [
    "scorer/data/rates.json",
    "scorer/scorer.ts",
    "scorer/scorerU.ts",
  ]);
  assertHas(pen.read("input/joboptions.json"), '{ "Scorer": 2 } }, "processoptions": { "score"');
});

test.run();
