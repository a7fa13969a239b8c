import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema } from "../support/playpen.js";

const TABLES = {
  a: "id:char n:num",
  b: "id:char n:num m:num",
  c: "id:char n:num m:num",
  d: "id:char n:num m:num",
  e: "id:char m:num",
  total: "m:num",
};

function playpen(process: string, files = {}) {
  return new Playpen({
    ...schema(TABLES),
    "src/p.strm": process,
    "input/x.csv": "id,n\n0042,1\n7,5\n0042,2\n",
    ...files,
  });
}

const traced = (pen: Playpen, where: string) => pen.gen("-q", "run", "p", "--trace", where);

test("it shows what threaded, Python, group and SQL nodes have changed, in the order of the flow", async () => {
  const pen = playpen(
    `out e -> y\nsql select id, sum(m) as m from d into e group by id; name=sums\nsql select sum(m) as m from d into total; name=all\nout total -> z
    node running(c)(d) by=id\nnode snake(b)(c) lang=python\nnode twice(a)(b) threads=2\nin x -> a`,
    {
      ...node("twice", "worker({ n }) { this.out.b.post({ m: 2 * n }); }"),
      ...node(
        "running",
        "group(rows) { let m = 0; for (const row of rows.toReversed()) this.out.d.post({ m: (m += row.m) }, row); }",
      ),
      "src/python/snakeU.py":
        "class User:\n    def worker(self, threadNum, input):\n        self.C.N = None if input.N == 1 else input.N\n        self.C.Post()\n",
    },
  );
  await pen.runs();
  const before = pen.tree("output/p");
  const { stdout, stderr, status } = traced(
    pen.write({ "input/x.csv": "id,n\n0042,1\n7,6\n0042,2\n" }),
    "id == '0042'",
  );
  assert.is(
    stdout,
    `in_a: sent 2 rows to a
    id="0042", n=1
    id="0042", n=2
twice: sent 2 rows to b
    from row 1: +m=2
    from row 2: +m=4
snake: sent 2 rows to c
    from row 1: n: 1 -> missing
    from row 2: unchanged
running: sent 2 rows to d
    from row 2: unchanged
    from row 1: m: 2 -> 6
sums: sent 1 row to e
    id="0042", m=10
out_e: would write 1 row
all: total lacks a field of the test, so the trace cannot follow

`,
  );
  assertHas(stderr, "not a trace of the run p as it was published, since these differ: the input in_a");
  assert.is(status, 0);
  const after = Object.entries(pen.tree("output/p"));
  assert.equal(Object.fromEntries(after.filter(([path]) => !path.startsWith("_run/trace/"))), before);
  assertHas(pen.read("output/p/_run/trace/report.html"), "<del>2</del> <ins>6</ins>");
});

test("it names the step that has filtered, rejected or dropped a row", async () => {
  const pen = playpen(
    'in x -> a on_error=reject where="n != 1"\nnode one(a)(b) on_error=reject where="n != 2" threads=2\nout b -> y where="n != 5"',
    {
      ...node(
        "one",
        "worker({ n }) { if (n === 3) throw new Error('three'); if (n !== 4) this.out.b.post({}); }",
      ),
      "input/x.csv": "n,id\n1,a\n2,b\n3,c\n4,d\n5,e\nbad,f\n1,2,3\n6,g\n",
    },
  );
  const told = (id: string) => traced(pen, `id == '${id}'`).stdout;
  assertHas(
    told("a"),
    /^in_a: its where filtered out 1 row\n +id="a", n=1\nin_a: rejected 1 row that could not be tested\n +input\/x.csv:8: .*3 cells.*\n\n$/,
  );
  assertHas(told("b"), /one: its where filtered out 1 row\n.*\n\n$/);
  assertHas(told("c"), /one: rejected 1 row\n +row \d of a \(input\/x.csv:4\): .*three\n\n$/);
  assertHas(told("d"), /one: sent no such row to b\n\n$/);
  assertHas(told("e"), /out_b: its where filtered out 1 row\n.*\n\n$/);
  assertHas(told("f"), /^in_a: rejected 1 row\n +input\/x.csv:7:1: .*"bad"/);
  assert.equal(
    Object.keys(pen.tree("output")).filter((path) => !path.startsWith("p/_run/trace/")),
    [],
  );
});

test("it bounds what it keeps and prints, and hides secrets", async () => {
  const pen = new Playpen({
    ...schema({ a: "n:num", b: "n:num text:char" }),
    "src/p.strm": "in x -> a\nnode one(a)(b) threads=2\nout b -> y",
    "input/x.csv": numbers(50_000),
    ...node("one", 'worker() { this.out.b.post({ text: this.param("env.KEY") + "x".repeat(500) }); }'),
  });
  pen.env = { KEY: "very-private" };
  const { stdout } = traced(pen, "n > 10");
  assertHas(stdout, /in_a: sent 49,990 rows to a\n +n=11\n(.*\n){4} +and 49,985 more\n/);
  assertHas(stdout, /text="\$\{env.KEY\}x+"… \(510 characters/);
  assert.ok(stdout.length < 1500);
  const files = JSON.stringify(pen.tree("output"));
  assert.ok(files.length < 100_000 && !files.includes("very-private"));
  assertHas(traced(pen, "n < 0").stdout, "No row in any queue passes n < 0");
});

test("an output that is waited for is read without being published", async () => {
  const pen = playpen(
    `in x -> a\nout a -> mid.csv name=mid\nout a -> "by/{id}.csv" name=by\nin mid.csv -> e getsig=mid columns="m=n" name=again\nin by/*.csv -> total getsig=by columns="m=n" name=parts\nout e -> y\nout total -> z`,
    { "output/p/mid.csv": "id,n\n7,999\n" },
  );
  const { trace, error } = await pen.run("p", { trace: "m == 5" });
  assert.is(error, undefined);
  assert.equal(
    trace?.steps
      .filter(({ step }) => /again|parts/.test(step))
      .map(({ sent }) => Object.values(sent)[0]?.count),
    [1, 1],
  );
  assert.equal([pen.read("output/p/mid.csv"), pen.has("output/p/by")], ["id,n\n7,999\n", false]);

  pen.write({
    "src/p.strm":
      'in x -> a\nout a -> t db=duckdb(file="o.duckdb") create name=put\nin t -> e db=duckdb(file="o.duckdb") getsig=put\nout e -> y',
  });
  const { stdout, stderr } = traced(pen, "id == '7'");
  assertHas(stdout + stderr, /put: would write 1 row[^]*the trace ends here: this input waits for t/);
  assert.not(pen.has("o.duckdb"));
});

test("a mistake in the test is told, and leaves nothing", () => {
  const pen = playpen("in x -> a\nout a -> y\nin z -> total\nout total -> z");
  for (const [where, message] of [
    ["idd == '1'", 'at character 1: "idd" is not a field of any queue of p; did you mean "id"?'],
    ["id = '1'", 'did you mean "=="?'],
    ["id == 42", "text"],
    ["n == m", "no queue of p has all of n, m"],
  ]) {
    const { status, stderr } = traced(pen, where);
    assertHas(stderr, message);
    assert.is(status, 2);
  }
  assert.not(pen.has("output"));
});

test.run();
