// Targets that are more than plain tables, and servers whose settings are not ours to change.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import pg from "pg";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, Playpen, schema } from "../support/playpen.js";
import { SERVER_USER, serverFolder, startPostgres } from "../support/postgres.js";
import { findProgram, freePort, startServer, testWithProgram } from "../support/servers.js";
import { certificate } from "../support/tds/start.js";

const check = testWithProgram("initdb", "apt-get install postgresql");
const server = findProgram("initdb") === undefined ? (undefined as never) : await start();

function start() {
  const locales = serverFolder();
  execFileSync("localedef", ["-i", "ja_JP", "-f", "UTF-8", join(locales, "ja_JP.UTF-8")]);
  process.env.LOCPATH = locales;
  return startPostgres(["timezone=Asia/Tokyo", "datestyle=SQL, DMY", "lc_monetary=ja_JP.UTF-8"]);
}

const sql = async (text: string) =>
  (await server.sql(text)).map((row) => row.map(String).join(",")).join(" ");

function playpen(process: string, inputs: Record<string, string> = {}, login = {}) {
  const tables = {
    ids: "id:int",
    kids: "id:int parent:int",
    a: "n:num",
    days: "day:date",
    texts: "id:int note:char",
    lists: "xs:array",
  };
  const files = Object.entries(inputs).map(([name, text]) => [`input/${name}.csv`, text]);
  return new Playpen({
    ...schema(tables),
    "config.yaml": "database-conn-path: pg",
    "src/p.strm": process,
    ...Object.fromEntries(files),
  }).secret("pg", { ...server.login, ...login });
}

const family = (name: string, action: string) =>
  sql(`create schema ${name}; create table ${name}.parent (id bigint primary key);
    create table ${name}.child (id bigint, parent bigint references ${name}.parent on delete ${action});
    insert into ${name}.parent values (1), (2); insert into ${name}.child values (10, 1)`);

check(
  "a replace that would reach another table's rows is refused, before the run where that is certain",
  async () => {
    for (const [name, action] of [
      ["fk1", "cascade"],
      ["fk2", "set null"],
    ]) {
      await family(name, action);
      await sql(`create view ${name}.seen as select id from ${name}.parent`);
      for (const target of ["parent", "seen"]) {
        const pen = playpen(`node loud()(ids)\nout ids -> ${name}.${target} mode=replace`).write(
          node("loud", "init() { console.log('started'); }"),
        );
        assert.is(
          pen.fails(new RegExp(`would change those of "${name}"."child".*on delete ${action}`), "run", "p")
            .stdout,
          "",
        );
      }
      const keyed = playpen(`in x -> ids\nout ids -> ${name}.parent mode=replace key=id`, { x: "id\n1\n" });
      await keyed.runFails(`on delete ${action}`);
      assertHas(
        keyed.write({ "input/x.csv": "id\n2\n3\n" }).ok("run", "p").stdout,
        `Replaced 1 row with 2 rows in ${name}.parent (connection pg)`,
      );
      assert.is(await sql(`select * from ${name}.child`), "10,1");
    }
  },
);

check("a parent and its child are replaced together, in either order", async () => {
  for (const [name, action, key] of [
    ["both1", "cascade", ""],
    ["both2", "no action", ""],
    ["both3", "cascade", "key=parent"],
  ]) {
    await family(name, action);
    const outs = [`out ids -> ${name}.parent mode=replace`, `out kids -> ${name}.child mode=replace ${key}`];
    for (const order of [outs, outs.toReversed()]) {
      await playpen(`in x -> ids\nin y -> kids\n${order.join("\n")}`, {
        x: "id\n1\n3\n",
        y: "id,parent\n11,1\n12,3\n",
      }).runs();
      assert.is(await sql(`select * from ${name}.child order by id`), "11,1 12,3");
    }
  }
  await playpen(
    "in x -> ids\nin y -> kids\nout ids -> both3.parent mode=replace\nout kids -> both3.child mode=replace key=parent",
    { x: "id\n1\n3\n", y: "id,parent\n13,1\n" },
  ).runFails("on delete cascade");
});

check("a key to the table itself, or to a partition, counts too", async () => {
  await sql(`create table tree (id bigint primary key, parent bigint references tree on delete cascade); insert into tree values (1, null), (2, 1);
    create table parts (id bigint primary key) partition by range (id); create table low partition of parts for values from (0) to (9);
    create table uses (id bigint references low on delete cascade); insert into parts values (1); insert into uses values (1)`);
  const tree = (rows: string, key: string) =>
    playpen(`in x -> kids\nout kids -> public.tree mode=replace ${key}`, { x: `id,parent\n${rows}` });
  await tree("1,", "key=id").runFails("on delete cascade");
  for (const key of ["key=id", ""]) await tree("1,\n2,1", key).runs();
  await playpen("in x -> ids\nout ids -> public.parts mode=replace", { x: "id\n1" }).runFails('"uses"');
});

check("gen load swaps a changed file's rows, unless that would cascade", async () => {
  const pen = playpen("");
  const load = (text: string, ...flags: string[]) =>
    pen.write({ "swapped.csv": text }).gen("load", "swapped.csv", "--connection", "pg", ...flags).stdout;
  load("id\n1\n");
  assertHas(load("id\n1\n2\n", "--mode", "append"), "repeats 1 row");
  assertHas(load("id\n1\n2\n", "--on-change", "replace"), "swapped: 2 rows");
  await sql(
    "alter table swapped add unique (id); create table held (id bigint references swapped (id) on delete cascade); insert into held values (1)",
  );
  for (const flag of ["--on-change", "--mode"])
    assertHas(load("id\n1\n3\n", flag, "replace"), "on delete cascade");
  assert.is(await sql("select id from swapped union all select id from held"), "1 2 1");
});

check("money goes through numeric, in the server's own currency", async () => {
  await sql("create table yen (n money); insert into yen values (1500::numeric)");
  const pen = playpen("in public.yen -> a\nout a -> y\nout a -> public.yen");
  assertHas(pen.ok("run", "p").stdout, "Appended 1 row to public.yen");
  assert.equal(
    [pen.read("output/p/y.csv"), await sql("select n::numeric from yen")],
    ["n\n1500\n", "1500 1500"],
  );
  await playpen("in x -> a\nout a -> public.yen", { x: "n\n0.5" }).runFails("money would round 0.5");
});

check("views, defaults and literals follow the server's zone and date order", async () => {
  await sql(`create table events (ts timestamptz); insert into events values ('2025-04-01 08:00+09');
    create view event_days as select ts::date as day, 1 as id, ts::date::text as note from events;
    create table stamped (day timestamptz, at timestamp default now())`);
  const pen =
    playpen(`in public.event_days -> days select="select day from event_days union all select '02/03/2025'::date"
    in public.event_days -> texts\nout days -> d\nout texts -> t\nout days -> public.stamped`);
  await pen.runs();
  assert.equal(
    [pen.read("output/p/d.csv"), pen.read("output/p/t.csv")],
    ["day\n2025-04-01\n2025-03-02\n", "id,note\n1,01/04/2025\n"],
  );
  assert.is(
    await sql(
      "select max(day) = '2025-04-01 00:00Z', bool_and(localtimestamp - at < '10 minutes') from stamped",
    ),
    "t,t",
  );
});

check("a day at the server's midnight is that day, and a number type heeds no decimal=", async () => {
  await sql(
    "create table closes (day timestamptz, n numeric(9,3)); insert into closes values ('2025-03-31', 12.5)",
  );
  const pen = playpen(
    'in public.closes -> days\nin public.closes -> a decimal=","\nout days -> d\nout a -> n\nout days -> public.closes mode=replace key=day',
  );
  await pen.runs();
  assert.equal([pen.read("output/p/d.csv"), pen.read("output/p/n.csv")], ["day\n2025-03-31\n", "n\n12.5\n"]);
  await pen.runs();
  assert.equal(
    [pen.read("output/p/d.csv"), await sql("select count(*) from closes")],
    ["day\n2025-03-31\n", "1"],
  );
});

check("row security, views and rules behave as they do for insert", async () => {
  await sql(`create role clerk login password 'x'; create table guarded (id bigint); alter table guarded enable row level security;
    create policy small on guarded with check (id < 9); grant insert on guarded to clerk;
    create table base (id bigint); create view front as select id from base;
    create table ruled (id bigint); create rule also_base as on insert to ruled do also insert into base values (-new.id)`);
  const guarded = playpen(
    "in x -> ids\nout ids -> public.guarded",
    { x: "id\n1" },
    { user: "clerk", password: "x" },
  );
  await guarded.runs();
  await guarded.write({ "input/x.csv": "id\n9" }).runFails("row-level security");
  await playpen("in x -> ids\nout ids -> public.front\nout ids -> public.ruled", { x: "id\n2" }).runs();
  assert.is(await sql("select * from guarded union all select * from base order by 1"), "-2 1 2");
});

check("a sequence moves past the ids that are written, and never back", async () => {
  for (const [at, type] of ["bigint generated always as identity", "serial"].entries()) {
    await sql(`create table counted${at} (id ${type} primary key)`);
    const pen = playpen(`in x -> ids\nout ids -> public.counted${at} mode=replace`, { x: "id\n1\n7" });
    const next = () => sql(`insert into counted${at} default values returning id`);
    await pen.runs();
    assert.is(await next(), "8");
    await pen.runs();
    assert.is(await next(), "9");
  }
  await sql("create role typist login password 'x'; grant insert, select on counted0 to typist");
  await playpen(
    "in x -> ids\nout ids -> public.counted0",
    { x: "id\n50" },
    { user: "typist", password: "x" },
  ).runFails("grant this login UPDATE");
});

check("an error names the row after text of several lines, and an element is not rounded", async () => {
  await sql(
    "create table notes (id bigint check (id < 3), note text); create table lists (xs numeric(5,2)[], id bigint, note numeric(5,2)[])",
  );
  await playpen("in x -> texts\nout texts -> public.notes", {
    x: 'id,note\n1,"a\nb\r\nc"\n2,"\n"\n3,x',
  }).runFails("(row 3)");
  await playpen("in x -> texts\nout texts -> public.lists", { x: "id,note\n1,{1.239}" }).runFails(
    "would round",
  );
  const pen = playpen("in x -> lists\nout lists -> public.lists", { x: "xs\n[1.239]" });
  await pen.runFails("would round 1.239");
  await pen.write({ "input/x.csv": 'xs\n"[1.25,3]"' }).runs();
  assert.is(await sql("select xs from lists"), "{1.25,3.00}");
});

check(
  "on loopback, TLS is used where the server asks for it, and sslrootcert=system trusts the system's",
  async () => {
    const { path, tls } = certificate("localhost");
    const secure = await startPostgres(
      ["ssl=on", "ssl_cert_file=../cert", "ssl_key_file=../key", "hba_file=hba"],
      { ...tls, hba: "hostssl all all 127.0.0.1/32 scram-sha-256\n" },
      true,
    );
    const attempt = (more: object) =>
      playpen(
        'in public.t -> a select="select 1 as n from pg_stat_ssl where ssl and pid = pg_backend_pid()"\nout a -> y',
        {},
        { ...secure.login, ...more },
      );
    for (const more of [{}, { sslmode: "prefer" }, { sslmode: "allow" }]) {
      const pen = attempt(more);
      await pen.runs();
      assert.is(pen.read("output/p/y.csv"), "n\n1\n");
    }
    await attempt({ sslmode: "disable" }).runFails("no encryption");
    const pen = attempt({ host: "localhost", sslrootcert: "system" });
    await pen.runFails(/self.signed/);
    pen.env.SSL_CERT_FILE = path;
    await pen.runs();
    await secure.stop();
  },
);

const withPooler = findProgram("initdb") ? testWithProgram("pgbouncer", "apt-get install pgbouncer") : check;

withPooler("through PgBouncer in transaction mode, nothing of ours reaches the next client", async () => {
  const port = await freePort();
  await sql(
    "create role pooled superuser login password 'x'; create table pooled (id bigint); insert into pooled values (1)",
  );
  const settings = `[databases]\npostgres = host=127.0.0.1 port=${server.login.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}
unix_socket_dir =\nauth_type = plain\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1`;
  const cwd = serverFolder({ "pgbouncer.ini": settings, users: '"pooled" "x"' });
  const login = { ...server.login, port, user: "pooled", password: "x" };
  const state = async () => {
    const client = new pg.Client(login).on("error", () => {});
    await client.connect();
    const text = `select name, setting from pg_settings where source = 'session' and name <> 'application_name'
      union all select name, '' from pg_prepared_statements union all select relname, '' from pg_class where relpersistence = 't'`;
    return (await client.query(text).finally(() => client.end())).rows;
  };
  const pooler = await startServer(
    [String(findProgram("pgbouncer")), "pgbouncer.ini"],
    { cwd, ...SERVER_USER },
    state,
  );
  const before = await state();
  const reading = playpen(
    'in public.pooled -> ids select="select id where id = ${var.id}"\nout ids -> y',
    {},
    login,
  );
  for (const pen of [
    reading,
    reading,
    playpen("in x -> ids\nout ids -> public.pooled mode=replace key=id", { x: "id\n2" }, login),
  ]) {
    pen.ok("run", "p", ...(pen === reading ? ["--var", "id=1"] : []));
    assert.equal(await state(), before);
  }
  assert.is(reading.read("output/p/y.csv"), "id\n1\n");
  await pooler.stop();
});

test.run();
