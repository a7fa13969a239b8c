import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { contract } from "../support/contract.js";
import { databasePlaypen, databaseSuite } from "../support/database-suite.js";
import { assertHas, node, numbers, Playpen, until } from "../support/playpen.js";
import { startPostgres } from "../support/postgres.js";
import { findProgram, freePort, testWithProgram } from "../support/servers.js";

const check = testWithProgram("initdb", "apt-get install postgresql");
// Settings that would shift dates and round numbers, if the connection did not set its own.
const AWKWARD = ["timezone=Asia/Tokyo", "datestyle=SQL, DMY", "extra_float_digits=-3"];
const server = findProgram("initdb") === undefined ? (undefined as never) : await startPostgres(AWKWARD);

function prepare(pen: Playpen) {
  pen.secret("risk/pg", server.login).env.TZ = "America/Denver";
}

const subject = {
  test: check,
  db: 'db=pg(connection="risk/pg")',
  prepare,
  sql: (text: string) => server.sql(`set datestyle = ISO; set extra_float_digits = 1; ${text}`),
};
const playpen = (process: string, files = {}) => databasePlaypen(subject, process, files);

function assertNoSecret(pen: Playpen, stderr: string) {
  assert.not.match(
    stderr + Object.values({ ...pen.tree("output"), ...pen.tree("src"), ...pen.tree(".playpen") }).join(),
    "hushed",
  );
}

contract("PostgreSQL", {
  test: check,
  prepare,
  target: (name) => `public.${name} ${subject.db} create mode=replace`,
  source: (name) => [`public.${name}`, subject.db],
});

databaseSuite("PostgreSQL", subject);

check("create makes the documented types, and other types are read and written exactly", async () => {
  const types = await subject.sql(
    "select data_type from information_schema.columns where table_name = 'edges' order by ordinal_position",
  );
  assert.is(
    types.join(),
    "bigint,double precision,bigint,text,boolean,date,timestamp without time zone,ARRAY,numeric,numeric,numeric",
  );
  await subject.sql(`create schema "Risk"; create table "Risk"."Mixed Case" (t timestamptz, n real, x uuid);
    insert into "Risk"."Mixed Case" values ('2025-03-30 04:30:00.000001+02', 0.1, '00000000-0000-0000-0000-000000000001')`);
  const table = `"postgres.risk.mixed case"`;
  const pen = playpen(
    `in ${table} -> times DB\nin ${table} -> a DB\nin ${table} -> odd DB\nout times -> ${table} DB\nout times -> t\nout a -> a\nout odd -> x`,
  );
  await pen.runs();
  assert.is(
    ["t", "a", "x"].map((name) => pen.read(`output/p/${name}.csv`)).join(""),
    "t\n2025-03-30T02:30:00.000001Z\nn\n0.1\nx\n00000000-0000-0000-0000-000000000001\n",
  );
  assert.equal(await subject.sql('select count(t), count(distinct t) from "Risk"."Mixed Case"'), [
    ["2", "1"],
  ]);
});

check("text longer than its column is an error, even by a space, and a bad value names its row", async () => {
  await subject.sql(
    "create table short (x varchar(3)); create table texts (n text); insert into texts values (e'1\\n'), ('x')",
  );
  const pen = playpen("in x -> odd\nout odd -> short DB truncate=${var.cut ?? false}", {
    "input/x.csv": 'x\n😀😀😀\n"abc "\n',
  });
  await pen.runFails('row 2, column "x": character varying(3) would cut');
  await pen.runs("p", { vars: { cut: "true" } });
  assert.equal(await subject.sql("select x from short"), [["😀😀😀"], ["abc"]]);
  await playpen("in texts -> a DB\nout a -> y").runFails(
    'texts, row 2: column "n": expected a number, got "x"',
  );
});

check("a deferred constraint fails before any file is published", async () => {
  await subject.sql("create table deferred (n float8 unique deferrable initially deferred)");
  const pen = playpen("in x -> a\nout a -> y\nout a -> deferred DB", { "input/x.csv": "n\n1\n1\n" });
  await pen.runFails(/duplicate key/);
});

check("select= cannot change the database", async () => {
  await subject.sql("create sequence counter");
  await playpen(
    `in t -> a DB select="select nextval('counter') as n from generate_series(1, 2)"\nout a -> y`,
  ).runFails("read-only transaction");
});

check("a wrong password, a closed port and a missing secret each say so, and show no secret", async () => {
  const pen = playpen("in public.any -> a DB\nout a -> y");
  assertNoSecret(
    pen,
    pen
      .secret("risk/pg", { ...server.login, password: "hushed slip" })
      .fails("password authentication failed", "run", "p").stderr,
  );
  assertNoSecret(
    pen,
    pen.secret("risk/pg", { ...server.login, port: await freePort() }).fails("connection refused", "run", "p")
      .stderr,
  );
  await pen
    .write({ "src/p.strm": "in public.any -> a connection=risk/pq\nout a -> y" })
    .runFails('did you mean "risk/pg"?');
  await pen.write({ "src/p.strm": "in public.any -> a\nout a -> y" }).runFails("no connection is set");
});

check("the node's connection overrides the playpen's, which overrides the user's", async () => {
  const pen = playpen(
    'in public.t -> odd select="select current_database() as x from pg_am limit 1"\nout odd -> y',
  );
  for (const database of ["users", "playpens"]) {
    await server.sql(`create database ${database}`);
    pen.secret(database, { ...server.login, database });
  }
  const used = () => (pen.ok("run", "p"), pen.read("output/p/y.csv"));
  pen.ownStore();
  writeFileSync(`${pen.env.XDG_CONFIG_HOME}/playpen/config.yaml`, "database-conn-path: users\n");
  assert.is(used(), "x\nusers\n");
  pen.write({ "config.yaml": 'PLAY: "/x"\ndatabase-conn-path: "playpens"\n' });
  assert.is(used(), "x\nplaypens\n");
  pen.write({ "src/p.strm": pen.read("src/p.strm").replace("select=", "connection=risk/pg select=") });
  assert.is(used(), "x\npostgres\n");
});

check(
  "where TLS is needed, no login goes to a server without it, or with an unknown certificate",
  async () => {
    const pen = playpen("in x -> a\nout a -> secure DB create");
    await pen.secret("risk/pg", { ...server.login, sslmode: "require" }).runFails("does not support SSL");
    const request =
      "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", request.split(" "), { cwd: pen.root, stdio: "ignore" });
    const secure = await startPostgres(["ssl=on", "ssl_cert_file=../cert.pem", "ssl_key_file=../key.pem"], {
      "cert.pem": pen.read("cert.pem"),
      "key.pem": pen.read("key.pem"),
    });
    await pen.secret("risk/pg", { ...secure.login, sslmode: "require" }).runFails("self-signed certificate");
    await pen.secret("risk/pg", { ...secure.login, sslmode: "verify-full", sslrootcert: "cert.pem" }).runs();
    assert.equal(await secure.sql("select count(*) from secure"), [["3"]]);
    await secure.stop();
  },
);

check("Ctrl-C during a wait for a lock leaves the table as it was", async () => {
  await subject.sql("create table busy (n float8); insert into busy values (-1)");
  const holder = await server.connect();
  await holder.query("begin; lock table busy in exclusive mode");
  const run = playpen("in x -> a\nout a -> busy DB mode=replace").start("run", "p");
  while ((await subject.sql("select 1 from pg_locks where not granted")).length === 0)
    assert.is(run.child.exitCode, null);
  run.child.kill("SIGINT");
  assert.is(await run.ended, 1);
  await holder.end();
  assert.equal(await subject.sql("select n from busy"), [["-1"]]);
});

check("a server that stops half-way through a read or a write fails the run", async () => {
  await subject.sql(`create table long as select n::float8 from generate_series(1, 3000000) n; create table slow (n float8); insert into slow values (-1);
    create function pause() returns trigger language plpgsql as 'begin perform pg_sleep(600); return new; end';
    create trigger pause before insert on slow for each row when (new.n = 20000) execute function pause()`);
  const hold = `async worker({ n }: Input) { if (n === 1) { writeFileSync("reading", ""); while (!existsSync("go")) await new Promise((done) => setTimeout(done, 10)); } }`;
  const reader = playpen(
    "in long -> a DB\nnode hold(a)()\nout a -> y",
    node("hold", hold, 'import { existsSync, writeFileSync } from "node:fs";'),
  );
  const writer = playpen("in x -> a\nout a -> slow DB mode=replace", { "input/x.csv": numbers(500_000) });
  const runs = [reader.start("run", "p"), writer.start("run", "p")];
  await until("the read", () => reader.has("reading"));
  while ((await subject.sql("select 1 from pg_stat_activity where wait_event = 'PgSleep'")).length === 0)
    assert.is(runs[1].child.exitCode, null);
  await server.stop();
  reader.write({ go: "" });
  for (const [at, pen] of [reader, writer].entries()) {
    assert.is(await runs[at].ended, 1);
    assertHas(runs[at].stderr, /PostgreSQL[^]*No output was changed/);
    assertNoSecret(pen, runs[at].stderr);
  }
  await server.restart();
  assert.equal(await subject.sql("select n from slow"), [["-1"]]);
});

check(
  "a frozen backend is noticed, SIGTERM ends the wait for one, and a slow query is waited for",
  async () => {
    await subject.sql(
      "create table frozen (n float8); create table idle (n float8); create table patient (n float8); create view sleepy as select 1::float8 as n from pg_sleep(16)",
    );
    const frozen: number[] = [];
    /** Freezes the session that has loaded a table, while a lock on the next keeps its run from the commit. */
    const freeze = async (table: string) => {
      const holder = await server.connect();
      await holder.query(`create table ${table}_gate (n float8)`);
      await holder.query(`begin; lock table ${table}_gate in exclusive mode`);
      const pen = playpen(`in x -> a\nout a -> ${table} DB\nout a -> ${table}_gate db=pg(connection=other)`);
      const run = pen.secret("other", { ...server.login, host: "localhost" }).start("run", "p");
      while ((await subject.sql("select 1 from pg_locks where not granted")).length === 0)
        assert.is(run.child.exitCode, null);
      frozen.push(
        Number((await subject.sql(`select pid from pg_locks where relation = '${table}'::regclass`))[0][0]),
      );
      process.kill(frozen.at(-1) ?? NaN, "SIGSTOP");
      await holder.end();
      return run;
    };
    try {
      const slow = playpen("in sleepy -> a DB\nout a -> patient DB").start("run", "p");
      const [left, stopped] = [await freeze("frozen"), await freeze("idle")];
      stopped.child.kill("SIGTERM");
      assert.equal(await Promise.all([left.ended, stopped.ended, slow.ended]), [1, 1, 0]);
      assertHas(left.stderr, "the connection to PostgreSQL was lost: the server has stopped answering");
    } finally {
      for (const pid of frozen) process.kill(pid, "SIGCONT");
    }
    assert.equal(
      await subject.sql("select n from frozen union all select n from idle union all select n from patient"),
      [["1"]],
    );
  },
);

test.run();
