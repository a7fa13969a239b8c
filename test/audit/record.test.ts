// What a record says of its run, and `gen verify`.
import { createHash } from "node:crypto";
import { readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, REPO, schema } from "../support/playpen.js";

const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex");
const contents = (pen: Playpen, path: string) => ({
  bytes: statSync(pen.path(path)).size,
  sha256: hashOf(readFileSync(pen.path(path))),
});

function playpen(process: string, files = {}) {
  return new Playpen({
    ...schema({ a: "n:int", b: "n:int note:char" }),
    "src/p.strm": process,
    "input/x.csv": numbers(3),
    ...files,
  });
}

test("each file of each format has the size, rows and hash of its bytes", async () => {
  const endings = ["csv", "csv.gz", "json", "jsonl", "parquet", "xlsx"];
  const pen = playpen(
    ["in x -> a", ...endings.map((ending, at) => `out a -> y.${ending} name=o${at}`)].join("\n"),
    {
      "input/x.csv": numbers(200_000),
      "src/back.strm": [
        ...endings.map((ending, at) => `in output/p/y.${ending} -> a name=i${at}`),
        "out a -> z",
      ].join("\n"),
    },
  );
  const paths = endings.map((ending) => `output/p/y.${ending}`);
  assert.equal(
    (await pen.runs()).outputs,
    paths.map((target, at) => ({ node: `o${at}`, target, rows: 200_000, ...contents(pen, target) })),
  );
  assert.equal(
    (await pen.runs("back")).inputs,
    paths.map((source, at) => ({ node: `i${at}`, source, rows: 200_000, ...contents(pen, source) })),
  );
});

test("each file of a pattern, each partition and a workbook of two sheets have their own", async () => {
  const pen = playpen(
    'in parts/* -> a on_error=reject name=read\nout a -> "by/{n}.csv" name=by\nout a -> w.xlsx sheet=one\nout a -> w.xlsx sheet=two name=two where="n > 1"\nout a -> t db=duckdb(file="o.duckdb") create name=table',
    { "input/parts/1.csv": "\ufeffn\r\n1\r\nbad\r\n2\r\n", "input/parts/2.csv.gz": gzipSync("n\n2\n") },
  );
  const { inputs, outputs } = await pen.runs();
  assert.equal(inputs, [
    { node: "read", source: "input/parts/1.csv", rows: 3, ...contents(pen, "input/parts/1.csv") },
    { node: "read", source: "input/parts/2.csv.gz", rows: 1, ...contents(pen, "input/parts/2.csv.gz") },
  ]);
  const [table, ...files] = outputs;
  assert.equal([table.target, table.rows, table.sha256], ["t", 3, undefined]);
  assert.equal(
    files.map(({ target, rows, bytes, sha256 }) => ({ target, rows, bytes, sha256 })),
    Object.entries({ "by/1.csv": [1], "by/2.csv": [2], "w.xlsx": [3, 2] }).flatMap(([name, counts]) =>
      counts.map((rows) => ({ target: `output/p/${name}`, rows, ...contents(pen, `output/p/${name}`) })),
    ),
  );
  assertHas(
    pen.ok("verify", "p").stdout,
    /output +t +unchecked: .*3 rows[^]*All that can be checked matches/,
  );
});

test("a pipe's hash is that of what came through it", async () => {
  const pen = playpen("in pipe.csv -> a\nout a -> y");
  pen.exec("mkfifo", ["input/pipe.csv"]);
  const writer = pen.spawn("sh", ["-c", "cat input/x.csv > input/pipe.csv"]);
  assert.is((await pen.runs()).inputs[0].sha256, hashOf(numbers(3)));
  await writer.ended;
  assertHas(pen.ok("verify", "p").stdout, "unchecked: it is no plain file");
});

for (const option of ["", "threads=2"]) {
  test(`the record has each parameter as it was resolved, and no secret ${option}`, async () => {
    const pen = playpen(
      `in x -> a where="n >= \${var.floor ?? 2} && \${env.PIN} > 0"\nnode mark(a)(b) ${option}\nout b -> "\${var.month}-\${run.id}.csv"`,
      {
        ...node(
          "mark",
          `worker() { for (const name of ["var.db_password", "opt.api.token", "opt.stress", "env.PLACE"]) this.param(name);
            this.param("var.rate", "0.1"); this.param("var.rate", "0.2"); this.param("env.MY_SECRET", "fallen");
            this.out.b.post({ note: this.param("run.id") }); }`,
        ),
        "input/joboptions.json": JSON.stringify({
          processoptions: { api: { token: "t0k" }, stress: { up: 1.5, secret: "s3c" } },
        }),
      },
    );
    pen.env = { PIN: "4711", PLACE: "somewhere far" };
    const { id, parameters, outputs } = await pen.runs("p", { vars: { month: "03", db_password: "pw!" } });
    assert.match(id ?? "", /^\d{8}T\d{6}Z-[\da-f]{8}$/);
    assert.equal(parameters, {
      "env.MY_SECRET": "***",
      "env.PIN": "${env.PIN}",
      "env.PLACE": "${env.PLACE}",
      "opt.api.token": "***",
      "opt.stress": { up: 1.5, secret: "***" },
      "run.id": id,
      "var.db_password": "***",
      "var.floor": "2",
      "var.month": "03",
      "var.rate": "0.1",
      "var.rate (2)": "0.2",
    });
    assert.is(outputs[0].target, `output/p/03-${id}.csv`);
    assert.is(pen.read(outputs[0].target), `n,note\n2,${id}\n3,${id}\n`);
    assert.not.match(JSON.stringify(pen.tree("output/p/_run")), /\b4711\b|somewhere|t0k|s3c|pw!|fallen/);
  });
}

test("the record has the commit, whether the tree was clean, and the hash of each file of code", async () => {
  const pen = playpen("in x -> a\nnode mark(a)(b)\nout b -> y", {
    ...node("mark", "worker() { this.out.b.post({ note }); }", 'import { note } from "../../lib/note.js";'),
    "src/lib/note.ts": '\ufeffexport const note = "x";\r\n',
    "src/other.strm": "in x -> a\nout a -> z",
  });
  assert.is((await pen.runs()).git, undefined);
  const git = (...args: string[]) =>
    pen.exec("git", ["-c", "user.name=t", "-c", "user.email=t@example.org", ...args]).stdout.trim();
  git("init");
  git("add", "src", "input");
  git("commit", "-m", "first");
  const { git: state, code, version } = await pen.runs();
  assert.equal(state, { commit: git("rev-parse", "HEAD"), clean: true });
  assert.is(version, JSON.parse(readFileSync(join(REPO, "package.json"), "utf8")).version);
  const files = [
    "src/dictionary.csv",
    "src/lib/note.ts",
    "src/nodes/mark/markU.ts",
    "src/p.strm",
    "src/tables.csv",
  ];
  assert.equal(code?.files, Object.fromEntries(files.map((path) => [path, contents(pen, path).sha256])));
  assert.is(code?.sha256, hashOf(files.map((path) => `${contents(pen, path).sha256}  ${path}\n`).join("")));

  const changed = await pen.write({ "src/lib/note.ts": 'export const note = "y";' }).runs();
  assert.equal([changed.git?.clean, changed.code?.sha256 === code?.sha256], [false, false]);
});

test("the record has the version of each Python package that is imported, and a diff names one that has changed", async () => {
  const installed = (name: string, version: string, module: string) => ({
    [`site-packages/${module}/__init__.py`]: "",
    [`site-packages/${module}-1.dist-info/METADATA`]: `Name: ${name}\nVersion: ${version}\n`,
    [`site-packages/${module}-1.dist-info/RECORD`]: `${module}/__init__.py,,\n`,
  });
  const pen = playpen("in x -> a\nnode copy(a)(b) lang=python\nout b -> y", {
    ...schema({ a: "n:int", b: "n:int" }),
    ...installed("yield-curves", "1.0", "curves"),
    ...installed("unused", "3", "unused"),
    "json.py": "raise SystemExit(1)",
  });
  pen.env = { PYTHONPATH: pen.path("site-packages") };
  pen.ok("queues");
  pen.write({ "src/python/helper.py": "import os, curves" });
  assert.equal((await pen.runs("p", { name: "old" })).code?.packages, { "yield-curves (Python)": "1.0" });
  assertHas(pen.ok("verify", "old").stdout, /yield-curves \(Python\) 1.0 +matches/);
  await pen.write(installed("yield-curves", "1.1", "curves")).runs("p", { name: "new" });
  assertHas(pen.gen("verify", "old").stdout, /yield-curves \(Python\) 1.0 +changed/);
  assertHas(pen.gen("diff", "old", "new").stdout, /yield-curves \(Python\) +1.0 -> 1.1/);
});

test("another process's Python node is a run's code only if its own code mentions it", async () => {
  const pen = playpen("in x -> a\nnode copy(a)(b) lang=python\nout b -> y", {
    ...schema({ a: "n:int", b: "n:int" }),
    "src/q.strm": "in x -> a\nnode other(a)(b) lang=python\nout b -> y",
  });
  pen.ok("queues");
  const recorded = async () =>
    Object.keys((await pen.runs()).code?.files ?? {}).filter((path) => path.endsWith(".py"));
  assert.equal(await recorded(), ["src/python/copyU.py"]);
  pen.write({ "src/python/copyU.py": `${pen.read("src/python/copyU.py")}\nimport otherU\n` });
  assert.equal(await recorded(), ["src/python/copyU.py", "src/python/otherU.py"]);
});

test("a diff of two runs names a pattern's changed files, and the parameters that the records withhold", async () => {
  const pen = playpen('in parts/* -> a name=read where="n != ${var.token}"\nout a -> y', {
    "input/parts/1.csv": "n\n1\n",
    "input/parts/2.csv": "n\n2\n",
  });
  await pen.runs("p", { name: "old", vars: { token: "1" } });
  pen.write({ "input/parts/2.csv": "n\n3\n", "input/parts/3.csv": "n\n" });
  await pen.runs("p", { name: "new", vars: { token: "2" } });
  const { causes, unknowns } = JSON.parse(pen.gen("diff", "old", "new", "--json").stdout);
  assert.equal(
    [causes.map(({ name }) => name), unknowns],
    [["read", "input/parts/2.csv", "input/parts/3.csv"], ["var.token"]],
  );
});

test("verify names each thing that no longer matches the last record that published", async () => {
  const pen = playpen("in ${env.FROM}/x -> a\nnode mark(a)(b)\nout b -> y", {
    ...node("mark", "worker() { this.out.b.post({ note }); }", 'import { note } from "outside";'),
    "node_modules/outside/package.json": '{ "type": "module", "main": "main.js", "version": "1.0.0" }',
    "node_modules/outside/main.js": 'export const note = "x";',
  });
  pen.env = { FROM: pen.path("input") };
  const { id } = await pen.runs();
  await pen.write({ "input/x.csv": "n\nbad\n" }).runFails("bad");
  utimesSync(pen.write({ "input/x.csv": numbers(3) }).path("output/p/y.csv"), 0, 0);
  assertHas(pen.ok("verify", "output/p/").stdout, new RegExp(`${id}.*history/[^]*Everything matches`));

  const stub = "src/nodes/mark/markU.ts";
  pen.write({
    "input/x.csv": "n\n1\n2\n4\n",
    [stub]: `${pen.read(stub)} `,
    "node_modules/outside/package.json": '{ "version": "1.0.1" }',
  });
  rmSync(pen.path("output/p/y.csv"));
  const { status, stdout } = pen.gen("verify", "p", "--json");
  assert.is(status, 1);
  assert.equal(
    JSON.parse(stdout)
      .findings.filter((each) => each.status !== "matches")
      .map(Object.values),
    [
      ["input", "${env.FROM}/x.csv", "changed", "or FROM is not as it was for the run"],
      ["output", "output/p/y.csv", "missing"],
      ["code", stub, "changed"],
      ["code", "the package outside 1.0.0", "changed"],
    ],
  );
  pen.env = {};
  assertHas(pen.gen("-q", "verify", "p").stdout, "unreadable: set FROM in the environment");
  pen.fails('there is no run named "pp"; did you mean "p"?', "verify", "pp");
  pen.write({ "output/p/_run/run.json": "{" }).fails("output/p/_run/run.json is damaged", "verify", "p");
});

test("a record of version 1 has no hashes to verify, and its outputs can be compared", async () => {
  const pen = new Playpen({
    "src/dictionary.csv": "name,type\nid,char\namount,num\n",
    "src/tables.csv": "name,type\nloans\nid key\namount\n",
    "src/p.strm": "in x -> loans\nout loans -> y",
    "input/x.csv": "id,amount\na,1\nb,2.5\n",
    "output/old/y.csv": "id,amount\na,1\nb,2\n",
    "output/old/_run/run.json": readFileSync(join(REPO, "test/stored/run-v1.json")),
  });
  await pen.runs();
  pen.fails("output/old/_run/run.json has no hashes", "verify", "old");
  const { status, stdout, stderr } = pen.gen("diff", "old", "p");
  assertHas(stdout + stderr, /by id[^]*1 changed[^]*amount +1 +3 +3.5 +\+0.5/);
  assert.is(status, 1);
});

test.run();
