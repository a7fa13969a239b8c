import { rmSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, Playpen, stopRunning, until } from "../support/playpen.js";

const DICTIONARY = "name,type,required,max\nid,int,true\nprice,num,,9\ncost,num\nnote,char\nx,num\ny,num\n";
const TABLES = "name\nloans\nid\nprice\ncost\nnote\n";

function repository(files = {}) {
  const pen = new Playpen({
    "src/dictionary.csv": DICTIONARY,
    "src/tables.csv": TABLES,
    ".gitignore": "node_modules\nsrc/queues/\n",
    ...files,
  });
  const git = (...args: string[]) => {
    const { status, stdout, stderr } = pen.exec("git", [
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.com",
      ...args,
    ]);
    assert.is(status, 0, stdout + stderr);
    return stdout;
  };
  const commit = (changes = {}) => (
    pen.write(changes).ok("queues"),
    git("add", "-A"),
    git("commit", "-qm", "change")
  );
  git("init", "-qb", "main");
  commit();
  return { pen, git, commit };
}

test("two branches that each add a field merge with no conflict, and leave the lock up to date", () => {
  const { pen, git, commit } = repository();
  git("checkout", "-qb", "other");
  commit({ "src/tables.csv": TABLES.replace("price", "x\nprice") });
  git("checkout", "-q", "main");
  commit({ "src/tables.csv": `${TABLES}y\n` });
  git("merge", "-q", "other", "-m", "merge");
  pen.ok("queues");
  assert.is(git("status", "--porcelain"), "");
  pen.ok("check", "--strict", "--against", "main~2");
});

test("gen check fails on a lock that is stale, missing, doubled or marked, and nothing is written", () => {
  const { pen } = repository();
  const lock = pen.read("src/queues.lock");
  pen
    .write({ "src/tables.csv": `${TABLES}x\n` })
    .fails("src/queues.lock: error: this lock is out of date", "check");
  const before = pen.tree("src/queues");
  for (const [text, message] of [
    [
      lock.replace("cost 3", "cost 2"),
      /queues.lock:7:1: error: the number 2 of loans is given twice: to cost here, and to price at src\/queues.lock:6/,
    ],
    [
      lock.replace("field loans cost", "<<<<<<< HEAD\nfield loans cost"),
      /queues.lock:7:1: error: this is a merge mark/,
    ],
    [lock.replace(/table.*/, ""), /queues.lock:5:7: error: the line with the id of loans is gone/],
    [`${lock}what\n`, /queues.lock:9:1: error: this is not a line of a lock/],
  ] as const)
    for (const command of ["check", "queues"]) pen.write({ "src/queues.lock": text }).fails(message, command);
  assert.equal(pen.tree("src/queues"), before);
  rmSync(pen.path("src/queues.lock"));
  pen.fails("the lock is missing", "check");
});

test("--against lists each change that breaks old bytes or old readers", () => {
  const { pen } = repository();
  pen.ok("rename", "field", "cost", "outlay");
  pen.ok("check", "--against", "HEAD");
  pen.write({
    "src/dictionary.csv": "name,type,required,max\nid,char,true\nprice,num,true,5\noutlay,num\nmemo,char\n",
    "src/tables.csv": "name\nloans\nid\nprice\noutlay\nmemo\n",
  });
  assertHas(
    pen.ok("queues").stderr,
    "has lost note and gained memo, so stored batches have no value for memo. If it is the same field, undo the edit and run: gen rename field note memo",
  );
  const { stderr } = pen.fails("4 errors", "check", "--against", "HEAD");
  for (const change of [
    "loans has a new id: id has changed its type from int to char",
    "the field note has been removed",
    "max of price in loans has changed from 9 to 5",
    "required of price",
  ])
    assertHas(stderr, change);
  pen.fails("git knows no such commit", "check", "--against", "nowhere");
});

const COMMON = { "src/dictionary.csv": DICTIONARY, "src/tables.csv": TABLES };

function including(include: string, files = {}) {
  return new Playpen({
    "config.yaml": `# shared\ninclude: [${include}]\n`,
    "src/dictionary.csv": "name,type,descr\ncost,num,Ours\nown,int\n",
    "src/tables.csv": "name,inherit\nchild,loans\nown\n",
    ...files,
  });
}

test("an included table has the id and numbers of its own lock, from a folder or a package", async () => {
  const common = new Playpen(COMMON)
    .withStubs()
    .write({ "src/tables.csv": "name\nloans\nx\ncost\nprice\nid\n" });
  const row = { x: 1, cost: 2, price: 3, id: 4n };
  const bytes = (await common.queues()).LoansQueue.marshal([row]);
  const packed = Object.fromEntries(
    ["dictionary.csv", "tables.csv", "queues.lock"].map((name) => [
      `node_modules/@bank/schemas/${name}`,
      common.read(`src/${name}`),
    ]),
  );
  const folder = `../${common.root.replace(/.*[/\\]/, "")}`;
  for (const pen of [
    including(folder),
    including('"@bank/schemas"', packed),
    including(`${folder}, "@bank/schemas"`, packed),
  ]) {
    assert.equal((await pen.queues()).LoansQueue.unmarshal(bytes), [row]);
    assert.not.match(pen.read("src/queues.lock"), "table loans");
    pen.fails("price is included from", "rename", "field", "price", "quote");
  }
});

test("a table follows the renames of the fields that it includes, a swap too", async () => {
  const common = new Playpen({
    "src/dictionary.csv": "name,type\na,int\nb,int\nc,int\n",
    "src/tables.csv": "name\nt\na\nb\nc\n",
  }).withStubs();
  const files = { "src/tables.csv": "name,inherit\nmine,t\n" };
  const include = (more = {}) => including(`../${common.root.replace(/.*[/\\]/, "")}`, { ...files, ...more });
  let pen = include();
  const bytes = (await pen.queues()).MineQueue.marshal([{ a: 1n, b: 2n, c: 3n }]);
  for (const [renames, row] of [
    [["a x", "b a", "x b"], { b: 1n, a: 2n, c: 3n }],
    [["c d"], { b: 1n, a: 2n, d: 3n }],
    [["d c", "b d"], { d: 1n, a: 2n, c: 3n }],
  ] as const) {
    for (const names of renames) common.ok("rename", "field", ...names.split(" "));
    pen = include({ "src/queues.lock": pen.read("src/queues.lock") });
    assert.equal((await pen.queues()).MineQueue.unmarshal(bytes), [row]);
    pen.ok("check", "--strict");
  }
  pen.write({ "src/tables.csv": "name\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n" });
  pen.fails("src/tables.csv:2:1: error: this is a merge mark", "queues");
});

test("a missing, unlocked, stale or conflicting include is an error at its line", () => {
  const { root } = new Playpen(COMMON).withStubs();
  const files = (folder: string, more = {}) =>
    Object.fromEntries(
      Object.entries({
        ...COMMON,
        "src/queues.lock": new Playpen().read(`../${root.replace(/.*[/\\]/, "")}/src/queues.lock`),
        ...more,
      }).map(([path, text]) => [`${folder}/${path}`, text]),
    );
  for (const [pen, message] of [
    [including("nowhere"), 'config.yaml:2:11: error: cannot include "nowhere"'],
    [
      including("a", { "a/dictionary.csv": DICTIONARY, "a/tables.csv": TABLES }),
      "config.yaml:2:11: error: there is no a/queues.lock",
    ],
    [
      including("a", files("a", { "src/tables.csv": `${TABLES}x\n` })),
      "a/src/tables.csv:2:1: error: a/src/queues.lock is out of date for loans",
    ],
    [
      including("a, b", { ...files("a"), "b/dictionary.csv": "name,type\nprice,num\n" }),
      'b/dictionary.csv:2:1: error: the field price is defined otherwise at a/src/dictionary.csv:3: its max is "9" there, and not set here',
    ],
    [
      including("a", { ...files("a"), "src/tables.csv": "name\nloans\nid\n" }),
      "src/tables.csv:2:1: error: the table loans is defined otherwise at a/src/tables.csv:2",
    ],
  ] as const) {
    pen.fails(message, "queues");
    assert.not.ok(pen.has("src/queues") || pen.has("src/queues.lock"));
  }
});

test("watch follows an include, a template and the settings, and mends a target", async () => {
  const pen = including("a", {
    "a/dictionary.csv": "name,type\nid,int\n",
    "src/tables.csv": "name\nt\nid\n",
    "t.hbs": "{{#each fields}}{{type}} {{/each}}",
  });
  const watcher = pen.start("watch");
  const sees = (path: string, text: string) =>
    until(
      () => watcher.stderr,
      () => pen.has(path) && pen.read(path).includes(text),
    );
  await sees("src/queues/t.ts", "bigint");
  pen.write({ "config.yaml": 'include: [a]\nemit: [{ template: t.hbs, out: "out/{table}.txt" }]' });
  await sees("out/t.txt", "int");
  pen.write({ "a/dictionary.csv": "name,type\nid,date\n" });
  await sees("out/t.txt", "date");
  pen.write({ "t.hbs": "table {{name}}" });
  await sees("out/t.txt", "table t");
  rmSync(pen.path("out/t.txt"));
  await sees("out/t.txt", "table t");
  watcher.child.kill("SIGINT");
  assert.is(await watcher.ended, 0);
});

test("gen init adds two files to a project and changes none, and a scaffold ignores no file of the user's", () => {
  const pen = new Playpen({ "package.json": "{}", "src/main.ts": "" });
  pen.ok("init");
  assert.equal(Object.keys(pen.tree(".")), [
    "package.json",
    "src/dictionary.csv",
    "src/main.ts",
    "src/tables.csv",
  ]);
  pen.ok("queues");
  pen.fails("are here already", "init");

  const fresh = new Playpen();
  fresh.ok("new", ".");
  const own = ["src/nodes/score/helper.ts", "src/output/format.ts", "input/rates.duckdb", "src/queues.lock"];
  fresh.exec("git", ["init", "-q"]);
  assert.is(
    fresh.exec("git", ["check-ignore", ...own, "src/queues/loans.ts"]).stdout,
    "src/queues/loans.ts\n",
  );
});

test.after.each(stopRunning);
test.run();
