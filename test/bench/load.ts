import { deepStrictEqual } from "node:assert";
import { rmSync } from "node:fs";
import { duck } from "../support/duckdb.js";
import { Playpen } from "../support/playpen.js";
import { writeRows } from "./loans.js";
import { race, report, timeGen } from "./measure.js";
import { duckPeer } from "./peers.js";
import { TAPE_ROWS, tapeRow } from "./tape-rows.js";

const pen = new Playpen();
const fresh = (file: string) => (rmSync(pen.path(file), { force: true }), file);
const small = Array.from({ length: 200 }, (_, at) => `file${at}`);
writeRows(pen.path("tape.csv"), TAPE_ROWS, tapeRow);
for (const name of small) writeRows(pen.path(`small/${name}.csv`), 100, tapeRow);

for (const [title, path, files] of [
  [`${TAPE_ROWS} rows of the tape`, "tape.csv", ["tape"]],
  ["200 files of 100 rows", "small", small.map((name) => `small/${name}`)],
] as const) {
  const tables = files.map((file) => file.replace("small/", ""));
  const sql = files.map((file, at) => `create table ${tables[at]} as from '${file}.csv'`).join(";");
  const results = await race({
    "gen load": () => timeGen(["load", path, "--file", fresh("ours.duckdb")], pen.root),
    "DuckDB's read_csv": () => duckPeer(sql, pen, fresh("peer.duckdb"))(),
  });
  const digest = (file: string) =>
    duck(
      `select count(*), bit_xor(hash(id, borrower, opened, updated, term, secured, pd, collateral)) from ${tables.at(-1)}`,
      pen.path(file),
    );
  deepStrictEqual(await digest("ours.duckdb"), await digest("peer.duckdb"));
  report(`Loading ${title} into DuckDB`, results);
}

report(
  "Inferring the tape's types",
  await race({
    "gen infer": () => timeGen(["infer", "tape.csv"], pen.root),
    "DuckDB's read_csv over the whole file": duckPeer(
      "describe from read_csv('tape.csv', sample_size = -1)",
      pen,
    ),
  }),
);
