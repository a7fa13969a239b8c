import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { duck } from "../support/duckdb.js";
import { BUCKET, startMinio, testWithMinio } from "../support/minio.js";
import { assertHas, DATA, node, Playpen, schema } from "../support/playpen.js";
import { testWithData } from "../support/needs.js";

function playpen(process: string, inputs: Record<string, string> = {}) {
  const files = Object.entries(inputs).map(([name, text]) => [`input/${name}`, text]);
  return new Playpen({
    ...schema({ a: "k:char n:num", b: "file:char k:char n:num" }),
    "src/p.strm": process,
    ...Object.fromEntries(files),
  });
}
const written = (pen: Playpen) => pen.tree("output/p/by");
const SPLIT = "in x -> a\nout a -> by/{k}.csv";

test("a pattern reads each match in order, with its own header and forms", async () => {
  const inputs = {
    "t/b.csv": "Title\n\nN;K\n1,5;x\n",
    "t/a.csv": "k,n\ny,2.5\n",
    "t/in/c.csv": "k,n\nz,3\n",
    "t/.d.csv": "?",
    "t/~$a.csv": "?",
    "t/e.jsonl": '{"k":"j","n":4}\n',
  };
  for (const [path, rows] of [
    ["t/*.csv", "a.csv,y,2.5 b.csv,x,1.5"],
    ["t/**/?.csv", "a.csv,y,2.5 b.csv,x,1.5 in/c.csv,z,3"],
    ["t/*", "a.csv,y,2.5 b.csv,x,1.5 e.jsonl,j,4"],
    ["t/a.csv", "a.csv,y,2.5"],
  ]) {
    const pen = playpen(`in ${path} -> b filename=file\nout b -> y`, inputs);
    const record = await pen.runs();
    assert.is(pen.read("output/p/y.csv"), `file,k,n\n${rows.replaceAll(" ", "\n")}\n`);
    assert.is(record.inputs.length, rows.split(" ").length);
  }
  assertHas(
    playpen("in t/*.csv -> a\nout a -> y", { ...inputs, "t/f.csv": "Title\nk,n\nw,1\n" }).ok("run", "p")
      .stdout,
    "in_a passed over 2 rows above its header, in input/t/b.csv, input/t/f.csv",
  );
  const own = playpen("in t*.csv -> a\nout a -> y", { "t*.csv": "k,n\na,1\n", "t2.csv": "k,n\nb,2\n" });
  await own.runs();
  assert.is(own.read("output/p/y.csv"), "k,n\na,1\n");
});

test("one bad file among many is named, on threads too", async () => {
  const inputs = Object.fromEntries(
    Array.from({ length: 40 }, (_, at) => [`t${at}.csv`, `k,n\na,1\nb,${at === 27 ? "x" : 2}\n`]),
  );
  const through = (options: string) =>
    playpen(`in t*.csv -> a ${options}\nnode one(a)(b) threads=2\nout b -> y`, inputs).write(
      node("one", "worker() { this.out.b.post(); }"),
    );
  await through("").runFails("input/t27.csv:3");
  await through("").write({ "input/t27.csv": "k,m\na,1\n" }).runFails("input/t27.csv");
  const pen = through("on_error=reject");
  assert.is((await pen.runs()).nodes.one.rowsIn, 79);
  assertHas(JSON.stringify(pen.tree("output/p/_run")), "input/t27.csv:3");
});

test("a key is checked across the files", async () => {
  const pen = playpen("in t*.csv -> a\nout a -> y", { "t1.csv": "k,n\na,1\n", "t2.csv": "k,n\nb,1\na,2\n" });
  assertHas(
    await pen.write({ "src/tables.csv": "name\na\nk key\nn\n" }).runFails("input/t2.csv:3"),
    "input/t1.csv:2",
  );
});

test("what is not there is an error unless it is optional, and min_rows still holds", async () => {
  await playpen("in t*.csv -> a\nout a -> y").runFails("no file matches t*.csv");
  for (const source of ["t*.csv -> a", "t.parquet -> a", 't -> a db=duckdb(file="none.duckdb")']) {
    const pen = playpen(`in ${source} optional\nout a -> y`);
    await pen.runs();
    assert.is(pen.read("output/p/y.csv"), "k,n\n");
  }
  await playpen("in t -> a optional min_rows=1\nout a -> y").runFails("it has 0 rows, but min_rows is 1");
  await playpen("in x -> a min_rows=2\nout a -> y", { "x.csv": "k,n\na,1\n" }).runFails(
    "it has 1 row, but min_rows is 2",
  );
  await playpen("in x -> a optional\nout a -> y", { "x.csv": "k,n\na,b\n" }).runFails("input/x.csv:2");
});

test("each value gets one plain file, with its rows in order", async () => {
  const pen = playpen(SPLIT, { "x.csv": 'k,n\nb,3\n../up,1\n,2\nb,1\n"",4\ncon,5\n..,6\n50%,7\n' });
  await pen.runs();
  assert.equal(Object.keys(written(pen)), [
    "%2E%2E.csv",
    "%2E.%2Fup.csv",
    "%63on.csv",
    "(empty).csv",
    "(missing).csv",
    "50%25.csv",
    "b.csv",
  ]);
  assert.is(written(pen)["b.csv"], "k,n\nb,3\nb,1\n");
  const clash = playpen(SPLIT, { "x.csv": "k,n\na,1\nA,2\n" });
  await clash.runFails('k="A" and k="a" would share the file');
  assert.equal(written(clash), {});
  playpen("in x -> a\nout a -> {kk}.csv").fails('"kk" is not a field of a', "queues");
});

test("an earlier run's partitions are neither mistaken nor removed unasked", async () => {
  const pen = playpen(SPLIT, { "x.csv": "k,n\na,1\nb,1\n" });
  await pen.runs();
  const before = written(pen.write({ "input/x.csv": "k,n\na,2\n", "output/p/by/notes.txt": "mine" }));
  await pen.runFails("also matches output/p/by/b.csv, which this run does not write");
  assert.equal(written(pen), before);
  await pen.write({ "src/p.strm": `${SPLIT} others=keep` }).runs();
  assert.equal(written(pen), { ...before, "a.csv": "k,n\na,2\n" });
  await pen
    .write({ "src/p.strm": `${SPLIT} others=remove\ncheck none select * from a;` })
    .runFails("the check none");
  assert.ok(pen.has("output/p/by/b.csv"));
  assertHas(
    pen.write({ "src/p.strm": `${SPLIT} others=remove` }).ok("run", "p").stdout,
    "Removed output/p/by/b.csv",
  );
  assert.equal(written(pen), { "a.csv": "k,n\na,2\n", "notes.txt": "mine" });
});

test("others=remove takes neither an input, nor everything, nor a disabled output's file", async () => {
  const pen = playpen(`${SPLIT} others=remove\nout a -> by/audit.csv name=audit exec_when=audit`, {
    "x.csv": "k,n\na,1\n",
  });
  await pen.write({ "output/p/by/audit.csv": "old" }).runs();
  assert.equal(Object.keys(written(pen)), ["a.csv"]);
  assert.ok(Object.values(pen.tree("output/p/_run/history")).includes("old"));
  await pen.write({ "input/x.csv": "k,n\n" }).runFails("add allow_empty=true");
  await pen.write({ "src/p.strm": `${SPLIT} others=remove allow_empty` }).runs();
  assert.equal(written(pen), {});
  for (const source of ["x", "*.csv"]) {
    pen.write({
      "input/x.csv": "k,n\na,1\n",
      "src/p.strm": `in ${source} -> a\nout a -> "${pen.path("input")}/{k}.csv" others=remove`,
    });
    await pen.runFails("x.csv, which this run reads");
  }
});

test("a file with no rows among others is named", async () => {
  const pen = playpen("in t*.csv -> a\nout a -> y", {
    "t1.csv": "k,n\n",
    "t2.csv": "k,n\na,1\n",
    "t3.csv": "k,n\n,\n\n",
  });
  assert.equal((await pen.runs()).printed.match(/t\d.csv(?= has no rows)/g), ["t1.csv", "t3.csv"]);
});

test("hundreds of partitions need few open files", () => {
  const pen = playpen(SPLIT, {
    "x.csv": `k,n\n${Array.from({ length: 900 }, (_, at) => `k${at % 300},${at}\n`).join("")}`,
  });
  const { status, stderr } = pen.exec("sh", [
    "-c",
    'ulimit -n 128; exec "$@"',
    "sh",
    process.execPath,
    join(import.meta.dirname, "../../dist/generator/cli/main.js"),
    "run",
    "p",
  ]);
  assert.is(status, 0, stderr);
  assert.equal(
    [Object.keys(written(pen)).length, written(pen)["k7.csv"]],
    [300, "k,n\nk7,7\nk7,307\nk7,607\n"],
  );
});

testWithMinio("partitions and patterns work on S3", async () => {
  const s3 = await startMinio();
  const pen = playpen(`in x -> a\nout a -> s3://${BUCKET}/by/{k}.csv`, { "x.csv": "k,n\nb,1\na/b,2\n" });
  pen.write({ "src/q.strm": `in s3://${BUCKET}/by/*.csv -> b filename=file\nout b -> y` }).env = s3.env;
  const read = async () => (await pen.runs("q"), pen.read("output/q/y.csv"));
  try {
    await pen.runs();
    assert.is(await read(), "file,k,n\na%2Fb.csv,a/b,2\nb.csv,b,1\n");
    await pen.write({ "input/x.csv": "k,n\nb,3\n" }).runFails("which this run does not write");
    await pen.write({ "src/p.strm": `${pen.read("src/p.strm")} others=remove` }).runs();
    assert.is(await read(), "file,k,n\nb.csv,b,3\n");
  } finally {
    await s3.stop();
  }
});

testWithData("Seattle's weather by month, in a file for each year, matches DuckDB", async () => {
  const source = join(String(DATA), "weather/seattle-weather.csv");
  const day = "date:date! precipitation:decimal(9;1)! temp_max:num!";
  const files = schema({
    days: day,
    dated: `${day} year:char month:char`,
    months: "year:char month:char precipitation:decimal(9;1)! temp_max:num!",
  });
  const pen = new Playpen({
    ...files,
    "src/dictionary.csv": files["src/dictionary.csv"].replace("decimal(9;1)", '"decimal(9,1)"'),
    "input/weather.csv": readFileSync(source),
    "src/p.strm":
      "in weather -> days\nnode date(days)(dated)\nnode sum(dated)(months) by=year,month\nout months -> years/{year}.parquet",
    "src/q.strm": "in output/p/years/*.parquet -> months\nout months -> y",
    ...node(
      "date",
      "worker({ date }: Input) { this.out.dated.post({ year: date.slice(0, 4), month: date.slice(5, 7) }); }",
    ),
    ...node(
      "sum",
      "group(rows: Input[]) { this.out.months.post({ precipitation: rows.map((row) => row.precipitation).reduce((a, b) => a.plus(b)), temp_max: Math.max(...rows.map((row) => row.temp_max)) }); }",
    ),
  });
  await pen.runs();
  assert.is((await pen.runs("q")).inputs.length, 4);
  const expected = await duck(
    `select strftime(date, '%Y') y, strftime(date, '%m') m, sum(precipitation::decimal(9,1))::double, max(temp_max) from '${source}' group by all order by all`,
  );
  assert.is(expected.length, 48);
  assert.equal(
    await duck(`select year::varchar, month, precipitation, temp_max from '${pen.path("output/q/y.csv")}'`),
    expected,
  );
});

test.run();
