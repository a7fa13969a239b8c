import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, Playpen, schema } from "../support/playpen.js";

const SCHEMA = schema({ a: "n:num c:char", side: "rate:num", b: "n:num c:char rate:num", few: "n:num" });

// Much of the file is quoted line ends, so that blocks keep wanting to end inside a cell.
const cell = fc.constantFrom(
  "plain",
  '"two\nlines"',
  `"${"\n1,x\r\n".repeat(30)}"`,
  '"a ""b"""',
  '5" pipe',
  "Łódź",
  "",
);
const lines = fc
  .sample(cell, { seed: 4, numRuns: 30_000 })
  .map((text, at) =>
    at % 997 === 5 ? "oops,x" : at % 1500 === 7 ? "" : `${at},${at > 20_000 ? "plain" : text}`,
  );
const INPUT = {
  "input/x.csv": `Title\nn,c\n${lines.slice(0, 9000).join("\r\n")}\n${lines.slice(9000).join("\n")}`,
  "input/side.csv": "rate\n2\n3\n",
};

const NODES = {
  typescript: node(
    "work",
    `rate = Number(this.facts.get("base"));
     async init() { for await (const row of this.in.side) this.rate += row.rate!; }
     worker(input: Input) { const n = input.n!;
       this.out.b.post({ rate: n / this.rate });
       if (n % 4001 === 4000 || String(n) === this.param("var.bad", "")) throw new Error("no " + n);
       if (n % 1000 === 0) { this.out.few.post(); this.log(n); }
     }`,
  ),
  python: {
    "src/python/workU.py": `class User:
    def init(self): self.rate = self.facts.get("base") + sum(row.Rate for row in self.Side)
    def worker(self, threadNum, input):
        self.B.Rate = input.N / self.rate
        self.B.Post()
        if input.N % 4001 == 4000: raise ValueError(f"no {input.N}")
        if input.N % 1000 == 0: self.Few.Post()
`,
  },
};

function playpen(lang: string, statements: string) {
  const process = `in side -> side\nnode base()() setdyn=base\n${statements.replace("NODE", `node work(a, side)(b, few) lang=${lang} threads=1 getdyn=base where="n != 9"`)}`;
  return new Playpen({
    ...SCHEMA,
    ...INPUT,
    ...NODES[lang],
    ...node("base", 'init() { this.facts.set("base", 2); }'),
    "src/p.strm": process,
  });
}

/** All that a run leaves behind but its times. */
async function resultOf(pen: Playpen, threads: number) {
  pen.write({ "input/joboptions.json": JSON.stringify({ system: { nodes: { work: threads } } }) });
  const { error } = await pen.run("p", { name: `t${threads}` });
  const { "_run/run.json": record, "_run/report.html": _report, ...files } = pen.tree(`output/t${threads}`);
  const { nodes, queues, failedNode } = JSON.parse(record, (key, value) =>
    key === "seconds" ? undefined : value,
  );
  return error === undefined
    ? { nodes, queues, files }
    : { failedNode, error: error.replace(`t${threads}`, "") };
}

const REJECTING =
  'in x -> a on_error=reject where="n != 8"\nNODE on_error=reject\nout b -> y where="n != 7" delim=";"\nout few -> z.jsonl';

for (const [title, lang, statements] of [
  ["straight from file to file", "typescript", REJECTING],
  ["among other readers", "typescript", `${REJECTING}\nout a -> copy\nout b -> again`],
  ["in Python", "python", REJECTING],
]) {
  test(`any number of threads gives the same bytes, counts and rejects ${title}`, async () => {
    const pen = playpen(lang, statements);
    const one = await resultOf(pen, 1);
    assert.equal([one.nodes.in_a.rejected, one.nodes.work.rejected], [31, 7]);
    for (const threads of [2, 3])
      assert.ok(
        JSON.stringify(await resultOf(pen, threads)) === JSON.stringify(one),
        `${threads} threads differ`,
      );
  });
}

const FAILURES = {
  "in x -> a\nNODE": 'input/x.csv:\\d+:1: column "n"',
  "in x -> a on_error=reject\nNODE":
    "node work failed on row 3,99\\d of a \\(input/x.csv:\\d+\\): no 4000\n.*workU.ts:7",
  "in x -> a on_error=reject max_rejects=20\nNODE on_error=reject": "in_a: more than 20 rows rejected",
};

for (const [statements, message] of Object.entries(FAILURES)) {
  test(`any number of threads gives the same error: ${message}`, async () => {
    const pen = playpen("typescript", `${statements}\nout b -> y\nout few -> z`);
    pen.ok("queues");
    const one = await resultOf(pen, 1);
    assertHas(String(one.error), new RegExp(message));
    assert.equal(await resultOf(pen, 2), one);
  });
}

const MISTAKES = {
  "worker() { const held = []; for (;;) held.push(new Array(1e6).fill(held.length + 0.5)); }":
    "a thread ran out of memory",
  "worker() { process.exit(0); }": "process.exit",
  "worker() { return new Promise<void>(() => {}); }": "nothing will settle",
  "init() { throw new Error('early'); }": "node work failed in init: early",
  "term() { this.out.few.post({ n: 1 }); }": "posts only from worker",
};

for (const [members, message] of Object.entries(MISTAKES)) {
  test(`a thread that fails ends the run cleanly: ${message}`, async () => {
    const pen = new Playpen({
      ...SCHEMA,
      ...node("work", members),
      "input/x.csv": "n,c\n1,a\n",
      "src/p.strm": "in x -> a\nnode work(a)(few) threads=2\nout few -> y",
    });
    pen.env.NODE_OPTIONS = "--max-old-space-size=200";
    await pen.runFails(message);
    assert.equal(Object.keys(pen.tree("output/p")), ["_run/report.html", "_run/run.json"]);
  });
}

for (const [where, body, top] of [
  ["in init", 'init() { throw new Error("no licence"); } worker() {}', ""],
  [
    "as it loads",
    "worker() {}",
    'import { workerData } from "node:worker_threads"; if (workerData) throw new Error("no licence");',
  ],
]) {
  test(`an instance that fails ${where}, before any row has come, gives its own error`, async () => {
    await new Playpen({
      ...SCHEMA,
      ...node(
        "slow",
        "async init() { await new Promise((done) => setTimeout(done, 1000)); this.out.a.post({ n: 1 }); }",
      ),
      ...node("work", body, top),
      "src/p.strm": "node slow()(a)\nnode work(a)(b) threads=2\nout b -> y",
    }).runFails("no licence");
  });
}

test("only a node with a first input and no facts can have threads, and only such a node can be resized", async () => {
  const pen = new Playpen({ ...SCHEMA, "src/p.strm": "node one()() threads=2 setdyn=f" });
  pen.fails(/this node has none[^]*cannot set facts/, "queues");
  await pen
    .write({ "src/p.strm": "node one()()", "input/joboptions.json": '{"system": {"nodes": {"one": 2}}}' })
    .withStubs()
    .runFails("system.nodes.one: only a node with threads=");
});

test.run();
