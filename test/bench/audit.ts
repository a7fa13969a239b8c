// Hashing, gen verify, --trace and gen diff. BENCH_JOBS picks some of hashes and diff.
import { deepStrictEqual } from "node:assert";
import { spawnSync } from "node:child_process";
import { duck } from "../support/duckdb.js";
import { GEN, Playpen } from "../support/playpen.js";
import { writeRows } from "./loans.js";
import { race, report, timeCall, timeGen, timeNode } from "./measure.js";
import { baselinePeer, duckPeer } from "./peers.js";
import { JOB_FILES, JOBS } from "./tape-jobs.js";
import { TAPE_ROWS, tapeRow } from "./tape-rows.js";

const wants = (job: string) => process.env.BENCH_JOBS?.split(",").includes(job) ?? true;
const pen = new Playpen(JOB_FILES);

if (wants("hashes")) {
  writeRows(pen.path("input/tape.csv"), TAPE_ROWS, tapeRow);
  const run = () => timeGen(["run", "csv"], pen.root);
  report(
    `${TAPE_ROWS} rows of the tape, CSV -> node -> CSV, with both files hashed`,
    await race({
      playpen: run,
      "DuckDB in pure SQL": duckPeer(JOBS.csv.sql, pen),
      ...baselinePeer(pen, (gen) => [gen, "run", "csv"]),
    }),
  );
  const sha256sum = () =>
    timeCall(() => spawnSync("sha256sum", ["input/tape.csv", "output/csv/scored.csv"], { cwd: pen.root }));
  report(
    "Verifying that run",
    await race({ "gen verify": () => timeGen(["verify", "csv"], pen.root), sha256sum }),
  );
  const trace = () =>
    timeGen(
      [
        "run",
        "csv",
        "--trace",
        `id == '${pen.exec("tail", ["-n1", "input/tape.csv"]).stdout.split(",")[0]}'`,
      ],
      pen.root,
    );
  report("Tracing one row through it", await race({ "--trace": trace, "the run": run }));
}

/** Each has its file's ending, its share of changed rows, and the columns that differ from the plain ones. */
const DIFFS: Array<[string, string, number, string?]> = [
  ["CSV", "csv", 0.01],
  ["CSV", "csv", 1],
  ["CSV, with 17 digits,", "csv", 0.01, "balance * pd / 7 as balance, pd / 300 as pd"],
  ["CSV, with day-first dates,", "csv", 0.01, "strftime(opened, '%d/%m/%Y') as opened"],
  ["JSON Lines", "jsonl", 0.01],
  ["Parquet", "parquet", 0.01],
  [
    "Parquet, with narrow numbers and nanoseconds,",
    "parquet",
    0.01,
    "stage::tinyint as stage, pd::float as pd, opened::timestamp_ns as opened",
  ],
];

for (const [title, ending, share, replaced = "id as id"] of wants("diff") ? DIFFS : []) {
  const [rows, columns] = [2 * TAPE_ROWS, ["grade", "opened", "balance", "pd", "stage"]];
  for (const [name, first] of [
    ["a", 0],
    ["b", 1000],
  ] as const) {
    await duck(`copy (select * replace (${replaced}) from (select 'L' || i as id, chr(65 + (i % 5)::int) as grade, date '2020-01-01' + (i % 1500)::int as opened,
      (hash(i) % 100000000 + if(${first} > 0 and hash(i, 1) % 1000 < ${share * 1000}, 5, 0)) / 100 as balance, (hash(i, 2) % 10000) / 10000 as pd, i % 3 + 1 as stage
      from range(${first}, ${first + rows}) t(i) order by hash(i, '${name}'))) to '${pen.path(`${name}.${ending}`)}'`);
  }
  const sql = `select count(*) filter (a.id is null), count(*) filter (b.id is null),
      ${columns.map((name) => `count(*) filter (a.id = b.id and a.${name} is distinct from b.${name})`).join()}, sum(b.balance) - sum(a.balance)
    from '${pen.path(`a.${ending}`)}' a full join '${pen.path(`b.${ending}`)}' b on a.id = b.id`;
  const args = ["diff", `a.${ending}`, `b.${ending}`, "--key", "id"];
  const [{ rows: found, columns: changed }] = JSON.parse(pen.gen(...args, "--json").stdout).comparisons;
  deepStrictEqual(
    [found.added, found.removed, ...changed.map(({ changes }) => changes)],
    (await duck(sql))[0].slice(0, -1).map(Number),
  );
  report(
    `Two files in ${title} of ${rows} rows of six fields, in different orders, with ${share * 100}% changed`,
    await race({
      "gen diff": () => timeNode([GEN, ...args], pen.root, 1),
      "DuckDB's full join": duckPeer(sql, pen),
    }),
  );
}
