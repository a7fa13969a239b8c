import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, GEN, node, numbers, Playpen, schema, stopRunning, until } from "../support/playpen.js";

const ESCAPE = "\x1b";

/** A process whose node stops at row 3,000 of 4,000, and keeps its thread busy until the file `go` is there. */
function stalling(statement = "in x -> a\nnode one(a)(a2)") {
  return new Playpen({
    ...schema({ a: "n:num", a2: "n:num" }),
    "src/p.strm": `${statement}\nout a2 -> y`,
    "input/x.csv": numbers(4000),
    ...node(
      "one",
      'override worker({ n }: Input) { while (n === 3001 && !existsSync("go")); if (n === 3001) console.log("from the node"); this.out.a2.post(); }',
      'import { existsSync } from "node:fs";',
    ),
  });
}

/** Starts `gen` on a terminal of its own, with Python's help. */
function onTerminal(pen: Playpen, ...args: string[]) {
  pen.env = { TERM: "xterm", NO_COLOR: undefined, FORCE_COLOR: undefined, CI: undefined, ...pen.env };
  return pen.spawn("python3", [
    "-c",
    "import pty, sys; pty.spawn(sys.argv[1:])",
    process.execPath,
    GEN,
    ...args,
  ]);
}

test("a terminal gets one line that is rewritten, with the rows, rate and time left, even while a node is busy", async () => {
  const pen = stalling();
  const run = onTerminal(pen, "run", "p");
  await until(
    () => `the line in:\n${run.stdout.slice(-300)}`,
    () => /p: █{12}░{4} 75%, one 3,000 rows, [\d,.]+ rows\/s, \d+ s left/.test(run.stdout),
  );
  pen.write({ go: "" });
  await run.ended;
  assertHas(run.stdout, `\r${ESCAPE}[Kfrom the node`);
  assert.not.match(run.stdout, /left[^\r]*\r?\n/);
  assertHas(run.stdout, `${ESCAPE}[32msucceeded`);
});

test("elsewhere there are plain lines, with a time left wherever the size is known", async () => {
  const known = /^p: (?:[67]\d)%, \w+ [\d,]+ rows, [\d,.]+ rows\/s, \d+ s left$/m;
  const made = stalling().write({
    "src/make.strm": "in x -> a\nout a -> x.parquet\nout a -> x.xlsx\nout a -> x.jsonl",
  });
  made.ok("run", "make");
  const cases = [
    [stalling("in z -> a\nnode one(a)(a2)").write({ "input/z.csv.gz": gzipSync(numbers(4000)) }), known],
    ...["parquet", "xlsx", "jsonl"].map(
      (ending) =>
        [stalling(`in "${made.path(`output/make/x.${ending}`)}" -> a\nnode one(a)(a2)`), known] as const,
    ),
    // One reader has had every row, and the other two steps three quarters of theirs.
    [
      stalling("in x -> a\nnode first(a)() setsig=go\nnode one(a)(a2) getsig=go").write(node("first", "")),
      /^p: 83%, one 3,000 rows, .* left$/m,
    ],
    [
      stalling("in x -> a\nnode one(a)(a2) threads=2"),
      /^p: \d+%, \w+ [\d,]+ rows, [\d,.]+ rows\/s, \d+ s left$/m,
    ],
    [
      stalling("node make()(a)\nnode one(a)(a2)").write(
        node(
          "make",
          "override async init() { for (let n = 1; n < 1e4; n++) { this.out.a.post({ n }); await this.drain(); } }",
        ),
      ),
      /^p: one 3,000 rows, [\d,.]+ rows\/s, \d+ s so far$/m,
    ],
  ] as const;
  for (const [pen, line] of cases) {
    const run = pen.start("run", "p");
    await until(
      () => `${line} in:\n${run.stderr}`,
      () => line.test(run.stderr),
    );
    pen.write({ go: "" });
    assert.is(await run.ended, 0);
    assert.not.match(run.stderr + run.stdout, new RegExp(`[\r${ESCAPE}█]`));
  }
});

test("NO_COLOR turns the colours off", async () => {
  for (const [value, isColoured] of [
    [undefined, true],
    ["1", false],
  ] as const) {
    const pen = new Playpen(schema({ a: "n:nmu" }));
    pen.env = { NO_COLOR: value };
    const run = onTerminal(pen, "queues");
    await run.ended;
    assertHas(run.stdout, "unknown type");
    assert.is(run.stdout.includes(ESCAPE), isColoured);
  }
});

test("--quiet leaves only problems, and rows that were rejected are one", async () => {
  const pen = stalling().write({ go: "" });
  for (const args of [["queues"], ["doc"], ["load", "input/x.csv"]])
    assert.equal(pen.gen(...args, "--quiet"), { status: 0, stdout: "", stderr: "" });
  const run = onTerminal(pen, "-q", "run", "p");
  await run.ended;
  assert.is(run.stdout, "from the node\r\n");
  pen.write({ "input/x.csv": "n\noops\n" }).fails("input/x.csv:2", "run", "p", "-q");
  pen.write({ "src/p.strm": "in x -> a on_error=reject\nnode one(a)(a2)\nout a2 -> y" });
  assert.equal(pen.gen("run", "p", "-q"), {
    status: 0,
    stdout: "",
    stderr: "warning: in_a rejected 1 row; see output/p/_run/in_a.rejects.jsonl\n",
  });
});

test.after.each(stopRunning);
test.run();
