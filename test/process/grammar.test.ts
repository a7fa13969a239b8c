import { test } from "uvu";
import * as assert from "uvu/assert";
import { generated } from "../support/generate.js";
import { assertHas, numbers, Playpen, schema } from "../support/playpen.js";

const SCHEMA = schema({ q: "n:num", input: "n:num", output: "n:num", name: "n:num" });

/** The first step of a process, which is completed with the other end of its queue. */
async function stepOf(statement: string) {
  const other = /^\s*in/i.test(statement) ? "node sink(q)()" : "node source()(q)";
  const { processes, messages } = await generated({
    ...SCHEMA,
    "src/p.strm": `${statement}\n${other}\nnode other()() setsig=a,b setdyn=x,y`,
  });
  assert.equal(messages, []);
  const [step] = processes[0].steps;
  const texts = (words) => words.map(({ text }) => text);
  return { ...step, getsig: texts(step.getsig), getdyn: texts(step.getdyn), where: step.where?.source };
}

const STATEMENTS: Array<[string, object]> = [
  ["in loans.csv -> q", { kind: "in", name: "in_q", path: "loans.csv", options: {} }],
  [
    "INPUT sub/loans->Q   descr=\"No '.csv' needed\"",
    { path: "sub/loans", descr: "No '.csv' needed", options: {} },
  ],
  [
    'in "my loans.csv" -> q name=Read desc="a \\"b\\"" label=\'c\'',
    { path: "my loans.csv", name: "Read", descr: 'a "b"', label: "c" },
  ],
  ['in "C:\\data\\x.csv" -> q', { path: "C:\\data\\x.csv" }],
  ["input tabs -> q delim='\\t'  trim=FALSE", { options: { delim: "\\t", trim: "FALSE" } }],
  ["in x -> q delim=, decimal=. keep_empty", { options: { delim: ",", decimal: ".", keep_empty: "true" } }],
  ["in x -> q where=\"lower(' // ') != 'b'\" // a comment", { where: "lower(' // ') != 'b'" }],
  [
    "in x -> q /* a\nout comment */ getsig = a, b\n  getfact=x ,y",
    { getsig: ["a", "b"], getdyn: ["x", "y"] },
  ],
  ["in x.dat -> q db = csv", { options: { db: "csv" } }],
  ["in var.book -> q", { path: "${var.book}", options: {} }],
  ['in ${var.a ?? "my file.csv"} -> q', { path: '${var.a ?? "my file.csv"}', options: {} }],
  ["in loans_{{ .var.month }}.csv -> q get_dyn=x", { path: "loans_{{ .var.month }}.csv", getdyn: ["x"] }],
  ["in risk.loans -> q", { path: "risk.loans", options: { db: "pg" } }],
  ["in risk.${var.table} -> q", { options: { db: "pg" } }],
  [
    "in dbo.loans -> q db=mssql select=\"select * where day > '1/2/2025';\"",
    { options: { db: "mssql", select: "select * where day > '1/2/2025';" } },
  ],
  [
    'in risk.loans -> q db=pg\nselect="SELECT *\nin FROM t"',
    { options: { db: "pg", select: "SELECT *\nin FROM t" } },
  ],
  [
    'in dbo.loans -> q db=mssql(connection="team/mssql")',
    { options: { db: "mssql", connection: "team/mssql" } },
  ],
  [
    "in s3://bucket/logs compress -> q name=Logs",
    { path: "s3://bucket/logs", options: { compress: "true" } },
  ],
  ["in s3://b/run_${var.a}/in${var.b} -> q", { path: "s3://b/run_${var.a}/in${var.b}", options: {} }],
  ["output q -> answers   // no ending", { kind: "out", name: "out_q", path: "answers" }],
  [
    'out q -> a.csv compress=true name=Small\n     label="Small"',
    { name: "Small", label: "Small", options: { compress: "true" } },
  ],
  ["out q -> a.csv\nname = late", { name: "late" }],
  ["out q -> debug.csv exec_when = debug, Audit", { execWhen: ["debug", "audit"] }],
  [
    "out q -> lake.reports.q db=mssql(keep_nulls=true check_constraints=true)",
    { options: { db: "mssql", keep_nulls: "true", check_constraints: "true" } },
  ],
  [
    'out q -> dbo.t db=mssql\n  (connection="c"\n  Fire_Triggers=false\n  kb=64\n  rows=500\n  tablock\n  order=a,b)',
    {
      options: {
        db: "mssql",
        connection: "c",
        fire_triggers: "false",
        kb: "64",
        rows: "500",
        tablock: "true",
        order: "a,b",
      },
    },
  ],
  [
    'out q -> t db=duckdb(file="x.duckdb") create mode=replace key=n',
    { options: { db: "duckdb", file: "x.duckdb", create: "true", mode: "replace", key: "n" } },
  ],
  ["out q -> s3://b/all compress mode=append", { options: { compress: "true", mode: "append" } }],
  ["out q -> s3://b/run${dyn.x}/y.csv getdyn=x", { getdyn: ["x"] }],
];

for (const [statement, expected] of STATEMENTS) {
  test(statement, async () => {
    const step = await stepOf(statement);
    assert.equal(Object.fromEntries(Object.keys(expected).map((key) => [key, step[key]])), expected);
  });
}

const MISTAKES: Array<[string, string]> = [
  ["in x -> q exec_when=a\nout q -> y", '1:11: error: a local CSV input has no option "exec_when"'],
  ["in x -> q\nout q -> y keep_nulls", 'has no option "keep_nulls"'],
  ["in x -> q\nout q -> s3://b/k mode=merge", "must be one of replace, append"],
  ["in x -> q name=a name=b\nout q -> y", "given twice"],
  ["in x -> q delim\nout q -> y", "delim needs a value"],
  ["in x -> q where=n > 1\nout q -> y", "needs quotes"],
  ["in https://example.com/x.csv -> q\nout q -> y", "a node with no input can fetch it"],
  ["in ${vra.x} -> q\nout q -> y", 'did you mean "var.x"?'],
  ["in ${var.x -> q\nout q -> y", "not closed"],
  ["model fit(q)(output)", "model statements are not supported"],
  [
    "in x -> q getsig=redy\nnode a(q)() setsig=ready",
    'nothing sends the signal "redy"; did you mean "ready"?',
  ],
  ["in ${dyn.x} -> q\nout q -> y", 'nothing sends the fact "x"'],
  ["node a()() setdyn=x\nnode b()() setdyn=x", "already set at src/p.strm:1"],
  [
    "node a()() getsig=s setdyn=x\nnode b()() getdyn=x setsig=s",
    "waits go in a cycle: a waits for the signal s from b, and b waits for the fact x from a",
  ],
  ["in x -> q getsig=done\nout q -> y name=done", "waits go in a cycle"],
  ["in x -> q\nnode a(q, input output)()", "only the first input can merge"],
  ["subprocess p()()", "subprocesses go in a cycle: p -> p"],
  ["subprocess gone()()", "there is no src/gone.strm"],
  ["subprocess s()() {\nin x -> q\n}\nout q -> y", "it is private to its subprocess"],
  ["subprocess s()() {\nin x -> q", "this { is never closed"],
  ["/* open", "this comment is never closed"],
];

for (const [text, message] of MISTAKES) {
  test(`refuses ${text}`, async () =>
    assertHas((await generated({ ...SCHEMA, "src/p.strm": text })).messages.join("\n"), message));
}

test("keywords may be names, and brackets may span lines", async () => {
  const text =
    'NAME node\ndescr "d"\nlabel l\ntype batch\nin input -> input\nnode in(\ninput\n)(\noutput,\nname)\nnode out((output name))(NULL)';
  const { processes, messages } = await generated({ ...SCHEMA, "src/p.strm": text });
  assert.equal(
    [messages, processes[0].name, processes[0].steps.map(({ name }) => name)],
    [[], "node", ["in_input", "in", "out"]],
  );
  assert.is(processes[0].steps[2].input.length, 2);
});

test("subprocesses, inline and by file, share only the queues in their brackets", async () => {
  const pen = new Playpen({
    ...SCHEMA,
    "src/p.strm":
      "in x -> input\nin z -> q\nout q -> outer\nsubprocess inline(input)(name) { node a(input)(q)\n node b(q)(name) }\nsubprocess tail(name)(output)\nout output -> y",
    "src/tail.strm":
      "name tail\nsql select n * 10 as n from name into q;\nnode c(q)(output)\nout q -> private",
    "input/x.csv": numbers(2),
    "input/z.csv": "n\n7\n",
  }).withStubs();
  await pen.runs();
  assert.equal(
    ["outer", "private", "y"].map((name) => pen.read(`output/p/${name}.csv`)),
    ["n\n7\n", "n\n10\n20\n", "n\n10\n20\n"],
  );
  assert.is(pen.typeErrors(), "");
  await pen.runFails("there is no process", "tail");
});

test("reading goes on after a mistake, but not inside a comment or a quoted text", () => {
  const text = 'model (a)(b) descr="it has\nnode three in it"\n/*\nnode two is retired\n*/\n// "\nout -> y';
  const { stderr } = new Playpen({ ...SCHEMA, "src/p.strm": text }).fails("2 errors", "queues");
  assert.equal(stderr.match(/^src\/p.strm:\d+/gm), ["src/p.strm:1", "src/p.strm:7"]);
});

test("compress on a database is a warning, and type may come twice", () => {
  const pen = new Playpen({
    ...SCHEMA,
    "src/p.strm": "type one\ntype two\nin x -> q\nout q -> dbo.t db=mssql compress",
  });
  assert.match(
    pen.ok("queues").stderr,
    /^src\/p.strm:4:25: warning: the option compress is accepted, but does nothing/,
  );
});

test.run();
