import { test } from "uvu";
import * as assert from "uvu/assert";
import { node, numbers, Playpen, schema } from "../support/playpen.js";

const TINY = { "input/joboptions.json": '{"system": {"bufferlen": 2}}' };

function playpen(process: string, files = {}) {
  const tables = {
    a: "n:num",
    b: "n:num",
    c: "n:num",
    "shared nofanout": "n:num",
    tagged: "n:num by:char",
    curves: "n:num curve:array",
    copies: "n:num curve:array",
  };
  return new Playpen({ ...schema(tables), "src/p.strm": process, "input/x.csv": numbers(5000), ...files });
}

const tagger = (name: string, pause = "") =>
  node(name, `async worker({ n }: Input) { ${pause} this.out.tagged.post({ by: "${name}" }); }`);
const rowsBy = (pen: Playpen, name: string) =>
  [...pen.read("output/p/y.csv").matchAll(new RegExp(`^(\\d+),${name}$`, "gm"))].map(([, n]) => Number(n));

test("a straight line keeps its order, and is counted", () => {
  const pen = playpen("in x -> a\nnode one(a)(b)\nnode two(b)(c)\nout c -> y").withStubs();
  const { stdout } = pen.ok("run", "p");
  assert.is(pen.read("output/p/y.csv"), numbers(5000));
  assert.match(stdout, /two +5,000 +5,000\n[^]*Wrote output\/p\/y.csv/);
  const { status, nodes, inputs, outputs } = pen.record();
  assert.equal(
    [status, inputs.map(({ source }) => source), outputs.map(({ target }) => target)],
    ["succeeded", ["input/x.csv"], ["output/p/y.csv"]],
  );
  assert.equal(Object.keys(nodes), ["in_a", "one", "two", "out_c"]);
  assert.equal(
    [nodes.one.rowsIn, nodes.one.rowsOut, nodes.one.rejected, typeof nodes.one.seconds],
    [5000, 5000, 0, "number"],
  );
});

test("inputs to one queue are appended in the order of their statements", async () => {
  const pen = playpen("in x -> a\nin z.csv -> a\nout a -> y", { "input/z.csv": "n\n0\n" });
  await pen.runs();
  assert.is(pen.read("output/p/y.csv"), `${numbers(5000)}0\n`);
  assert.equal(Object.keys(pen.record().nodes), ["in_a_x", "in_a_z", "out_a"]);
});

test("fan-out gives every reader every row, and fan-in keeps each path's order", async () => {
  const pen = playpen("in x -> a\nnode one(a)(tagged)\nnode two(a)(tagged)\nout tagged -> y", {
    ...tagger("one"),
    ...tagger("two"),
  });
  await pen.runs();
  for (const name of ["one", "two"]) assert.is(`n\n${rowsBy(pen, name).join("\n")}\n`, numbers(5000));
});

test("round robin gives each row to one reader, reaches all with few rows, and gives a slow one less", async () => {
  const pen = playpen("in x -> shared\nnode one(shared)(tagged)\nnode two(shared)(tagged)\nout tagged -> y", {
    ...tagger("one"),
    ...tagger("two", "if (n! % 21 === 0) await new Promise((resolve) => setTimeout(resolve, 5));"),
    ...TINY,
    "input/x.csv": numbers(20_000),
  });
  await pen.runs();
  const [one, two] = [rowsBy(pen, "one"), rowsBy(pen, "two")];
  assert.is(`n\n${[...one, ...two].toSorted((a, b) => a - b).join("\n")}\n`, numbers(20_000));
  assert.ok(two.length > 0 && two.length < one.length);
  await pen.write({ "input/x.csv": numbers(4), "input/joboptions.json": "{}" }).runs();
  assert.equal(
    [rowsBy(pen, "one"), rowsBy(pen, "two")],
    [
      [1, 2],
      [3, 4],
    ],
  );
});

test("one source can feed both sides of a join through tiny queues", async () => {
  const join =
    "sum = 0; async init() { for await (const row of this.in.b) this.sum += row.n!; } worker({ n }: Input) { this.out.c.post({ n: n! + this.sum - 12502500 }); }";
  const pen = playpen("in x -> a\nnode side(a)(b)\nnode join(a, b)(c)\nout c -> y", {
    ...node("join", join),
    ...TINY,
  }).withStubs();
  await pen.runs();
  assert.is(pen.read("output/p/y.csv"), numbers(5000));
  assert.equal(Object.keys(pen.tree("output/p")), ["_run/report.html", "_run/run.json", "y.csv"]);
});

test("a side input that is left early, or never read, releases its writer", async () => {
  const pen = playpen("in x -> a\nin x -> b\nin x -> shared\nnode first(a, b, shared)(c)\nout c -> y", {
    ...node(
      "first",
      "async init() { for await (const row of this.in.b) break; } worker() { this.out.c.post(); }",
    ),
    ...TINY,
  });
  await pen.runs();
  assert.is(pen.read("output/p/y.csv"), numbers(5000));
});

test("a node with the null queue is a source or a sink, with or without drain", () => {
  for (const pause of ["", "await this.drain();"]) {
    const pen = playpen("node make(null)(a)\nnode add(a)()\nout a -> y", {
      ...node(
        "make",
        `async init() { for (let n = 1; n <= 20000; n++) { this.out.a.post({ n }); ${pause} } } worker() { throw new Error("called"); }`,
      ),
      ...node(
        "add",
        "sum = 0; worker({ n }: Input) { this.sum += n!; } term() { this.log('sum', this.sum); console.log('printed'); }",
      ),
    });
    assert.match(pen.ok("run", "p").stdout, /^printed\n/);
    assert.is(pen.read("output/p/y.csv"), numbers(20_000));
    assert.is(pen.read("output/p/_run/add.log"), "sum 200010000\n");
  }
});

test("a slow reader holds its writer back, and nothing spills", async () => {
  const spills =
    'readdirSync("output/p/_run", { recursive: true }).filter((name) => name.includes("spill")).length';
  const pen = playpen("node make()(a)\nnode slow(a)(b)\nout b -> y", {
    ...node(
      "make",
      "async init() { for (let n = 1; n <= 200; n++) { globalThis.made = n; this.out.a.post({ n }); await this.drain(); } }",
      "declare global { var made: number; }",
    ),
    ...node(
      "slow",
      `lead = 0; async worker({ n }: Input) { await new Promise(setImmediate); this.lead = Math.max(this.lead, globalThis.made - n!); }
       term() { this.out.b.post({ n: this.lead }); this.out.b.post({ n: ${spills} }); }`,
      'import { readdirSync } from "node:fs";',
    ),
    ...TINY,
  });
  await pen.runs();
  assert.match(pen.read("output/p/y.csv"), /^n\n[1-4]\n0\n$/);
});

test("nothing that a node does to a row or an array reaches another node", async () => {
  const pen = playpen(
    "node make()(curves)\nnode vandal(curves)(null)\nnode copy(curves)(copies)\nout copies -> y\nout curves -> z",
    {
      ...node(
        "make",
        "init() { const row = { n: 1, curve: [1] }; this.out.curves.post(row); row.curve[0] = row.n = 2; this.out.curves.post(row); row.curve.push(9); }",
      ),
      ...node("vandal", "worker(input: Input) { input.n = -1; input.curve[0] = -1; }"),
      ...node("copy", "worker(input: Input) { this.out.copies.post(); input.curve[0] = -2; }"),
    },
  );
  await pen.runs("p", { check: false });
  for (const name of ["y", "z"]) assert.is(pen.read(`output/p/${name}.csv`), "n,curve\n1,[1]\n2,[2]\n");
});

test("async calls never overlap, and only worker copies from the input", async () => {
  const pause =
    "if (this.busy) throw new Error('overlap'); this.busy = true; await new Promise(setImmediate); this.busy = false;";
  const methods = ["init", "worker", "term"].map(
    (name) =>
      `async ${name}() { ${pause} this.out.tagged.post({ ${name === "worker" ? "" : "n: null, "}by: "${name}" }); }`,
  );
  const pen = playpen("in x -> a\nnode one(a)(tagged)\nout tagged -> y", {
    ...node("one", `busy = false;\n${methods.join("\n")}`),
    "input/x.csv": numbers(2),
  });
  await pen.runs();
  assert.is(pen.read("output/p/y.csv"), "n,by\n,init\n1,worker\n2,worker\n,term\n");
});

test("work that outlasts its call may post rows that need nothing copied", () => {
  const members = `pending: Promise<void>[] = [];
    worker({ n }: Input) { this.pending.push(new Promise(setImmediate).then(() => this.out.tagged.post({ n }))); }
    async term() { await Promise.all(this.pending); }`;
  const pen = playpen("in x -> a\nnode one(a)(tagged)\nout tagged -> y", {
    ...node("one", members),
    "input/x.csv": `Title\n${numbers(2)}`,
  });
  assert.match(pen.ok("run", "p").stdout, "in_a passed over 1 row above its header");
  assert.is(pen.read("output/p/y.csv"), "n,by\n1,\n2,\n");
});

test("readers of a round robin cannot have different filters", () => {
  playpen('in x -> shared\nout shared -> y where="n > 2"\nout shared -> z where="n <= 2"').fails(
    "drop rows by chance",
    "queues",
  );
});

test.run();
