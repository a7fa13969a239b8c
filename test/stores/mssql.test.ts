import { test } from "uvu";
import * as assert from "uvu/assert";
import { contract } from "../support/contract.js";
import { assertHas, node, schema } from "../support/playpen.js";
import { DB, execute, server, TablePen } from "../support/tds/fixture.js";

const real = process.env.PLAYPEN_TEST_MSSQL ? new URL(process.env.PLAYPEN_TEST_MSSQL) : undefined;
const login = real
  ? {
      host: real.hostname,
      port: Number(real.port || 1433),
      database: decodeURIComponent(real.pathname.slice(1)),
      user: decodeURIComponent(real.username),
      password: decodeURIComponent(real.password),
    }
  : server.login;

contract("SQL Server", {
  target: (name) => `playpen_test_${name} ${DB} create mode=replace`,
  source: (name) => [`playpen_test_${name}`, DB],
  lacks: ["a"],
  refuses: {
    picks: (field, value) => field === "n" && /NaN|Infinity|e-324/.test(value),
    message: /row 1, column "n": float (cannot hold|would round)/,
  },
  // The URL's query may give sslmode or sslrootcert.
  prepare: (pen) => void pen.secret("ms", { ...login, ...Object.fromEntries(real?.searchParams ?? []) }),
});

const statements = () => server.log().flatMap(({ sql }) => sql ?? []);

test("all seven bulk options are sent, in one transaction", async () => {
  const pen = await TablePen.of("k int not null, [a b] varchar(5)", "k:int a_b:char");
  await pen.load("1,x", "tablock kb=64 rows=500 order=k,a_b mode=replace");
  assert.equal(
    statements().filter((sql) => !/^(set|select|declare|create)/.test(sql)),
    [
      "begin transaction",
      `delete from [dbo].[${pen.name}]`,
      `insert bulk [dbo].[${pen.name}] ([k] int, [a b] varchar(5) collate SQL_Latin1_General_CP1_CI_AS) with (CHECK_CONSTRAINTS, ` +
        "FIRE_TRIGGERS, KEEP_NULLS, TABLOCK, KILOBYTES_PER_BATCH = 64, ROWS_PER_BATCH = 500, ORDER ([k] ASC, [a b] ASC))",
      "commit transaction",
    ],
  );
  assertHas(statements().join(), "set lock_timeout 30000");
  await pen.loading("1,x", 'order="k); drop table t"').runFails("order= names", "write");
});

test("a missing value stays missing, unless keep_nulls=false gives it the column's default", async () => {
  const pen = await TablePen.of("k int, qty int null default 9", "k:int qty:int");
  assert.is(await (await (await pen.load("1,", "keep_nulls=false")).load("2,")).rows(), "1,9\n2,");
  await pen
    .loading("3,", "mode=replace key=qty keep_nulls=false")
    .runFails(/row 1, column "qty": .* in key=/, "write");
  const strict = await TablePen.of("k int, qty int not null default 9", "k:int qty:int");
  await strict.loading("1,").runFails(/row 1, column "qty": .* not null/, "write");
});

test("key= replaces only the keys that arrive, a missing one too, and create adds columns", async () => {
  const pen = await TablePen.of("day date, k int not null", "day:date k:int n:num");
  await pen.load("2025-01-31,1,1\n2025-02-28,1,2\n,1,3\n,2,4", "create");
  await pen.load("2025-02-28,1,5\n2025-02-28,1,6\n,1,7", "mode=replace key=day,k");
  assert.is(await pen.rows(), "2025-01-31,1,1\n,2,4\n2025-02-28,1,5\n2025-02-28,1,6\n,1,7");
});

test("a process can replace the table that it reads", async () => {
  const pen = await (await TablePen.of("n float", "n:num")).load("1\n2");
  pen.write({
    ...schema({ a: "n:num", b: "n:num" }),
    ...node("twice", "worker(row: Input) { this.out.b.post({ n: row.n! * 2 }); }"),
    "src/p.strm": `in ${pen.name} -> a ${DB}\nnode twice(a)(b)\nout b -> ${pen.name} ${DB} mode=replace`,
  });
  await pen.runs();
  assert.is(await pen.rows(), "2\n4");
});

test("names and values may be full of quotes, brackets and semicolons", async () => {
  const pen = await TablePen.of(undefined, "c:char", "[s;']]].[a]]; drop table x; --'.]");
  const [value, mapped] = ["'; drop table x; --]", `columns="c=it's ];[ --"`];
  await (await pen.load(`${value}\nb`, `create ${mapped}`)).load("b", `mode=replace key=c order=c ${mapped}`);
  assert.is(await pen.rows(mapped), `${value}\nb`);
});

test("parameters are bound, and numbers are bound exactly", async () => {
  const pen = await TablePen.of("c nvarchar(50), d decimal(19,3)", "c:char d:char");
  await pen.load("x'; --,1\ny,9007199254740993.005");
  pen.env.V = "x'; --";
  assert.is(await pen.rows(`select="select * where c = N'\${env.V}'"`), "x'; --,1.000");
  pen.env.V = "9007199254740993.005";
  assert.is(await pen.rows('select="select * where d = ${env.V}"'), "y,9007199254740993.005");
  assert.is(server.log().at(-1).declared, "@p0 decimal(19, 3)");
  assert.not.match(statements().join(), /x'|9007/);
  assert.equal(await execute([`select d, c from ${pen.name} where c = @p0`], ["y"]), [[pen.env.V, "y"]]);
});

test("a missing table or column, and an array, are errors", async () => {
  const absent = await TablePen.of(undefined, "k:int");
  await absent.loading("1").runFails("there is no table", "write");
  await absent.reading().runFails("there is no table", "read");
  const narrow = await TablePen.of("k int", "k:int qty:int");
  await narrow.loading("1,2").runFails('no column "qty"', "write");
  await narrow.reading().runFails('no column "qty"', "read");
  await narrow.reading('select="select nope"').runFails("SQL Server: Invalid column name 'nope'", "read");
  const arrays = await TablePen.of(undefined, "a:array");
  await arrays.loading("[1]", "create").runFails("SQL Server has no arrays", "write");
});

test("a replace that would cascade is refused, unless the child is replaced too", async () => {
  const parent = await (await TablePen.of("n int not null primary key", "n:int")).load("1");
  const child = await (
    await TablePen.of(`n int references ${parent.name}(n) on delete cascade`, "n:int")
  ).load("1");
  await parent.loading("2", "mode=replace").runFails(/would change those of .*on delete cascade/, "write");
  parent.write({
    "src/write.strm": `in x -> a\nout a -> ${child.name} ${DB} mode=replace\nout a -> ${parent.name} ${DB} mode=replace`,
  });
  server.set();
  assertHas(parent.ok("run", "write").stdout, `Replaced 1 row with 1 row in ${child.name}`);
  const order = statements().flatMap(
    (sql) => /^(delete|insert).*?\[(t\d+)\]/.exec(sql)?.slice(1).join(" ") ?? [],
  );
  assert.equal(order, [
    `delete ${child.name}`,
    `delete ${parent.name}`,
    `insert ${parent.name}`,
    `insert ${child.name}`,
  ]);
});

test("a synonym stands for its table, and a port makes an instance's name needless", async () => {
  const pen = await TablePen.of("n int", "n:int");
  await execute([`create synonym alias for [dbo].[${pen.name}]`]);
  pen.name = "alias";
  pen.env = {};
  pen.secret("ms", { ...server.login, host: `${server.login.host}\\RISK` });
  assert.is(await (await pen.load("7")).rows(), "7");
});

test.run();
