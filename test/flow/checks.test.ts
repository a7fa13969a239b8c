import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, numbers, Playpen, schema } from "../support/playpen.js";

const playpen = (statements: string) =>
  new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    "src/p.strm": `in x -> a\nout a -> y\n${statements}`,
    "input/x.csv": numbers(9),
  });

test("every failed check is reported with its rows, and nothing is published", async () => {
  const pen = playpen(
    "check small select * from a where n > ${var.most};\ncheck fine select * from a where n < 0;\ncheck no_one select '<b>' as tag from a where n = 1;",
  );
  const { stderr } = pen.fails(
    "the check small has found 7 rows, listed in output/p/_run/small.failures.csv",
    "run",
    "p",
    "--var",
    "most=2",
  );
  assertHas(stderr, "the check no_one has found 1 row");
  assert.not.ok(pen.has("output/p/y.csv"));
  assert.is(pen.read("output/p/_run/small.failures.csv").split("\n").length, 9);
  assert.equal(
    pen.record().checks.map(({ name, status, rows }) => [name, status, rows]),
    [
      ["small", "failed", 7],
      ["fine", "passed", 0],
      ["no_one", "failed", 1],
    ],
  );
  assertHas(pen.read("output/p/_run/report.html"), /<td>no_one<[^]*&lt;b&gt;/);
});

test("a warning lets the run go on, and a check's file is never an earlier run's", async () => {
  const pen = playpen("check small select * from a where n > 8; severity=warn");
  assertHas(pen.ok("run", "p").stderr, "warning: the check small has found 1 row");
  assert.equal(
    [pen.read("output/p/y.csv"), pen.read("output/p/_run/small.failures.csv")],
    [numbers(9), "n\n9.0\n"],
  );
  assertHas(pen.write({ "input/x.csv": numbers(8) }).ok("run", "p").stdout, "1 of 1 check passed");
  assert.not.ok(pen.has("output/p/_run/small.failures.csv"));
  await pen.write({ "input/x.csv": "n\nx\n" }).runFails("input/x.csv:2");
  assert.is(pen.record().checks[0].status, "not run");
});

test("an output that a step waits for is not published before a check that can end first", async () => {
  const after = "in y.csv -> b getsig=written\nout b -> z";
  const pen = playpen("").write({
    "src/p.strm": `in x -> a\nout a -> y name=written\n${after}\ncheck small select * from a where n > 8;\ncheck later select * from b where n > 8;`,
  });
  await pen.runFails("the check small");
  assert.not.ok(pen.has("output/p/y.csv"));
  await pen.write({ "input/x.csv": numbers(8) }).runs();
  assert.is(pen.read("output/p/z.csv"), numbers(8));
});

test("a check is bound at generation", () => {
  for (const [statement, message] of [
    ["check select * from a;", "the check's name"],
    ["check c select m from a;", /3:16: error: .*\bm\b/],
    ["check c select * from a into b;", "a check has no into"],
    ["check c select * from a; severity=fatal", "severity"],
    ["check c select * from a;\ncheck C select * from a;", /4:7: error/],
  ] as const)
    playpen(statement).fails(message, "queues");
});

test.run();
