import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema } from "../support/playpen.js";

function playpen(members: string) {
  return new Playpen({
    ...schema({ a: "n:num", side: "n:num", b: "n:num ecl:num id:int day:date pd:num!" }),
    "src/p.strm": "in x -> a\nin x -> side\nnode score(a, side)(b)\nout b -> y\nout a -> z",
    "input/x.csv": numbers(5),
    "output/p/y.csv": "old",
    ...node("score", members),
  });
}

function assertUntouched(pen: Playpen) {
  assert.equal(Object.keys(pen.tree("output/p")), ["_run/report.html", "_run/run.json", "y.csv"]);
  assert.is(pen.read("output/p/y.csv"), "old");
  assert.equal([pen.record().status, pen.record().outputs], ["failed", []]);
}

test("an exception names the row and the user's line, and leaves the old output", () => {
  const pen = playpen(
    'worker(input: Input): void {\n  if (input.n === 3) throw new Error("no rate");\n  this.out.b.post({ pd: 1 });\n}',
  );
  const { stderr, stdout } = pen.fails(
    "node score failed on row 3 of a (input/x.csv:4): no rate",
    "run",
    "p",
  );
  assertHas(stderr, /\n +at .*worker \(src\/nodes\/score\/scoreU\.ts:4:28\)\np failed/);
  assert.is(stdout, "");
  assert.is(pen.record().failedNode, "score");
  assertUntouched(pen);
});

const MISTAKES: Array<[string, string | RegExp]> = [
  [
    "worker() { const r = { pd: 1, elc: 1 }; this.out.b.post(r); }",
    /node score .* no field "elc"; did you mean "ecl"\?\n.*scoreU.ts:3/,
  ],
  ["worker() { this.out.b.post({ pd: 1, n: undefined }); }", 'field "n" is undefined'],
  ["worker() { this.out.b.post({ pd: 1, ecl: '1' }); }", 'field "ecl" must be a number, got "1"'],
  ["worker() { this.out.b.post({ pd: 1, id: 1 }); }", 'field "id" must be a bigint'],
  ["worker() { this.out.b.post({ pd: 1, id: 2n ** 63n }); }", "fits in 64 bits"],
  [
    "worker() { this.out.b.post({ pd: 1, day: '2025-02-30' }); }",
    'field "day" must be a date as YYYY-MM-DD (see isoDate), got "2025-02-30", and there is no such day',
  ],
  ["worker() { this.out.b.post(); }", 'field "pd" is required, but is missing'],
  ["worker() { this.out.b.post({ pd: 0 / 0 }); }", 'field "pd" is required, but is NaN'],
  ["worker(input: Input) { input.n = 'x'; this.out.b.post({ pd: 1 }); }", 'field "n" must be a number'],
  ["worker() { this.out.b.post(Promise.resolve({ pd: 1 })); }", "expected an object of fields"],
  ["async worker() { for await (const row of this.in.side); }", "side can be read only once"],
  [
    "async term() { throw new TypeError('late', { cause: new Error('why') }); }",
    /failed in term: TypeError: late[^]*caused by: why/,
  ],
  ["init() { throw 'text'; }", 'failed in init: it threw "text"'],
  ["term() { Promise.reject(new Error('lost')); }", /is an await missing\? lost/],
  ["term() { setTimeout(() => this.out.b.post({ n: 1, pd: 1 }), 200); }", "posted after it had ended"],
  [
    "worker() { Promise.resolve().then(() => this.out.b.post({ pd: 1 })).catch(() => {}); }",
    "so n cannot be copied; is an await missing?",
  ],
  [
    "async worker() { await new Promise(setImmediate); setImmediate(() => this.out.b.post({ pd: 1 })); }",
    "so n cannot be copied",
  ],
  ["Worker() { this.out.b.post({ pd: 1 }); }", "did you mean worker?"],
  ["worker() { return { pd: 1 }; }", "worker returned an object"],
  ["term() { process.exit(0); }", "process.exit"],
  ["init() { return new Promise(() => {}); }", "score waits for a promise that nothing will settle"],
];

for (const [members, message] of MISTAKES) {
  test(`stops the run: ${members}`, async () => {
    const pen = playpen(members);
    await pen.runFails(message, "p", { check: false });
    assertUntouched(pen);
  });
}

test("a bad row stops the run with file, line, column and value", async () => {
  const pen = playpen("").write({ "input/x.csv": "other,n\na,1\nb,1O\n" });
  await pen.runFails('input/x.csv:3:2: column "n": expected a number, got "1O"');
  assertUntouched(pen);
});

test("a missing input is found before any node starts", () => {
  const pen = playpen("init() { console.log('started'); }").write({
    "src/p.strm": "in loan -> a\nin x -> side\nnode score(a, side)(b)\nout b -> y",
    "input/loans.csv": "n\n",
  });
  assert.is(
    pen.fails(
      'in_a: cannot find loan.csv in input/ or the playpen\'s root; did you mean "loans.csv"?',
      "run",
      "p",
    ).stdout,
    "",
  );
});

test("a node file that does not parse, or has no class, is reported at its place", async () => {
  await playpen("worker( {").runFails(/^src\/nodes\/score\/scoreU.ts:\d+:\d+: error: /);
  await playpen("")
    .write({ "src/nodes/score/scoreU.ts": "export class A {}" })
    .runFails("needs: export default class");
  playpen("")
    .write({ "src/nodes/score/scoreU.ts": "export default 5;" })
    .fails("must be a class that extends BaseNode", "run", "p", "--no-check");
});

test("dates and times do not depend on the machine's zone", async () => {
  const pen = new Playpen({
    ...schema({ a: "d:date t:datetime", b: "d:date t:datetime local:datetime" }),
    "src/p.strm": "in x -> a\nnode one(a)(b)\nout b -> y",
    "input/x.csv": "d,t\n2025-03-01,2025-03-30 02:30:00\n",
    ...node(
      "one",
      "worker() { this.out.b.post({ local: isoDateTime(new Date(2025, 2, 30, 2, 30)) }); }",
      'import { isoDateTime } from "playpen-gen/runtime";',
    ),
  });
  for (const TZ of ["Asia/Tokyo", "America/Denver", "Europe/Berlin"]) {
    pen.env = { TZ };
    await pen.runs();
    assert.is(
      pen.read("output/p/y.csv"),
      "d,t,local\n2025-03-01,2025-03-30T02:30:00Z,2025-03-30T02:30:00Z\n",
    );
  }
});

test.run();
