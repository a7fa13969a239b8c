import { assertSameRows, duckPeer } from "./peers.js";
import { ROWS, writeRows } from "./loans.js";
import { race, report, timeGen } from "./measure.js";
import { widePlaypen, wideRow } from "./wide-rows.js";

const pen = widePlaypen();
writeRows(pen.path("input/wide.csv"), ROWS / 2, wideRow);

const results = await race({
  "playpen, threads=2": () => timeGen(["run", "p"], pen.root),
  "DuckDB in pure SQL, two threads": duckPeer(
    "copy (select *, n0 * n1 as loss from 'input/wide.csv') to 'peer.csv'",
    pen,
  ),
});
await assertSameRows(pen.path("output/p/scored.csv"), pen.path("peer.csv"));
report(`${ROWS / 2} rows of 20 mixed fields -> node -> CSV`, results);
