import { generate, run } from "playpen-gen";
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  assertHas,
  messageOf,
  node,
  numbers,
  Playpen,
  schema,
  tempFolder,
  until,
} from "../support/playpen.js";

function playpen(
  members = "worker({ n }: Input) { console.log('seen'); this.out.b.post({ n: n! * Number(this.param('var.by', '1')) }); }",
) {
  return new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    ...node("one", members),
    "src/p.strm": "in x -> a\nnode one(a)(b)\nout b -> y",
    "input/x.csv": numbers(2),
  });
}

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("two runs go at once, give their records, and change nothing in their host", async () => {
  const pen = playpen();
  const host = () => [
    process.cwd(),
    { ...process.env },
    new Date(0).getTimezoneOffset(),
    process.eventNames().map((name) => process.listenerCount(name)),
    Reflect.get(process.stdout, "write"),
    Reflect.get(console, "log"),
    process.exitCode,
  ];
  const before = host();
  const records = await Promise.all(
    ["2", "3"].map((by) => pen.run("p", { name: `by${by}`, vars: { by }, check: true })),
  );
  assert.equal(host(), before);
  assert.equal([pen.read("output/by2/y.csv"), pen.read("output/by3/y.csv")], ["n\n2\n4\n", "n\n3\n6\n"]);
  for (const { printed, ...record } of records) {
    assert.equal(record, pen.record(record.name));
    assert.is(printed, "seen\nseen\n");
  }
});

test("the next run has the same process, unless its environment differs or that has been killed", async () => {
  const pen = playpen("worker() {} term() { console.log(process.pid, process.env.WORD, ++seen); }");
  pen.write({ "src/nodes/one/oneU.ts": `let seen = 0;\n${pen.read("src/nodes/one/oneU.ts")}` });
  const said = async () => (await pen.runs()).printed.trim().split(" ");
  const [pid] = await said();
  assert.equal(await said(), [pid, "undefined", "1"]);
  pen.env.WORD = "new";
  const [other, word] = await said();
  assert.equal([other === pid, word], [false, "new"]);
  process.kill(Number(other), "SIGKILL");
  await until("its end", () => !isAlive(Number(other)));
  assert.is.not((await said())[0], other);
});

test("a run that fails, or cannot start, gives a record too", async () => {
  const pen = playpen("worker() { throw new Error('no luck'); }");
  const { status, error = "", failedNode } = await pen.run();
  assert.equal([status, failedNode], ["failed", "one"]);
  assertHas(error, "no luck");
  assertHas((await pen.run("q")).error ?? "", 'there is no process "q"');
  assertHas((await pen.run("p", { vars: { nope: "1" } })).error ?? "", "--var nope");
  const mistyped = playpen("worker() { this.out.b.post({ n: 'x' }); }");
  assertHas((await run("p", { playpen: mistyped.root })).error ?? "", "oneU.ts:3");
  assertHas(await messageOf(() => run("p", { playpen: tempFolder() })), "playpen");
  assertHas(await messageOf(() => pen.run("p", { var: { by: "2" } } as never)), /no option "var".*"vars"/);
  assertHas(await messageOf(() => generate({ root: pen.root } as never)), 'no option "root"');
  assertHas(await messageOf(() => pen.run("p", { vars: { by: 2 as never } })), "vars.by must be text");
});

test("a signal interrupts a run that has told its progress, and nothing is published", async () => {
  const pen = playpen(
    "async worker({ n }) { this.out.b.post(); if (n > 1) await new Promise((done) => setTimeout(done, 60_000)); }",
  );
  const controller = new AbortController();
  const record = await pen.run("p", {
    signal: controller.signal,
    onProgress: ({ rows }) => rows > 0 && controller.abort(),
  });
  assert.equal([record.status, record.error, pen.has("output/p/y.csv")], ["failed", "interrupted", false]);
  assert.is((await pen.run("p", { signal: controller.signal })).error, "interrupted");
});

test("generate gives what it wrote, or the problems", async () => {
  const pen = playpen();
  const first = await generate({ playpen: pen.path("src") });
  assert.ok(first.written.includes("src/queues/a.ts") && pen.has("src/queues/a.ts"));
  assert.equal((await generate({ playpen: pen.root })).written, []);
  const { status, problems } = await generate({ playpen: pen.write({ "src/p.strm": "in x -> c" }).root });
  assert.equal(
    [status, problems[0].file, problems[0].line, problems[0].column],
    ["failed", "src/p.strm", 1, 9],
  );
});

test("--json prints one JSON value and nothing else, also for a failure", () => {
  const pen = playpen();
  const json = (status: number, ...args: string[]) => {
    const result = pen.gen(...args, "--json");
    assert.is(result.status, status, result.stderr);
    return JSON.parse(result.stdout);
  };
  assert.equal(json(0, "run", "p"), pen.record());
  assert.equal(json(0, "check"), { status: "succeeded", problems: [] });
  assert.equal(json(0, "load", "input/x.csv").files, [
    { file: "input/x.csv", table: "x", rows: 2, notes: [] },
  ]);
  assertHas(json(1, "load", "input/none.csv").error, "cannot read input/none.csv");
  assert.equal(json(2, "run", "p", "--var", "x"), {
    status: "failed",
    error: '--var takes name=value, got "x"',
  });
  assert.equal(json(2, "run", "p", "--bogus"), { status: "failed", error: "unknown option '--bogus'" });
  pen.write({ "input/x.csv": "n\nbad\n" });
  assertHas(json(1, "run", "p").error, "input/x.csv:2:1");
  pen.write({ "src/p.strm": "in x -> c" });
  assert.is(json(1, "check").problems[0].line, 1);
});

test.run();
