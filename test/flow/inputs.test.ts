import { execFileSync } from "node:child_process";
import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema, until } from "../support/playpen.js";

const playpen = (process: string, files = {}) =>
  new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    "src/p.strm": process,
    "input/x.csv": numbers(2),
    ...files,
  });

for (const [target, source] of [
  ["totals.csv", "totals.csv"],
  ["totals compress", "totals"],
  ["Totals", "./totals.csv"],
]) {
  test(`an input reads the output ${target} that it waited for, and no older file of its name`, async () => {
    const old = "n\n99\n";
    const pen = playpen(`in x -> a\nout a -> ${target} name=w\nin ${source} -> b getsig=w\nout b -> y`, {
      "input/totals.csv": old,
      "totals.csv": old,
      "common/totals.csv": old,
      "input/joboptions.json": '{"system": {"lookthroughpath": "common"}}',
    });
    await pen.runs();
    assert.is(pen.read("output/p/y.csv"), numbers(2));
    pen.write({ "src/p.strm": pen.read("src/p.strm").replace("name=w", "name=w exec_when=on") });
    await pen.runFails("has not been written, since no exec_when flag of w is on");
  });
}

for (const link of ["input/x.csv", "input", "input/joboptions.json", "config.yaml"]) {
  test(`a link at ${link} that leads nowhere is an error`, async () => {
    const pen = playpen("in x -> a\nout a -> y", { "x.csv": numbers(1) });
    rmSync(pen.path(link), { force: true, recursive: true });
    symlinkSync("gone", pen.path(link));
    await pen.runFails("leads to gone, which is not there");
  });
}

const CHANGES = {
  overwritten: 'writeFileSync(path, readFileSync(path, "utf8").replaceAll("7", "8"))',
  emptied: "truncateSync(path)",
  "added to": 'appendFileSync(path, "1\\n")',
};

for (const [ending, options] of [
  ["csv", ""],
  ["csv", "threads=2"],
  ["jsonl", ""],
]) {
  test(`a ${ending} input that changes while it is read fails the run ${options}`, async () => {
    const rows =
      ending === "csv" ? numbers(400_000) : numbers(200_000).slice(2).replaceAll(/\d+/g, '{"n":$&}');
    for (const change of Object.values(CHANGES)) {
      const pen = playpen(`in x.${ending} -> a\nnode one(a)(b) ${options}\nout b -> y`, {
        [`input/x.${ending}`]: rows,
        ...node(
          "one",
          `worker({ n }: Input) { const path = "input/x.${ending}"; if (n === 1) ${change}; this.out.b.post(); }`,
          'import { appendFileSync, readFileSync, truncateSync, writeFileSync } from "node:fs";',
        ),
      });
      await pen.runFails(`input/x.${ending} changed while it was being read`);
      assert.not(pen.has("output/p/y.csv"));
    }
  });
}

test("a named pipe is read when its writer comes, and SIGTERM ends the wait for one", async () => {
  const pen = playpen("in pipe.csv -> a\nnode one(a)(b)\nout b -> y", {
    ...node("one", 'init() { console.log("started"); } worker() { this.out.b.post(); }'),
  });
  execFileSync("mkfifo", [pen.path("input/pipe.csv")]);
  const [first, started] = [
    pen.start("run", "p"),
    (run) => until("the start", () => run.stdout.includes("started")),
  ];
  await started(first);
  writeFileSync(pen.path("input/pipe.csv"), numbers(50_000));
  assert.equal([await first.ended, pen.read("output/p/y.csv") === numbers(50_000)], [0, true]);
  const second = pen.start("run", "p");
  await started(second);
  second.child.kill("SIGTERM");
  assert.equal([await second.ended, pen.record().error], [1, "interrupted"]);
});

test("SIGTERM ends a run whose node is stuck in a system call", async () => {
  const pen = playpen(
    "node one()()",
    node(
      "one",
      'init() { writeFileSync("stuck", ""); readFileSync("pipe"); }',
      'import { readFileSync, writeFileSync } from "node:fs";',
    ),
  );
  execFileSync("mkfifo", [pen.path("pipe")]);
  const run = pen.start("run", "p");
  await until("the node", () => pen.has("stuck"));
  run.child.kill("SIGTERM");
  assert.is.not(await run.ended, 0);
  assertHas(pen.record().error, "interrupted");
});

test.run();
