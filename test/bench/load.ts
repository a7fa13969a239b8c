import { deepStrictEqual } from "node:assert";
import { rmSync } from "node:fs";
import { duck } from "../support/duckdb.js";
import { loan, loanPlaypen, ROWS, writeRows } from "./loans.js";
import { race, report, timeGen, timeNode } from "./measure.js";

const pen = loanPlaypen({});
const fresh = (file: string) => (rmSync(pen.path(file), { force: true }), file);

const results = await race({
  "gen load": () => timeGen(["load", "input/loans.csv", "--file", fresh("ours.duckdb")], pen.root),
  "DuckDB read_csv": () =>
    timeNode(
      [
        `${import.meta.dirname}/peers/duckdb.mjs`,
        "create table loans as from 'input/loans.csv'",
        fresh("peer.duckdb"),
      ],
      pen.root,
    ),
});
const digest = (file: string) =>
  duck("select count(*), bit_xor(hash(id, grade, region, amount, pd, lgd)) from loans", pen.path(file));
deepStrictEqual(await digest("ours.duckdb"), await digest("peer.duckdb"));
report(`Loading ${ROWS} rows of CSV into DuckDB`, results);

for (let file = 0; file < 200; file++) writeRows(pen.path(`small/file${file}.csv`), 100, loan);
report(
  "Loading 200 files of 100 rows",
  await race({ "gen load": () => timeGen(["load", "small", "--file", fresh("small.duckdb")], pen.root) }),
);
deepStrictEqual(await duck("select sum(rows)::int from _load_meta", pen.path("small.duckdb")), [[20_000]]);
