import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL_TYPES, rowsOf } from "../support/arbitraries.js";
import { duck } from "../support/duckdb.js";
import { startNats, startWorker, stopWorkers } from "../support/nats.js";
import { assertHas, node, Playpen, schema } from "../support/playpen.js";
import { testWithProgram } from "../support/servers.js";

const TABLES = {
  a: "k:char j:int n:num",
  b: "k:char j:int n:num total:num",
  c: "k:char total:num",
  d: "k:char n:num",
};
const RUNNING = "let total = 0; for (const row of rows) this.out.b.post({ total: (total += row.n!) }, row);";
const SMALL = "k,j,n\nb,1,1\né,1,2\n,1,3\nB,2,4\nb,3,5\nb,1,6\n";

function playpen(options: string, body: string, input = SMALL, out = "b", method = "group(rows: Group)") {
  return new Playpen({
    ...schema(TABLES),
    "src/p.strm": `in x -> a\nnode g(a)(${out}) ${options}\nout ${out} -> y`,
    "src/nodes/g/gU.ts": `import { BaseNode, type Group } from "./g.js";\nexport default class extends BaseNode { ${method} { ${body} } }`,
    "input/x.csv": input,
  });
}
const python = (...lines: string[]) => ({
  "src/python/gU.py": `class User:\n    def group(self, rows):\n${lines.map((line) => `        ${line}\n`).join("")}`,
});
const result = async (pen: Playpen) => (
  await pen.runs(),
  pen.read("output/p/y.csv").trim().split("\n").slice(1).join(" ")
);
const many = (rows: number, key: (row: number) => unknown) =>
  `k,j,n\n${Array.from({ length: rows }, (_, row) => `k${String(key(row))},${row},${row % 10}\n`).join("")}`;

test("keys come in order, and rows in their own or the one asked for", async () => {
  assert.is(await result(playpen("by=k", RUNNING)), "B,2,4,4 b,1,1,1 b,3,5,6 b,1,6,12 é,1,2,2 ,1,3,3");
  assert.is(
    await result(playpen("by=K order=-j", RUNNING)),
    "B,2,4,4 b,3,5,5 b,1,1,6 b,1,6,12 é,1,2,2 ,1,3,3",
  );
  assert.is(
    await result(playpen('by=j,k where="n != 2"', RUNNING)),
    "b,1,1,1 b,1,6,7 ,1,3,3 B,2,4,4 b,3,5,5",
  );
  assert.is(
    await result(playpen("by=k", "this.out.c.post({ total: rows.length });", SMALL, "c")),
    "B,1 b,3 é,1 ,1",
  );
  assert.is(await result(playpen("by=k", RUNNING, "k,j,n\n")), "");
});

test("a post copies the row that it is given, as it is by then", async () => {
  const body =
    "rows.reverse(); rows[0].n = 9; this.out.d.post({}, rows[0]); this.out.d.post({}, { ...rows[0], n: 7 }); this.out.d.post({}, rows.at(-1)!);";
  assert.is(
    await result(playpen("by=k", body, "k,j,n\na,1,1\nb,1,2\nb,1,3\n", "d")),
    "a,9 a,7 a,9 b,9 b,7 b,2",
  );
});

test("a running total matches DuckDB's, on any number of threads and in Python", async () => {
  const input = many(60_000, (row) => (row < 20_000 ? "big" : (row * 7919) % 5003));
  const first = playpen("by=k", RUNNING, input);
  const expected = await result(first);
  const rows = await duck(
    `select concat_ws(',', k, j, n, sum(n) over (partition by k order by j)) from '${first.path("input/x.csv")}' order by k, j`,
  );
  assert.is(expected, rows.flat().map(String).join(" "));
  assert.is(await result(playpen("by=k threads=3", RUNNING, input)), expected);
  assert.is(await result(playpen("by=k sorted threads=2", RUNNING, first.read("output/p/y.csv"))), expected);
  const snake = python(
    "total = 0",
    "for row in rows:",
    "    total += row.N",
    "    self.B.Total = total",
    "    self.B.Post(row)",
  );
  assert.is(await result(playpen("by=k lang=python threads=2", "", input).write(snake)), expected);
});

testWithProgram("nats-server", "apt-get install nats-server")("workers give the same groups", async () => {
  const [pen, broker] = [
    playpen(
      "by=k threads=2",
      RUNNING,
      many(30_000, (row) => row % 977),
    ),
    await startNats(),
  ];
  await pen.runs();
  pen.write({ "input/joboptions.json": '{ "system": { "nodes": { "g@big": 2 } } }' });
  const worker = await startWorker(pen, broker.url, "--as", "big");
  pen.ok("run", "p", "--name", "far", "--broker", broker.url);
  await worker.stop();
  await broker.stop();
  assertHas(worker.stderr, "Joined a run");
  assert.is(pen.read("output/far/y.csv"), pen.read("output/p/y.csv"));
});

test("any value is sorted unchanged, and a key of any type starts one group", async () => {
  const pen = new Playpen({
    ...schema({ a: `row:int ${ALL_TYPES}`, b: `row:int ${ALL_TYPES} size:num` }),
    ...node(
      "g",
      "group(rows: Input[]) { for (const row of rows) this.out.b.post({ size: rows.length }, row); }",
    ),
  });
  const { AQueue, BQueue } = await pen.queues();
  const rows = fc
    .sample(rowsOf(ALL_TYPES), { seed: 4, numRuns: 700 })
    .flat()
    .map((each, at) => Object.assign(each, { row: BigInt(at) }));
  await AQueue.writeCsv(pen.path("x.csv"), rows);
  for (const by of "knicbdt".split("")) {
    await pen.write({ "src/p.strm": `in x -> a\nnode g(a)(b) by=${by}\nout b -> y` }).runs();
    const sizes = new Map();
    for (const row of rows) sizes.set(row[by], (sizes.get(row[by]) ?? 0) + 1);
    let seen = 0;
    for await (const row of BQueue.readCsv(pen.path("output/p/y.csv"))) {
      const given = rows[Number(row.row)];
      deepStrictEqual(row, { ...given, size: sizes.get(given[by]) });
      seen++;
    }
    assert.is(seen, rows.length);
  }
});

test("a test gives a node its groups and a seed", () => {
  const pen = playpen(
    "by=k",
    "this.out.c.post({ total: rows.length + this.random(rows[0].k).uniform() });",
    SMALL,
    "c",
  ).write({
    "test/g.test.ts": `import assert from "node:assert/strict";
      import { test } from "node:test";
      import { runNode } from "playpen-gen/testing";
      import G from "../src/nodes/g/gU.js";
      test("groups", async () => {
        const a = [{ k: "b" }, { k: "a" }, { k: "b" }];
        const [first, second] = [await runNode(G, { a }), await runNode(G, { a }, { seed: 1 })];
        assert.deepEqual(first.c.map(({ k, total }) => [k, Math.floor(total ?? 0)]), [["a", 1], ["b", 2]]);
        assert.notDeepEqual(first.c, second.c);
      });`,
  });
  assertHas(pen.ok("test").stdout, /pass 1/);
});

test("sorted keeps the input's order, and fails at a key that comes back", async () => {
  assert.is(
    await result(playpen("by=k sorted", RUNNING, "k,j,n\nz,1,1\nz,1,2\na,1,3\n")),
    "z,1,1,1 z,1,2,3 a,1,3,3",
  );
  const pen = playpen("by=k sorted", RUNNING);
  await pen.runFails('the key k="b" of input/x.csv:2 comes back at input/x.csv:6');
  assert.not.ok(pen.has("output/p/y.csv"));
});

test("an error names its group, and a rejected group goes whole, with its posts", async () => {
  const body = `${RUNNING} if (rows.length > 1) throw new Error("too many");`;
  assertHas(await playpen("by=k", body).runFails("too many"), 'the group k="b"');
  const pen = playpen("by=k on_error=reject", body);
  assert.is(await result(pen), "B,2,4,4 é,1,2,2 ,1,3,3");
  assert.equal([pen.rejects("g").length, pen.record().nodes.g.rejected], [3, 3]);
});

test("a post that needs a row, and a method of the wrong kind, are refused by the types and by the run", async () => {
  const rowless = playpen("by=k", "this.out.b.post({ total: rows.length });");
  await rowless.runFails("the key does not say which row to copy");
  assertHas(rowless.typeErrors(), "gU.ts");
  const worker = playpen("by=k", "", SMALL, "b", "worker()");
  await worker.runFails("needs group(rows) in place of worker");
  assertHas(worker.typeErrors(), "in place of worker");
  await playpen("by=k lang=python", "")
    .write(python("self.B.Post()"))
    .runFails("the key does not say which row to copy");
  await playpen("", "").runFails("it has a method group, which is never called");
});

test("the stubs of nodes with by= compile and forward their rows, and a rename follows by=", async () => {
  const pen = new Playpen({
    ...schema(TABLES),
    "src/p.strm": "in x -> b\nnode g(b)(a) by=k order=-j\nnode h(a)(d) by=k sorted lang=python\nout d -> y",
    "input/x.csv": "k,j,n,total\nb,1,1,\na,1,2,\nb,2,3,\n",
  }).withStubs();
  assert.is(pen.typeErrors(), "");
  assert.is(await result(pen), "a,2 b,3 b,1");
  pen.ok("rename", "field", "j", "month");
  assertHas(pen.read("src/p.strm"), "order=-month");
});

test("options that cannot work are errors at generation", () => {
  for (const [options, message] of [
    ["by=kk", '2:17: error: "kk" is not a field of a'],
    ["order=j", "order is for a node with by="],
    ["sorted", "sorted is for a node with by="],
    ["batch", "batch is for Python nodes"],
    ["batch=all lang=python threads=2", "cannot go with threads="],
  ])
    playpen(options, "").fails(message, "queues");
});

test.after(stopWorkers);
test.run();
