import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema } from "../support/playpen.js";

function playpen(process: string, ...nodes: object[]) {
  return new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    "src/p.strm": process,
    "input/x.csv": numbers(20_000),
    ...Object.assign({}, ...nodes),
  });
}

test("a reader gets a fact's last value, however often worker set it", async () => {
  const pen = playpen(
    "in x -> a\nnode sum(a)() setdyn=total\nnode show(a)(b) getdyn=total\nout b -> y",
    node("sum", "sum = 0; worker({ n }: Input) { this.facts.set('total', (this.sum += n ?? 0)); }"),
    node("show", "term() { this.out.b.post({ n: Number(this.facts.get('total')) }); }"),
  );
  await pen.runs();
  assert.is(pen.read("output/p/y.csv"), "n\n200010000\n");
});

test("a node can release its own input with an early signal or fact", async () => {
  const pen = playpen(
    "in ${dyn.file} -> a getsig=ready\nnode one(a)(b) setsig=ready setdyn=file\nout b -> y",
    node(
      "one",
      "override init() { this.facts.set('file', 'x'); this.signal('ready'); } override worker() { this.out.b.post(); }",
    ),
  );
  await pen.runs();
  assert.is(pen.read("output/p/y.csv"), numbers(20_000));
  assert.is(pen.typeErrors(), "");
});

test("an output that is waited for is published at once, and a later failure says so", () => {
  const read = 'await this.waitSignals("first"); console.log(readFileSync("output/p/y.csv", "utf8").length);';
  const pen = playpen(
    "in x -> a\nout a -> y name=first\nin y -> b getsig=first\nout b -> z\nnode check(b)()",
    node(
      "check",
      `async init() { ${read} } term() { throw new Error("late"); }`,
      'import { readFileSync } from "node:fs";',
    ),
  );
  assertHas(
    pen.fails("Already published: output/p/y.csv.", "run", "p").stdout,
    String(numbers(20_000).length),
  );
  assert.equal(
    [pen.has("output/p/z.csv"), pen.record().outputs.map(({ node: name, target }) => [name, target])],
    [false, [["first", "output/p/y.csv"]]],
  );
});

test("waits that can never end stop the run, and are named", async () => {
  const pen = playpen("in x -> a getsig=done\nnode one(a)() setsig=done").withStubs();
  await pen.runFails(
    "these waits can never end:\n  in_a waits for the signal done from one\n  one waits for rows of a",
  );
});

const MISTAKES = {
  "": "two: one ended without setting the fact f",
  "init() { this.facts.set('g', 1); }": 'does not declare "g" with setdyn=',
  "init() { this.facts.set('f', { a: [NaN] }); }": "the value.a[0] is NaN, which JSON cannot hold",
  "init() { this.facts.set('f', new Map()); }": "JSON cannot hold",
  "init() { this.facts.set('f', 1); } term() { this.facts.set('f', 2); }": "has been sent and cannot change",
  "async init() { await this.waitSignals('nope'); }": 'nothing in this process sends the signal "nope"',
  "init() { this.param('dyn.other'); }": 'does not declare "other" with getdyn=',
};

for (const [members, message] of Object.entries(MISTAKES)) {
  test(`fails with ${message}`, () =>
    void playpen("node one()() setdyn=f\nnode two()() getdyn=f", node("one", members), node("two", "")).fails(
      message,
      "run",
      "p",
      "--no-check",
    ));
}

test.run();
