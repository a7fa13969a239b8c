import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Playpen, schema } from "../support/playpen.js";
import { startPostgres } from "../support/postgres.js";
import { writeRows } from "./loans.js";
import { race, report, timeCall, timeGen } from "./measure.js";
import { assertSameRows } from "./peers.js";
import { TAPE_FIELDS, TAPE_ROWS as rows, tapeRow } from "./tape-rows.js";

const TYPES = { char: "text", datetime: "timestamp", int: "bigint", num: "float8" };
const COLUMNS = TAPE_FIELDS.replaceAll(" ", ",").replaceAll(
  /:(\w+)/g,
  (_, type) => ` ${TYPES[type] ?? type}`,
);
const server = await startPostgres();
const pen = new Playpen({
  ...schema({ loans: TAPE_FIELDS }),
  "src/load.strm": "in loans -> loans\nout loans -> public.ours",
  "src/dump.strm": "in public.ours -> loans\nout loans -> loans",
  "config.yaml": "database-conn-path: pg",
}).secret("pg", server.login);
writeRows(pen.path("input/loans.csv"), rows, tapeRow);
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
  server.sql(`drop table if exists ${table}; create table ${table} (${COLUMNS}); checkpoint`);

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
await assertSameRows(pen.path("output/dump/loans.csv"), pen.path("peer.csv"));
report(`${rows} rows from PostgreSQL to CSV`, dumps);

await server.stop();
