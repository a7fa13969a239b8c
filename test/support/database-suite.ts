// What every database must do, beyond the contract of all stores. The SQL here is common to them.
import { readdirSync } from "node:fs";
import type { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema } from "./playpen.js";

export interface DatabaseSubject {
  test: typeof test.skip;
  /** The options that reach the database. */
  db: string;
  prepare(pen: Playpen): void;
  /** Runs SQL, and gives the last result's rows. */
  sql(text: string): Promise<unknown[][]>;
}

const TABLES = {
  a: "n:num",
  b: "n:num",
  months: "day:date id:int note:char",
  wide: "n:num note:char",
  times: "t:datetime",
  odd: "x:char",
  money: "m:decimal(18,2)",
};

/** A playpen whose process has `DB` for the options that reach the database. */
export function databasePlaypen(subject: DatabaseSubject, process: string, files = {}) {
  const pen = new Playpen({
    ...schema(TABLES),
    "src/p.strm": process.replaceAll("DB", subject.db),
    "input/x.csv": numbers(3),
    ...files,
  });
  subject.prepare(pen);
  return pen;
}

export function databaseSuite(title: string, subject: DatabaseSubject) {
  const check = (name: string, body: () => Promise<void>) => subject.test(`${title}: ${name}`, body);
  const playpen = (process: string, files = {}) => databasePlaypen(subject, process, files);
  const sql = async (text: string) =>
    (await subject.sql(text)).map((row) => row.map(String).join(",")).join(" ");

  check("append is the default, replace swaps all rows, and create adds missing columns", async () => {
    const pen = playpen("in x -> a\nout a -> modes DB create mode=${var.mode ?? 'append'}");
    await pen.runs();
    await pen.runs();
    assert.is(await sql("select count(*) from modes"), "6");
    await pen.runs("p", { vars: { mode: "replace" } });
    await playpen("in x -> wide\nout wide -> MODES DB create", { "input/x.csv": "n,note\n4,new\n" }).runs();
    assert.is(await sql("select * from modes order by n"), "1,null 2,null 3,null 4,new");
  });

  check("a decimal goes to a column that holds it, and a double comes back at 15 digits", async () => {
    await sql("create table tenths (m decimal(5,1)); create table doubles (m double precision)");
    const write = (table: string, cell: string) =>
      playpen(`in x -> money\nout money -> ${table} DB`, { "input/x.csv": `m\n${cell}\n` });
    await write("tenths", "1.25").runFails(/row 1, column "m": .* would round "1.25"/);
    await write("tenths", "12345.00").runFails("cannot hold");
    await write("tenths", "-1234.50").runs();
    await write("doubles", "9999999999999999.99").runFails("would round 9999999999999999.99");
    await write("doubles", "0.07").runs();
    await sql("insert into doubles values (0.30000000000000004)");
    const pen = playpen("in tenths -> money DB\nin doubles -> money DB\nout money -> y");
    await pen.runs();
    assert.is(pen.read("output/p/y.csv"), "m\n-1234.50\n0.07\n0.30\n");
  });

  check("a replace that would leave nothing is refused, unless it is allowed", async () => {
    const pen = playpen(
      "in x -> a\nout a -> emptied DB create mode=replace allow_empty=${var.allow ?? 'false'}\nout a -> y",
    );
    await pen.write({ "input/x.csv": "n\n" }).runs();
    await pen.write({ "input/x.csv": numbers(3) }).runs();
    await pen
      .write({ "input/x.csv": "n\n" })
      .runFails("would remove all that emptied has; if that is meant, add allow_empty");
    assert.equal([await sql("select count(*) from emptied"), pen.read("output/p/y.csv")], ["3", numbers(3)]);
    await pen.runs("p", { vars: { allow: "true" } });
    assert.is(await sql("select count(*) from emptied"), "0");
  });

  check("key= replaces only the rows whose keys arrive, missing ones too", async () => {
    await sql(
      "create table monthly (note text, extra int default 9, id bigint, day date); insert into monthly values ('jan', 0, 1, '2025-01-31'), ('old', 0, 2, '2025-02-28'), ('old', 0, 3, null)",
    );
    const pen = playpen("in x -> months\nout months -> monthly DB mode=replace key=Day", {
      "input/x.csv": "day,id,note\n2025-02-28,4,new\n2025-02-28,5,new\n,6,new\n",
    });
    await pen.runs();
    await pen.runs();
    assert.is(
      await sql("select id, note, extra from monthly order by id"),
      "1,jan,0 4,new,9 5,new,9 6,new,9",
    );
    pen.write({
      "src/p.strm": pen.read("src/p.strm").replace("key=Day", 'key=Day create columns="day=month_end"'),
    });
    await pen.runFails("has no column for day, so key= would replace none");
  });

  check("the summary says what became of the rows, and a sequence moves past written ids", async () => {
    await sql(
      "create sequence numbers; create table numbered (id bigint default nextval('numbers'), day date)",
    );
    const pen = playpen("in x -> months\nout months -> numbered DB create mode=${var.mode}", {
      "input/x.csv": "day,id,note\n,4,a\n,5,b\n",
    });
    assertHas(
      pen.ok("run", "p", "--var", "mode=append").stdout,
      /Appended 2 rows to numbered \(.+\), and added note/,
    );
    assert.is(await sql("insert into numbered (note) values ('c') returning id"), "6");
    assertHas(
      pen.ok("run", "p", "--var", "mode=replace").stdout,
      /Replaced 3 rows with 2 rows in numbered \(.+\)\n/,
    );
  });

  check("a process can read a table and replace it", async () => {
    await sql("create table doubled (n float8); insert into doubled values (1), (2)");
    await playpen(
      "in doubled -> a DB\nsql select n * 2 as n from a into b;\nout b -> doubled DB mode=replace",
    ).runs();
    assert.is(await sql("select n from doubled order by n"), "2 4");
  });

  check("an output that is waited for is committed, and can be read back", async () => {
    const pen = playpen(
      "in x -> a\nout a -> early DB create name=first\nin early -> b DB getsig=first\nout b -> late DB create",
    );
    await pen.runs();
    assert.is(await sql("select sum(n) from late"), "6");
  });

  check("a constraint violation on the last row leaves every table and file as it was", async () => {
    await sql(
      "create table fine (n float8); create table strict (n float8 check (n < 50000)); insert into fine values (-1); insert into strict values (-1)",
    );
    const pen = playpen(
      "in x -> a\nout a -> fine DB mode=replace\nout a -> made DB create\nout a -> y\nout a -> strict DB mode=replace",
      { "input/x.csv": numbers(50_000) },
    );
    await pen.runFails(/out_a_strict: .*check constraint/i);
    assert.is(await sql("select * from fine union all select * from strict"), "-1 -1");
    assert.is(await sql("select count(*) from information_schema.tables where table_name = 'made'"), "0");
    assert.equal([readdirSync(pen.path("output/p")), pen.record().resumable], [["_run"], true]);
  });

  check("a missing table or column is found before any node starts", async () => {
    await sql("create table narrow (n float8, notes text)");
    const pen = playpen(
      "in nowhere -> a DB\nout a -> nothing DB\nnode loud()(wide)\nout wide -> narrow DB",
      node("loud", "init() { console.log('started'); }"),
    );
    const { stdout } = pen.fails(
      /no table nowhere[^]*no table nothing; make it, or add the create flag[^]*no column "note" \(did you mean "notes"\?\)/,
      "run",
      "p",
    );
    assert.is(stdout, "");
    await playpen("in narrow -> wide DB\nout wide -> y").runFails('narrow: no column "note"');
    await playpen("in x -> a\nout a -> narrow DB\nout a -> NARROW DB").runFails("share a target");
  });

  check("names and values full of quotes and semicolons stay text", async () => {
    const evil = `a"; drop table x; --'`;
    const csv = `"${evil.replaceAll('"', '""')}"`;
    const pen = playpen('in x -> odd\nout odd -> ${var.evil} DB create columns="x=${var.evil}"', {
      "input/x.csv": `x\n${csv}\n\\.\nother\n`,
    });
    pen.write({
      "src/q.strm": `in \${var.evil} -> odd ${subject.db} columns="x=\${var.evil}" where="x != 'other'"\nout odd -> y`,
    });
    for (const name of ["p", "q"]) pen.ok("run", name, "--var", `evil=${evil}`);
    assert.is(pen.read("output/q/y.csv"), `x\n${csv}\n\\.\n`);
  });

  check("a select= that gives a field's column twice is refused", async () => {
    await sql("create table twice (n bigint); insert into twice values (1)");
    await playpen('in twice -> a DB select="select n, n + 1 as n from twice"\nout a -> y').runFails(
      '"n" is in columns 1, 2',
    );
  });

  check("select= binds its parameters, and with no from reads the statement's table", async () => {
    await sql(
      "create table picked (id bigint, day date, note text); insert into picked values (1, '2025-01-31', 'a''b'), (2, '2025-02-28', 'a''b'), (3, '2025-02-28', 'c')",
    );
    const select =
      "select * where day > ${var.day} and id < ${var.id} and note like '${var.note}%' -- last\n order by id;";
    const pen = playpen(`in picked -> months DB select="${select}"\nout months -> y`);
    const run = (note: string, id = "9") => [
      "run",
      "p",
      "--var",
      "day=2025-02-01",
      "--var",
      `id=${id}`,
      "--var",
      `note=${note}`,
    ];
    pen.ok(...run("a'"));
    assert.is(pen.read("output/p/y.csv"), "day,id,note\n2025-02-28,2,a'b\n");
    pen.ok(...run("' or '1' like '1"));
    assert.is(pen.read("output/p/y.csv"), "day,id,note\n");
    pen.fails("9 or true", ...run("a", "9 or true"));
    await playpen('in picked -> a DB select="select 1 as n; delete from picked"\nout a -> y').runFails(
      "one statement",
    );
    assert.is(await sql("select count(*) from picked"), "3");
  });

  check("what a column would round or cut is refused, unless truncate is given", async () => {
    const cases = [
      ["n", "a", "decimal(5,2)", "1.239", "1.24"],
      ["n", "a", "integer", "7.9", "7"],
      ["n", "a", "real", "0.123456789", undefined],
      ["t", "times", "date", "2025-03-01T10:00:00Z", "2025-03-01"],
      ["t", "times", "time", "2025-03-01T10:00:00Z", "10:00:00"],
    ];
    for (const [at, [column, queue, type, value, stored]] of cases.entries()) {
      await sql(`create table cut${at} (${column} ${type})`);
      const pen = playpen(`in x -> ${queue}\nout ${queue} -> cut${at} DB truncate=\${var.cut ?? false}`, {
        "input/x.csv": `${column}\n${value}\n`,
      });
      await pen.runFails(new RegExp(`row 1, column "${column}": .* would .*truncate`));
      if (stored === undefined) continue;
      await pen.runs("p", { vars: { cut: "true" } });
      assert.is(await sql(`select * from cut${at}`), stored);
    }
    await playpen("in x -> a\nout a -> cut1 DB truncate", { "input/x.csv": "n\n3000000000\n" }).runFails(
      "cannot hold 3000000000",
    );
    await playpen("in x -> a\nout a -> cut3 DB columns=n=t").runFails("the num field n cannot be written");
  });

  check("a decimal goes exactly to and from char, and a time is read on 1970-01-01", async () => {
    await sql(
      "create table exact (x decimal(38,2), n decimal(9,2), t time); insert into exact values (123456789012345678901234.56, 0.10, '02:30:00.5')",
    );
    const pen = playpen(
      "in exact -> odd DB\nin exact -> a DB\nin exact -> times DB\nout odd -> exact DB\nout a -> a\nout times -> t",
    );
    await pen.runs();
    assert.is(await sql("select x from exact"), "123456789012345678901234.56 123456789012345678901234.56");
    assert.equal(
      [pen.read("output/p/a.csv"), pen.read("output/p/t.csv")],
      ["n\n0.1\n", "t\n1970-01-01T02:30:00.500Z\n"],
    );
  });

  check("two appends at once both arrive, and two replaces leave one set of rows", async () => {
    const pen = playpen("in x -> a\nout a -> race DB create mode=${var.mode}", {
      "input/x.csv": numbers(30_000),
    });
    pen.ok("queues");
    for (const [mode, rows] of [
      ["append", "60000"],
      ["replace", "30000"],
    ]) {
      const runs = ["one", "two"].map((name) =>
        pen.start("run", "p", "--name", name, "--var", `mode=${mode}`),
      );
      assert.equal(
        await Promise.all(runs.map(({ ended }) => ended)),
        [0, 0],
        runs.map(({ stderr }) => stderr).join(),
      );
      assert.is(await sql("select count(*) from race"), rows);
    }
  });
}
