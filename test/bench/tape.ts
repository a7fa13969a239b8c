import { assertSameRows, duckPeer } from "./duckdb.js";
import { race, report, timeGen } from "./measure.js";
import { SCORED, TAPE_ROWS, tapePlaypen } from "./tape-rows.js";

const pen = tapePlaypen({
  "src/p.strm": "in tape -> tape\nnode score(tape)(scored) threads=2\nout scored -> scored",
});
const results = await race({
  "playpen, threads=2": () => timeGen(["run", "p"], pen.root),
  "DuckDB in pure SQL, two threads": duckPeer(
    `copy (select ${SCORED} from 'input/tape.csv') to 'peer.csv'`,
    pen,
  ),
});
await assertSameRows(pen.path("output/p/scored.csv"), pen.path("peer.csv"));
report(`${TAPE_ROWS} rows of 16 mixed fields -> node -> CSV`, results);
