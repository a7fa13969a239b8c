import { readFileSync } from "node:fs";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL_TYPES, rowsOf } from "../support/arbitraries.js";
import { assertHas, node, numbers, Playpen, schema, until } from "../support/playpen.js";

const user = (...lines: string[]) => ({
  "src/python/pyU.py": `import os, signal, subprocess, sys, datetime\nclass User:\n${lines.map((line) => `    ${line}\n`).join("")}`,
});
const worker = (...lines: string[]) =>
  user("def worker(self, threadNum, input):", ...lines.map((line) => `    ${line}`));

function playpen(files, process = "in x -> a\nnode py(a)(loan_book) lang=python\nout loan_book -> y") {
  const tables = {
    a: "n:num",
    side: "n:num",
    loan_book: "n:num loanId:int note:char",
    strict: "n:num must:num!",
    day: "day:date",
  };
  return new Playpen({ ...schema(tables), "src/p.strm": process, "input/x.csv": numbers(3), ...files });
}

/** Whether a process is running. One that has ended but was never reaped is not. */
function isAlive(pid: string) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test("a new stub forwards every value of every type unchanged", async () => {
  const fields = `${ALL_TYPES} ${Array.from({ length: 14 }, (_, at) => `x${at}:${["num", "char", "bool"][at % 3]}`).join(" ")}`;
  const pen = new Playpen({
    ...schema({ a: fields, b: fields }),
    "src/p.strm": "in x -> a\nnode py(a)(b) lang=python\nout b -> y",
  });
  await (
    await pen.queues()
  ).AQueue.writeCsv(pen.path("x.csv"), fc.sample(rowsOf(fields), { seed: 9, numRuns: 600 }).flat());
  await pen.runs();
  assert.ok(pen.read("output/p/y.csv") === pen.read("x.csv"));
  await pen
    .write(worker("for name in 'KNICBDTA': setattr(self.B, name, getattr(input, name))", "self.B.Post()"))
    .runs();
  assert.ok(pen.read("output/p/y.csv") === pen.read("x.csv"), "assigned values differ");
});

test("a row that is changed is copied as it is then, and one that is kept stays whole", async () => {
  const pen = new Playpen({
    ...schema({ a: "n:num c:char a:array", b: "n:num c:char a:array" }),
    "src/p.strm": "in x -> a\nnode py(a)(b) lang=python\nout b -> y",
    "input/x.csv": "n,c,a\n-0,é,[1]\n2,,[]\n",
    ...user(
      "def init(self): self.rows = []",
      "def worker(self, threadNum, input):",
      "    self.rows.append(input); self.B.Post()",
      "    input.A.append(5); self.B.Post()",
      "    input.N = abs(input.N); input.C = 'new'; self.B.C = 'own'; self.B.Post()",
      "def term(self): import copy, pickle; print(copy.copy(self.rows[0]), pickle.loads(pickle.dumps(self.rows[1])))",
    ),
  });
  await pen.runs();
  assert.is(
    pen.read("output/p/y.csv"),
    'n,c,a\n-0,é,[1]\n-0,é,"[1,5]"\n0,own,"[1,5]"\n2,,[]\n2,,[5]\n2,own,[5]\n',
  );
  assert.is(
    pen.read("output/p/_run/py.log"),
    "ARow(N=0.0, C='new', A=[1.0, 5]) ARow(N=2.0, C='new', A=[5])\n",
  );
});

test("Post copies, clears and takes Python's types, and print goes to the log", () => {
  const pen = playpen(
    user(
      "def init(self): print('hello'); os.system('echo shell'); self.Loan_book.N = None; self.Loan_book.Post()",
      "def worker(self, threadNum, input):",
      "    if input.N == 1: self.Loan_book.Loanid = 2**63 - 1; self.Loan_book.Note = ''",
      "    if input.N == 3: self.Loan_book.N += 1",
      "    self.Loan_book.Post()",
      "def term(self): self.Loan_book.N = 7; self.Loan_book.Post(); self.log('bye', 1)",
    ),
  );
  assert.not.match(pen.ok("run", "p").stdout, "hello");
  assert.is(pen.read("output/p/y.csv"), 'n,loanId,note\n,,\n1,9223372036854775807,""\n2,,\n4,,\n7,,\n');
  assert.is(pen.read("output/p/_run/py.log"), "hello\nshell\nbye 1\n");
});

test("side inputs, facts, signals and parameters work as in TypeScript", async () => {
  const pen = playpen(
    {
      ...user(
        "def init(self):",
        "    self.total = sum(row.N for row in self.Side) * self.facts.get('scale')['by']",
        "    self.facts.set('total', [self.total, None])",
        "    self.signal('ready')",
        "    self.waitSignals('echoed')",
        "def worker(self, threadNum, input):",
        "    self.Loan_book.Note = self.param('var.tag') + self.param('var.none', '!')",
        "    self.Loan_book.Post()",
      ),
      ...node("first", "init() { this.facts.set('scale', { by: 2 }); }"),
      ...node(
        "echo",
        "init() { this.out.loan_book.post({ note: JSON.stringify(this.facts.get('total')) }); }",
      ),
      "input/joboptions.json": '{"system": {"bufferlen": 1}}',
    },
    `in x -> a\nin x -> side\nnode first()() setdyn=scale
     node py(a, side)(loan_book) lang=python getdyn=scale setdyn=total setsig=ready where="n > 2"
     node echo()(loan_book) getsig=ready getdyn=total setsig=echoed\nout loan_book -> y`,
  );
  await pen.runs("p", { vars: { tag: "t" } });
  assert.is(pen.read("output/p/y.csv"), 'n,loanId,note\n,,"[12,null]"\n3,,t!\n');
});

test("a source with no input posts more than a batch", async () => {
  const pen = playpen(
    user("def init(self):", "    for n in range(1, 100001): self.A.N = n; self.A.Post()"),
    "node py()(a) lang=python\nout a -> y",
  );
  await pen.runs();
  assert.ok(pen.read("output/p/y.csv") === numbers(100_000));
});

const MISTAKES: Array<[object, string | RegExp]> = [
  [
    worker("x = 1 / (input.N - 2)"),
    /node py failed on row 2 of a \(input\/x.csv:3\): ZeroDivisionError: .*\n  File "src\/python\/pyU.py", line 4, in worker\n    x = 1/,
  ],
  [worker("self.Loan_book.loanid = 1"), /has no field loanid; did you mean Loanid\?\n.*line 4/],
  [worker("input.Missing"), "has no attribute 'Missing'"],
  [worker("self.Loan_book.N = '1'", "self.Loan_book.Post()"), /field N must be a float.*\n.*line 5/],
  [worker("self.Loan_book.N = True", "self.Loan_book.Post()"), "field N must be a float"],
  [worker("self.Loan_book.Loanid = 1.5", "self.Loan_book.Post()"), "field Loanid must be an int"],
  [worker("self.Loan_book.Loanid = 2**63", "self.Loan_book.Post()"), "fits in 64 bits"],
  [worker("self.signal('none')"), /does not declare "none" with setsig=\n.*line 4/],
  [worker("if True print(1)"), /SyntaxError[^]*pyU.py", line 4/],
  [worker("sys.exit(0)"), "SystemExit"],
  [worker("os._exit(0)"), "py: the Python interpreter ended early, with status 0"],
  [worker("os.kill(os.getpid(), signal.SIGKILL)"), "the Python interpreter was killed (SIGKILL)"],
  [user("async def worker(self, threadNum, input): pass"), "no async or yield"],
  [user("def worker(self, input): pass"), "def worker(self, threadNum, input)"],
  [worker("async def emit(): self.Loan_book.Post()", "emit()"), "was never awaited, so its body never ran"],
  [worker("input.n"), "did you mean N?"],
  [
    user("def workers(self, threadNum, input): pass"),
    "it has a method workers, which is never called; did you mean worker?",
  ],
  [worker("return {'N': 1}"), "worker returned a row"],
  [user("def term(self): self.Loan_book.Post()"), "no row to copy N from; assign each its value, or None"],
  [
    worker("import threading", "threading.Timer(3600, lambda: self.Loan_book.Post()).start()"),
    "a thread that posts was still at work",
  ],
  [
    worker(
      "import threading",
      "(thread := threading.Thread(target=self.Loan_book.Post)).start()",
      "thread.join()",
    ),
    "no row to copy N from",
  ],
  [{ "src/python/pyU.py": "" }, "must define a class User"],
  [{ ...worker("pass"), "config.yaml": "python: no-such-python\n" }, "cannot start no-such-python"],
];

for (const [files, message] of MISTAKES) {
  test(`fails with ${String(message)}`, async () => {
    const pen = playpen(files);
    assert.not.match(await pen.runFails(message), "host.py");
    assert.not(pen.has("output/p/y.csv"));
  });
}

test("a stub that cannot forward lists the fields to fill in, and reserved names are refused", async () => {
  await playpen({}, "in x -> a\nnode py(a)(strict) lang=python\nout strict -> y")
    .withStubs()
    .runFails("fill in the fields of Strict: Must");
  new Playpen({ ...schema({ a: "post:num" }), "src/p.strm": "node py()(a) lang=python\nout a -> y" }).fails(
    "Post is reserved",
    "queues",
  );
});

for (const ending of ["SIGINT", "SIGKILL"] as const) {
  test(`no child outlives a run that gets ${ending}`, async () => {
    const pen = playpen(
      worker(
        "child = subprocess.Popen(['sleep', '600'])",
        "open('pids', 'w').write(f'{os.getpid()} {child.pid}')",
        "10 ** 10 ** 9",
      ),
    );
    const run = pen.start("run", "p");
    await until("the node to start", () => pen.has("pids") && pen.read("pids") !== "");
    run.child.kill(ending);
    await run.ended;
    await until("its children to end", () => !pen.read("pids").split(" ").some(isAlive));
    if (ending === "SIGINT") assertHas(run.stderr, "interrupted");
  });
}

test("assignments that were not posted do not reach the next row", async () => {
  const pen = playpen(
    worker("if input.N == 1: self.Loan_book.Note = 'first'", "else: self.Loan_book.Post()"),
  );
  await pen.runs();
  assert.is(pen.read("output/p/y.csv"), "n,loanId,note\n2,,\n3,,\n");
});

test("a thread that never posts holds nothing up", async () => {
  const pen = playpen(
    worker(
      "import threading",
      "threading.Thread(target=threading.Event().wait, daemon=True).start()",
      "self.Loan_book.Post()",
    ),
  );
  await pen.runs();
  assert.is(pen.record().nodes.py.rowsOut, 3);
});

test.run();
