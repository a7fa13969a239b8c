import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { duck } from "../support/duckdb.js";
import { testWithData } from "../support/needs.js";
import { assertHas, DATA, numbers, Playpen, tempFolder, until } from "../support/playpen.js";
import { startPostgres } from "../support/postgres.js";
import { testWithProgram } from "../support/servers.js";

const joined = (rows: unknown[][]) => rows.map((row) => row.map(String).join(",")).join(" ");
const sql = async (pen: Playpen, text: string) => joined(await duck(text, pen.path("tables.duckdb")));

test("a declared decimal is kept, one is proposed where a num would change a number, and stored types stay", async () => {
  const pen = new Playpen({
    "a/t.csv": "m\n90071992547409.93\n1\n",
    "b/t.csv": "id;m\n1;1.234,567\n",
    "a/old.csv": "m\n1.5\n",
  });
  await duck(
    `copy (select 2.25::decimal(9,2) as m) to '${pen.path("old.parquet")}'; copy (select 1.5::decimal(9,2) as m) to '${pen.path("a/new.parquet")}'`,
  );
  assertHas(pen.ok("infer", "old.parquet").stdout, 'm,"decimal(9,2)"');
  assertHas(pen.ok("infer", "a/t.csv").stdout, 'm,"decimal(38,2)"');
  pen.ok("load", "a");
  assertHas(
    pen.ok("load", "b/t.csv", "old.parquet", "--mode", "append").stdout,
    "widened the column m from DECIMAL(38,2) to decimal(38,3)",
  );
  const stored = (table: string) => sql(pen, `select m::varchar, typeof(m) from ${table} order by m`);
  assert.is(await stored("t"), "1.000,DECIMAL(38,3) 1234.567,DECIMAL(38,3) 90071992547409.930,DECIMAL(38,3)");
  assert.is(await stored("new"), "1.50,DECIMAL(9,2)");
  assert.is(await stored("old"), "1.5,DOUBLE 2.25,DOUBLE");
  const { stdout, stderr, status } = pen
    .write({ "c/old.csv": "m\n90071992547409.93\n" })
    .gen("load", "c", "--mode", "append");
  assertHas(stdout + stderr, "a num would round");
  assert.is(status, 1);
});

test("a folder loads with no set-up, and one bad file does not stop the others", async () => {
  const pen = new Playpen({
    "in/Sales 2025.csv": "Title\nZip;Amount (€);Größe\n00731;1,5;x\n\n00732;2;y\n",
    "in/data.csv": "n\n1\n",
    "in/data.json": '[{"id": 9007199254740993, "who": {"name": "a", "tags": ["x", {"y": 1}]}}]',
    "in/bad.csv": "a,b\n1,2\n3,4\n5\n",
    "in/a-b.csv": "n\n1\n",
    "in/a_b.csv": "n\n2\n",
    "in/notes.md": "",
  });
  symlinkSync("nowhere", pen.path("in/gone.csv"));
  const { stdout } = pen.fails(/notes.md[^]*4 of 7 files failed/, "load", "in");
  assertHas(stdout, /Sales 2025.csv +sales_2025: 2 rows; 1 row above the header/);
  assertHas(
    stdout,
    /a-b.csv +failed: it would share the table[^]*bad.csv +failed: in\/bad.csv:4: line 4 has 1 cell[^]*gone.csv +failed: cannot read/,
  );
  assert.is(
    await sql(pen, "select table_name from information_schema.tables order by 1"),
    "_load_meta data_csv data_json sales_2025",
  );
  assert.is(
    await sql(pen, "select zip, amount_euro, größe, __index__ from sales_2025"),
    "00731,1.5,x,1 00732,2,y,2",
  );
  assert.is(
    await sql(pen, "select id, who_name, who_tags from data_json"),
    '9007199254740993,a,["x",{"y":1}]',
  );
  assert.is(
    await sql(
      pen,
      "select rows, length(hash), file like '%data.csv', loaded_at > '2025-01-01' from _load_meta where table_name = 'data_csv'",
    ),
    "1,64,true,true",
  );
  mkdirSync(pen.path("empty"));
  pen.fails("empty has no data files", "load", "empty");
});

/** Loads three months into one table, each wider than the last. */
async function widen(pen: Playpen, flags: string[], query: (text: string) => Promise<string>, table: string) {
  const load = (text: string, ...more: string[]) =>
    pen.write({ "m.csv": text }).gen("load", "m.csv", ...flags, ...more);
  const first = "id,n,d,code\n9007199254740993,1,2025-01-31,7\n";
  assert.is(load(first).status, 0);
  assertHas(load(first).stdout, "the table m exists; add --mode");
  assertHas(load(first, "--mode", "append").stdout, "already holds this file");
  assertHas(
    load("ID,n,d,code,extra\n0.5,1.25,2025-02-28 10:00:00,007,true\n", "--mode", "append", "--widen-to-text")
      .stdout,
    "m: 1 row",
  );
  assertHas(load("n,d,extra\nx,,1\n2,,1\n3\n", "--mode", "append").stdout, "failed");
  assertHas(load("n,d,extra\n2,2025-03-31,\n", "--mode", "append").stdout, "m: 1 row");
  const rows =
    "9007199254740993,1,2025-01-31 00:00:00,7,null,1 0.5,1.25,2025-02-28 10:00:00,007,true,1 null,2,2025-03-31 00:00:00,null,null,1";
  assert.is(
    await query(`select id, n::real, d::text, code, extra::text, __index__ from ${table} order by d`),
    rows,
  );
  assert.is(load("n\n9\n", "--mode", "replace").status, 0);
  assertHas(load(first, "--mode", "append").stdout, "m: 1 row");
  assert.is(await query(`select count(*) from ${table}`), "2");
}

test("a later file widens a DuckDB table without losing a value", async () => {
  const pen = new Playpen();
  await widen(pen, ["--schema", "raw"], (text) => sql(pen, text), "raw.m");
});

test("a stored column keeps its meaning as files drift", async () => {
  const pen = new Playpen({ "m.csv": "Amount,Amount %,ok,day\n100,5,true,31/01/2025\n" });
  const append = (text: string, ...flags: string[]) =>
    pen.write({ "m.csv": text }).gen("load", "m.csv", "--mode", "append", ...flags).stdout;
  pen.ok("load", "m.csv");
  assertHas(append("Amount %,Amount,ok,day\n6,200,N,20250228\n"), /m: 1 row\n/);
  assertHas(append("day\n01/02/2025\n"), /failed: the column day is DATE.*dateformat=/);
  assert.is(
    await sql(pen, "select amount, amount_pct, ok, day from m"),
    "100,5,true,2025-01-31 200,6,false,2025-02-28",
  );
  assertHas(append("Amount,more\n1,1\nn.a.,1\n"), /failed: .*m.csv:3 has "n.a.".*na="n.a.".*--widen-to-text/);
  assertHas(
    append("Amount,more\ntbc,1\n", "--widen-to-text"),
    /added the column more; widened the column amount from BIGINT to char, since .*"tbc"/,
  );
  await sql(pen, "delete from m");
  assertHas(append("Amount,more\ntbc,1\n"), "m: 1 row");
  await sql(pen, "drop table m; create table m (amount double)");
  assertHas(append("Amount\ntbc\n"), "Only a table that gen load has made is widened");
});

test("--ext and --like choose files, --table joins them, and --move-to never overwrites", async () => {
  const pen = new Playpen({
    "in/sales_1.csv": numbers(1),
    "in/SALES_2.csv": numbers(2),
    "in/sales_3.json": "[]",
    "in/sales_4.csv": "",
    "in/other.csv": numbers(9),
    "done/sales_1.csv": "older",
  });
  pen.fails(
    "1 of 3 files failed",
    "load",
    "in",
    "--ext",
    "csv",
    "--like",
    "sales%",
    "--table",
    "sales",
    "--move-to",
    "done",
  );
  assert.is(await sql(pen, "select count(*) from sales"), "3");
  assert.equal(Object.keys(pen.tree("in")), ["other.csv", "sales_3.json", "sales_4.csv"]);
  assert.equal(pen.tree("done"), {
    "SALES_2.csv": numbers(2),
    "sales_1.2.csv": numbers(1),
    "sales_1.csv": "older",
  });
});

test("a load that is killed half-way leaves the table and the file whole, and the next clears up", async () => {
  const pen = new Playpen({ "t.csv": numbers(2) });
  const temporaries = (pen.env.TMPDIR = tempFolder());
  pen.ok("load", "t.csv");
  const run = pen
    .write({ "t.csv": numbers(1_000_000) })
    .start("load", "t.csv", "--mode", "replace", "--move-to", "done");
  await until("rows to be staged", () =>
    readdirSync(temporaries, { recursive: true }).some((name) => name.includes("table-")),
  );
  run.child.kill("SIGKILL");
  await run.ended;
  assert.equal(
    [await sql(pen, "select count(*), (select sum(rows) from _load_meta) from t"), pen.has("t.csv")],
    ["2,2", true],
  );
  pen.ok("load", "t.csv", "--mode", "replace");
  assert.equal(
    [await sql(pen, "select count(*), max(__index__) from t"), readdirSync(temporaries)],
    ["1000000,1000000", []],
  );
});

function job(dbo: string, change = (text: string) => text) {
  const steps = [
    {
      transforms: [
        { use: "runner.iov2.transform#ExtraColumnsTransform" },
        { use: "runner.iov2.transform#ColumnsTransform" },
      ],
      use: "runner.iov2.steps#Input",
    },
    { use: "runner.iov2.steps#CreateTable" },
    { transforms: [{ use: "runner.iov2.transform#FlattenTransform" }], use: "runner.iov2.steps#Output" },
    { use: "runner.iov2.steps#CollectMeta" },
  ];
  const input = {
    delimiter: ",",
    encoding: "UTF-8",
    includes_header: true,
    source: "people.csv",
    use: "xsv.iov2#XsvInput2",
  };
  const output = { dbo, schema: "test", tablename: "people", use: "call:runner.iov2.db#todb" };
  return {
    "jobs/job.json": change(JSON.stringify({ input, output, steps })),
    "jobs/people.csv": "name\na\nb\n",
  };
}

test("a job with an unknown use or key is refused", () => {
  const fails = (from: string, to: string, message: string) =>
    new Playpen(job("duckdb:///x.duckdb", (text) => text.replace(from, to))).fails(
      message,
      "load",
      "jobs/job.json",
    );
  fails("XsvInput2", "Salesforce", 'input.use is the unknown "xsv.iov2#Salesforce"');
  fails("#CollectMeta", "#DropAll", "steps.3.use is the unknown");
  fails('"delimiter"', '"skip_rows"', "input has skip_rows");
});

testWithProgram("initdb", "apt-get install postgresql")(
  "PostgreSQL takes the same loads, a job, and inference",
  async () => {
    const server = await startPostgres();
    const { user, password, port } = server.login;
    const pen = new Playpen(
      job(`postgresql://${user}:${encodeURIComponent(password)}@127.0.0.1:${port}/postgres`),
    ).secret("pg", server.login);
    await widen(
      pen,
      ["--db", "pg", "--connection", "pg", "--schema", "raw"],
      async (text) => joined(await server.sql(text)),
      "raw.m",
    );
    assertHas(
      pen.ok("infer", "raw.m", "--connection", "pg").stdout,
      "id,char\nn,num\nd,datetime\ncode,char\nindex,int,__index__\nextra,bool\n",
    );
    for (let round = 0; round < 2; round++) pen.ok("load", "jobs/job.json");
    assert.is(joined(await server.sql("select name, __index__ from test.people")), "a,1 b,2");
    await server.stop();
    assert.not.match(pen.fails("cannot connect", "load", "jobs/job.json").stderr, "hushed");
  },
);

testWithData("one command loads the public SAS and weather files, with their expected values", async () => {
  const pen = new Playpen();
  pen.ok("load", `${DATA}/sas`, `${DATA}/weather`);
  assert.is(
    await sql(
      pen,
      "select count(*), round(sum(precipitation), 6), count_if(weather = 'rain') from seattle_weather",
    ),
    "1461,4426,641",
  );
  for (const name of readdirSync(`${DATA}/sas`)
    .filter((file) => file.endsWith(".sas7bdat"))
    .map((file) => file.replace(".sas7bdat", ""))) {
    assert.is(
      await sql(pen, `select count(*) from ${name}_sas7bdat`),
      await sql(pen, `select count(*) from ${name}_csv`),
      name,
    );
  }
  const sums = (table: string) =>
    sql(pen, `select country, sum(actual)::int from ${table} group by 1 order by 1`);
  assert.is(await sums("productsales_sas7bdat"), await sums(`'${DATA}/sas/productsales.csv'`));
});

test("a file with no rows does not empty a table, unless that is allowed", async () => {
  const pen = new Playpen({ "t.csv": "n\n1\n", "empty/t.csv": "n\n", "empty/t.jsonl": "" });
  const count = async () => JSON.stringify(await duck("select count(*) from t", pen.path("tables.duckdb")));
  pen.ok("load", "t.csv");
  for (const file of ["empty/t.csv", "empty/t.jsonl"]) {
    const { status, stdout } = pen.gen("load", file, "--mode", "replace");
    assertHas(stdout, "add allow_empty=true");
    assert.equal([status, await count()], [1, '[["1"]]']);
  }
  pen.ok("load", "empty/t.csv", "--mode", "replace", "allow_empty=true");
  assert.is(await count(), '[["0"]]');
});

test.run();
