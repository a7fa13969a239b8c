import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema } from "../support/playpen.js";

function playpen(process: string, files = {}) {
  return new Playpen({
    ...schema({ a: "k:int n:num", b: "n:num m:num!", ns: "n:num" }),
    "src/p.strm": process,
    "input/x.csv": numbers(4),
    ...files,
  });
}

const counts = (pen: Playpen, name: string) =>
  ["rowsIn", "rowsOut", "filtered", "skipped", "rejected"].map((key) => pen.record().nodes[name][key]);

test("an input's rows are each passed on, filtered, skipped or rejected", () => {
  const pen = playpen('in x -> a on_error=reject where="n > 1"\nout a -> y', {
    "input/x.csv": 'k,n\n1,1\n2,2\n\n3,x\n4\n"5"x,5\n,\n6,6\n',
  });
  assertHas(
    pen.ok("run", "p").stdout,
    /filtered +skipped +rejected\nin_a +8 +2 +1 +2 +3\n[^]*in_a.rejects.jsonl/,
  );
  assert.equal([pen.read("output/p/y.csv"), counts(pen, "in_a")], ["k,n\n2,2\n6,6\n", [8, 2, 1, 2, 3]]);
  assert.equal(pen.rejects("in_a")[0], {
    place: "input/x.csv:5",
    reason: 'input/x.csv:5:2: column "n": expected a number, got "x"',
    row: "3,x",
  });
  assert.equal(
    pen.rejects("in_a").map(({ row }) => row),
    ["3,x", "4", '"5"x,5'],
  );
});

test("JSON Lines rejects a line that is not JSON, and keeps it as written", async () => {
  const pen = playpen("in x.jsonl -> a on_error=reject\nout a -> y", {
    "input/x.jsonl": '{"k":1,"n":"x"}\n{"k":2,"n\n{"k":3,"n":3}\n',
  });
  await pen.runs();
  assert.equal(
    [pen.read("output/p/y.csv"), pen.rejects("in_a").map(({ row }) => row)],
    ["k,n\n3,3\n", ['{"k":1,"n":"x"}', '{"k":2,"n']],
  );
});

test("more than max_rejects stop the run, and so do faults of more than one row", async () => {
  const run = (text: string) =>
    playpen("in x -> a on_error=reject max_rejects=1\nout a -> y", { "input/x.csv": `k;n\n${text}` });
  await run("1;x\n2;y\n").runFails("more than 1 row rejected (max_rejects)");
  await run('1;"2\n2;3\n').runFails("never closes");
  await run('1;"2\n2;3\n3;"4\n').runFails("after its closing quote");
  await run("1;1,234\n").runFails("decimal=");
});

const NODES = {
  typescript: node(
    "one",
    "worker(input: Input) { this.out.b.post({ m: 0 }); if (input.n === 2) { Object.assign(input, { n: 0 }); throw new Error('two'); } this.out.b.post({ m: input.n === 3 ? NaN : 9 }); }",
  ),
  python: {
    "src/python/oneU.py":
      "class User:\n    def worker(self, t, input):\n        self.B.M = 0\n        self.B.Post()\n        self.B.M = float('nan') if input.N == 3 else 9\n        if input.N == 2: raise ValueError('two')\n        self.B.Post()\n",
  },
};

test("a Python node's rejected and failed rows are known far into a batch", async () => {
  const code =
    "class User:\n    def worker(self, t, input):\n        self.Ns.Post()\n        if input.N % 700 == 0: raise ValueError('no')\n";
  const statements = "in x -> a\nnode one(a)(ns) lang=python on_error=reject\nout ns -> y";
  const pen = playpen(statements, {
    "input/x.csv": numbers(3000).replaceAll(/^.+/gm, (n) => (n === "n" ? "k,n" : `1,${n}`)),
    "src/python/oneU.py": code,
  });
  await pen.runs();
  assert.equal(
    pen.rejects("one").map(({ row }) => row.n),
    [700, 1400, 2100, 2800],
  );
  assert.is(pen.read("output/p/y.csv"), numbers(3000).replaceAll(/^(?:700|1400|2100|2800)\n/gm, ""));
  await pen
    .write({ "src/p.strm": statements.replace("on_error=reject", "") })
    .runFails("row 700 of a (input/x.csv:701)");
});

const BUGS = {
  typescript: node("one", "worker() { this.out.b.post({ m: '1' as never }); }"),
  python: {
    "src/python/oneU.py":
      "class User:\n    def worker(self, t, input):\n        self.B.M = '1'\n        self.B.Post()\n",
  },
};

for (const [lang, files] of Object.entries(NODES)) {
  test(`a ${lang} node's rejected row posts nothing, but a fault in its code stops the run`, async () => {
    const pen = playpen(`in x -> ns\nnode one(ns)(b) lang=${lang} on_error=reject\nout b -> y`, files);
    await pen.runs();
    assert.equal(
      [pen.read("output/p/y.csv"), counts(pen, "one")],
      ["n,m\n1,0\n1,9\n4,0\n4,9\n", [4, 4, 0, 0, 2]],
    );
    const [two, three] = pen.rejects("one");
    assert.equal([two.place, two.row, three.row], ["row 2 of ns (input/x.csv:3)", { n: 2 }, { n: 3 }]);
    assertHas(`${two.reason} ${three.reason}`, /two .*is required, but is NaN/);
    await pen.write(BUGS[lang]).runFails("must be a");
  });
}

test("a step that rejects every one of ten rows, or more than its share, fails the run", async () => {
  const rows = (good: number, bad: number) => ({ "input/x.csv": `${numbers(good)}${"bad\n".repeat(bad)}` });
  const process = (limit: string, options = "") => ({
    "src/p.strm": `in x -> a on_error=reject ${limit}\nnode one(a)(b) on_error=reject ${options}\nout b -> y`,
  });
  const pen = new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    ...node("one", 'worker({ n }: Input) { if (n! > 990) throw new Error("no"); this.out.b.post(); }'),
  });
  await pen.write({ ...process(""), ...rows(0, 9) }).runs();
  for (const threads of ["", "threads=2"]) {
    await pen
      .write({ ...process("", threads), ...rows(0, 10) })
      .runFails("in_a: every one of its 10 rows was rejected");
    await pen
      .write({ ...process("", `${threads} where="n > 990"`), ...rows(1000, 0) })
      .runFails("one: every one of its 10 rows");
    await pen.write({ ...process("max_rejects=1%", threads), ...rows(990, 10) }).runs();
    await pen
      .write(rows(989, 10))
      .runFails("10 of 999 rows were rejected, which is more than 1% (max_rejects)");
    assert.is(pen.read("output/p/y.csv"), numbers(990));
  }
  pen.write(process("max_rejects=101%")).fails("a share such as 1%", "queues");
});

test.run();
