import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { startPostgres } from "../support/postgres.js";
import { loan, loanPlaypen, ROWS, writeRows } from "./loans.js";
import { assertSameFile, race, report, timeCall, timeGen } from "./measure.js";

const rows = ROWS / 2;
const server = await startPostgres();
const pen = loanPlaypen(
  {
    "src/load.strm": "in loans -> loans\nout loans -> public.ours",
    "src/dump.strm": "in public.ours -> loans\nout loans -> loans",
    "config.yaml": "database-conn-path: pg",
  },
  rows,
).secret("pg", server.login);
process.env.XDG_CONFIG_HOME = pen.env.XDG_CONFIG_HOME;

const { host, port, user, password, database } = server.login;
const psql = (command: string) =>
  timeCall(() =>
    execFileSync(
      join(server.bin, "psql"),
      ["-h", host, "-p", String(port), "-U", user, "-c", command, database],
      { cwd: pen.root, env: { PGPASSWORD: password } },
    ),
  );
const emptied = (table: string) =>
  server.sql(
    `drop table if exists ${table}; create table ${table} (id text, grade text, region text, amount float8, pd float8, lgd float8); checkpoint`,
  );

const loads = await race({
  playpen: async () => (await emptied("ours"), timeGen(["run", "load"], pen.root)),
  "psql \\copy": async () => (await emptied("theirs"), psql("\\copy theirs from input/loans.csv csv header")),
});
deepStrictEqual(await server.sql("select count(*) from (table ours intersect table theirs) both_"), [
  [String(rows)],
]);
report(`${rows} rows from CSV into PostgreSQL`, loads);

const dumps = await race({
  playpen: () => timeGen(["run", "dump"], pen.root),
  "psql \\copy": () => psql("\\copy ours to peer.csv csv header"),
});
assertSameFile(pen.path("output/dump/loans.csv"), pen.path("peer.csv"));
report(`${rows} rows from PostgreSQL to CSV`, dumps);

writeRows(pen.path("input/loans.csv"), rows * 5, loan);
await emptied("ours");
report(
  `${rows * 5} rows`,
  await race(
    { in: () => timeGen(["run", "load"], pen.root), out: () => timeGen(["run", "dump"], pen.root) },
    1,
  ),
);
await server.stop();
