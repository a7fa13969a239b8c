import { chmodSync, lstatSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, GEN, node, numbers, Playpen, schema, until } from "../support/playpen.js";

const WAIT = `writeFileSync("waiting", ""); while (!existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 10));`;

function playpen(term: string, outputs = "out b -> y\nout b -> z.csv.gz") {
  return new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    "src/p.strm": `in x -> a\nnode one(a)(b)\n${outputs}`,
    "input/x.csv": numbers(200_000),
    "output/p/y.csv": "old",
    ...node(
      "one",
      `worker() { this.out.b.post(); } async term() { ${term} }`,
      'import { existsSync, mkdirSync, writeFileSync } from "node:fs";',
    ),
  });
}

function assertClean(pen: Playpen, contents: string, others: string[] = []) {
  assert.equal(readdirSync(pen.path("output/p")).toSorted(), ["_run", "y.csv", ...others]);
  assert.equal(
    readdirSync(pen.path("output/p/_run")).filter((name) => name !== "history"),
    ["report.html", "run.json"],
  );
  assert.ok(pen.read("output/p/y.csv") === contents);
}

for (const [state, term] of Object.entries({
  waiting: WAIT,
  "in an endless loop": 'writeFileSync("waiting", ""); for (;;);',
})) {
  test(`Ctrl-C leaves every target as it was, with a node ${state}`, async () => {
    const pen = playpen(term);
    const run = pen.start("run", "p");
    await until("the node", () => pen.has("waiting"));
    run.child.kill("SIGINT");
    assert.is(await run.ended, 1);
    assertClean(pen, "old");
    assert.equal([pen.record().status, pen.record().error], ["failed", "interrupted"]);
  });
}

test("kill -9 leaves every target as it was, and the next run clears up", async () => {
  const pen = playpen(WAIT);
  const run = pen.start("run", "p");
  await until("the node", () => pen.has("waiting"));
  run.child.kill("SIGKILL");
  await run.ended;
  assert.equal([pen.read("output/p/y.csv"), pen.has("output/p/z.csv.gz")], ["old", false]);
  assert.ok(Object.keys(pen.tree("output/p/_run")).some((path) => path.includes("output-")));
  await pen.write({ go: "" }).runs();
  assertClean(pen, numbers(200_000), ["z.csv.gz"]);
  assertHas(Object.values(pen.tree("output/p/_run/history")).join(), "was killed");
});

for (const target of ["y", "y.csv.gz"]) {
  test(`a write that the disk refuses leaves ${target} as it was`, () => {
    const pen = playpen("", `out b -> ${target}`);
    pen.ok("queues");
    // Past this limit a write fails just as it does on a full disk.
    const { status, stderr } = pen.exec("bash", [
      "-c",
      'ulimit -f 200 && exec "$@"',
      "-",
      process.execPath,
      GEN,
      "run",
      "p",
    ]);
    assertHas(stderr, /^error: out_b: cannot write output\/p\/y.csv.*: file too large\np failed/);
    assert.is(status, 1);
    assertClean(pen, "old");
  });
}

test("a second run of the same name is refused while the first is alive", async () => {
  const pen = playpen(WAIT);
  const runs = [pen.start("run", "p"), pen.start("run", "p"), pen.start("run", "p", "--name", "other")];
  assert.is(await Promise.race(runs.map(({ ended }) => ended)), 1);
  assertHas(runs[0].stderr + runs[1].stderr, "a run named p is still going");
  pen.write({ go: "" });
  assert.equal(
    (await Promise.all(runs.map(({ ended }) => ended))).toSorted((a, b) => a - b),
    [0, 0, 1],
  );
  assertClean(pen, numbers(200_000), ["z.csv.gz"]);
  assert.is(pen.record().status, "succeeded");
});

test("if one target cannot be published, none is", async () => {
  const pen = playpen('mkdirSync("output/p/z.csv.gz");');
  await pen.runFails("z.csv.gz: it exists and is not a regular file");
  assert.equal(
    [readdirSync(pen.path("output/p")).toSorted(), pen.read("output/p/y.csv")],
    [["_run", "y.csv", "z.csv.gz"], "old"],
  );
  rmSync(pen.path("output/p/z.csv.gz"), { recursive: true });
  await pen.runs("p", { resume: true });
  assertClean(pen, numbers(200_000), ["z.csv.gz"]);
});

test("a replaced file keeps its mode, a link is followed, and earlier records are kept", async () => {
  const pen = playpen("", "out b -> y\nout b -> link").write({ "real.csv": "old" });
  chmodSync(pen.path("output/p/y.csv"), 0o600);
  symlinkSync(pen.path("real.csv"), pen.path("output/p/link.csv"));
  await pen.runs();
  const first = ["report.html", "run.json"].map((file) => pen.read(`output/p/_run/${file}`));
  await pen.runs();
  assert.is(statSync(pen.path("output/p/y.csv")).mode & 0o777, 0o600);
  assert.ok(
    lstatSync(pen.path("output/p/link.csv")).isSymbolicLink() && pen.read("real.csv") === numbers(200_000),
  );
  assert.equal(Object.values(pen.tree("output/p/_run/history")), first);
});

test.run();
