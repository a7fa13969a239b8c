import { chmodSync, chownSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { duck } from "../support/duckdb.js";
import { assertHas, GEN, node, numbers, Playpen, schema, tempFolder } from "../support/playpen.js";

function playpen(statements: string, files = {}) {
  return new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    "src/p.strm": `in x -> a\n${statements}`,
    "input/x.csv": numbers(1),
    ...files,
  });
}

function stoppedAt(pen: Playpen, step: number, signal: string) {
  rmSync(pen.path("steps"), { force: true });
  pen.env = { AT_STEP: String(step), SIGNAL: signal, STEPS: pen.path("steps") };
  const result = pen.exec(process.execPath, [
    "--require",
    join(import.meta.dirname, "../support/at-step.cjs"),
    GEN,
    "run",
    "p",
  ]);
  return { ...result, steps: pen.read("steps").trim().split("\n") };
}

const results = (pen: Playpen) =>
  Object.fromEntries(Object.entries(pen.tree("output/p")).filter(([path]) => !path.startsWith("_run")));

for (const fault of ["SIGKILL", "EIO"]) {
  test(`files are put back after ${fault} between two renames`, () => {
    const pen = playpen("out a -> y\nout a -> fresh\nout a -> z");
    const second = stoppedAt(
      pen.write({ "output/p/y.csv": "", "output/p/z.csv": "" }),
      0,
      fault,
    ).steps.findIndex((step) => /^rename .*z.csv/.test(step));
    rmSync(pen.path("output/p/fresh.csv"));
    const { status, stderr } = stoppedAt(pen.write({ "input/x.csv": numbers(2) }), second + 1, fault);
    if (fault === "EIO") {
      assert.is(status, 1);
      assertHas(
        stderr,
        "cannot replace output/p/z.csv: input/output error\np failed. No output was changed.",
      );
    } else {
      assert.equal([pen.read("output/p/y.csv"), pen.read("output/p/z.csv")], [numbers(2), numbers(1)]);
      pen
        .write({ "src/p.strm": "oops" })
        .fails("output/p/y.csv, output/p/fresh.csv has been put back", "-q", "run", "p");
    }
    assert.equal(results(pen), { "y.csv": numbers(1), "z.csv": numbers(1) });
    assert.equal(pen.record().earlierRuns.length, 1);
  });
}

test("a retry does the work again if it appends nothing, and another environment makes it no retry", async () => {
  for (const [mode, floor, status, rows] of [
    ["replace", "1", 0, "1 2"],
    ["append", "2", 1, "1 2 1 2"],
  ] as const) {
    const pen = playpen(
      `out a -> t db=duckdb(file="t.duckdb") create mode=${mode} where="n >= \${env.FLOOR ?? 1}"\nout a -> y`,
      { "input/x.csv": numbers(2) },
    );
    const rename = stoppedAt(pen, 0, "SIGKILL").steps.findIndex((step) => /^rename .*y.csv/.test(step));
    stoppedAt(pen, rename + 1, "SIGKILL");
    pen.env = floor === "1" ? {} : { FLOOR: floor };
    const retry = pen.gen("run", "p");
    assertHas(retry.stderr, "its commit is now complete");
    assert.not.match(retry.stderr, "nothing left to do");
    assert.equal(
      [retry.status, (await duck("from t", pen.path("t.duckdb"))).flat().map(Number).join(" ")],
      [status, rows],
    );
    if (status === 0) assert.is(pen.record().outputs.length, 2);
  }
});

test("a full disk under a DuckDB target publishes nothing", async () => {
  const pen = playpen('out a -> y where="n < 3"\nout a -> t db=duckdb(file="o.duckdb") create');
  await pen.runs();
  pen.write({ "input/x.csv": numbers(60_000) });
  // The staged rows fit under this limit, and DuckDB's log of them does not.
  await duck("alter table t add pad text default repeat('x', 99)", pen.path("o.duckdb"));
  const { status, stderr } = pen.exec("bash", [
    "-c",
    'ulimit -f 900 && exec "$@"',
    "-",
    process.execPath,
    GEN,
    "run",
    "p",
  ]);
  assertHas(stderr, /DuckDB: .*Failed to commit[^]*No output was changed/);
  assert.equal(
    [status, results(pen), await duck("select n from t", pen.path("o.duckdb"))],
    [1, { "y.csv": numbers(1) }, [[1]]],
  );
});

test("two runs that publish the same files at once leave those of one of them", async () => {
  const folder = tempFolder();
  const pen = playpen(
    Array.from({ length: 40 }, (_, at) => `out a -> ${folder}/${at}.csv where="n == \${var.n}"`).join("\n"),
    { "input/x.csv": numbers(3) },
  );
  const runs = [1, 2, 3].map((n) => pen.start("run", "p", "--name", `r${n}`, "--var", `n=${n}`));
  assert.equal(await Promise.all(runs.map(({ ended }) => ended)), [0, 0, 0]);
  assert.is(new Set(readdirSync(folder).map((name) => pen.exec("cat", [join(folder, name)]).stdout)).size, 1);
});

test("a run that cannot start is recorded as failed, with the run whose outputs are still there", async () => {
  const pen = playpen(
    "name Monthly\nnode one(a)(b)\nout b -> y",
    node("one", "worker() { this.out.b.post(); }"),
  );
  await pen.runs();
  const [good, { startedAt }] = [pen.tree("src"), pen.record("Monthly")];
  for (const [files, status, cause, ...args] of [
    [node("one", "worker( {"), 1, "oneU.ts:5"],
    [{ "src/p.strm": "nmae Monthly" }, 1, "unknown statement"],
    [{ "src/dictionary.csv": "" }, 1, "dictionary.csv"],
    [{}, 2, "var.month", "--var", "month=3"],
    [{}, 1, "cannot read none.json", "--options", "none.json"],
  ] as const) {
    const { status: got, stderr } = pen
      .write(Object.fromEntries(Object.entries(good).map(([path, text]) => [`src/${path}`, text])))
      .write(files)
      .gen("run", "p", ...args);
    const record = pen.record("Monthly");
    assertHas(stderr, `Still from the run of ${startedAt}: output/Monthly/y.csv.`);
    assertHas(record.error, cause);
    assert.equal([got, record.status, record.earlierRuns.length], [status, "failed", 1]);
    assert.is(
      JSON.parse(pen.read(`output/Monthly/_run/${record.earlierRuns[0].record}`)).startedAt,
      startedAt,
    );
    assertHas(pen.read("output/Monthly/_run/report.html"), "Still from the run of");
  }
  await pen.runFails("there is no process", "slip");
  assert.equal(readdirSync(pen.path("output")), ["Monthly"]);
});

test("an earlier file at a disabled output's target moves to the history, when the run succeeds", async () => {
  const elsewhere = join(tempFolder(), "far.csv");
  const pen = playpen(
    `out a -> y\nout a -> sub/audit compress exec_when=audit\nout a -> ${elsewhere} exec_when=audit
     out a -> either exec_when=audit\nout a -> either exec_when=plain\nout a -> \${var.unset} exec_when=never`,
    { "output/p/notes.txt": "mine" },
  );
  await pen.runs("p", { execWhen: ["audit"] });
  await pen.write({ "input/x.csv": "n\nbad\n" }).runFails("bad");
  assert.ok(pen.has("output/p/sub/audit.csv.gz"));
  await pen.write({ "input/x.csv": numbers(2) }).runs("p", { execWhen: ["plain"] });
  assert.equal(results(pen), { "either.csv": numbers(2), "notes.txt": "mine", "y.csv": numbers(2) });
  assert.is(
    readdirSync(pen.path("output/p/_run/history")).filter((name) => name.endsWith("-sub-audit.csv.gz"))
      .length,
    1,
  );
  assert.ok(statSync(elsewhere).isFile());
});

test("a replaced file keeps its owner, group and mode, and a read-only one is refused", async () => {
  const pen = playpen("out a -> y", { "output/p/y.csv": "old" });
  const path = pen.path("output/p/y.csv");
  if (process.getuid?.() === 0) chownSync(path, 1234, 4242);
  chmodSync(path, 0o640);
  const access = () => (({ uid, gid, mode }) => [uid, gid, mode])(statSync(path));
  const before = access();
  await pen.runs();
  assert.equal([pen.read("output/p/y.csv"), access()], [numbers(1), before]);
  chmodSync(path, 0o444);
  await pen.write({ "input/x.csv": numbers(2) }).runFails("cannot write output/p/y.csv: it is read-only");
  assert.is(pen.read("output/p/y.csv"), numbers(1));
});

test("nothing is published over the playpen's own files, by any path", async () => {
  const pen = playpen("out a -> ${var.x}", {
    "src/q.strm": "in x -> a\nout a -> t db=duckdb(file=${var.x}) create",
  });
  pen.ok("queues");
  mkdirSync(pen.path("output/p"), { recursive: true });
  symlinkSync("../../src", pen.path("output/p/link"));
  symlinkSync("../../src/new.csv", pen.path("output/p/dangling.csv"));
  const before = pen.tree("src");
  for (const path of [
    "../../src/dictionary",
    "../../SRC/deep/new",
    "link/tables",
    pen.path("src/tables.csv"),
  ])
    await pen.runFails("src/ holds the playpen's own sources", "p", { vars: { x: path } });
  await pen.runFails("which is not there", "p", { vars: { x: "dangling" } });
  await pen.runFails("_run/ holds", "p", { vars: { x: "../other/_run/run.json" } });
  await pen.runFails("own package.json", "p", { vars: { x: "../../package.json" } });
  await pen.runFails("src/ holds", "q", { vars: { x: "src/o.duckdb" } });
  assert.equal(pen.tree("src"), before);
});

test.run();
