import { deepStrictEqual } from "node:assert";
import { duckPeer } from "./peers.js";
import { loanPlaypen, ROWS } from "./loans.js";
import { race, report, timeGen } from "./measure.js";

const pen = loanPlaypen({
  "src/p.strm": `in loans -> loans
    node score(loans)(scored)
    sql select grade, region, sum(loss) as loss from scored into totals group by grade, region;
    out totals -> totals`,
});
const query =
  "copy (select grade, region, sum(amount * pd * lgd) as loss from 'input/loans.csv' group by all order by all) to 'peer.csv'";

const results = await race({
  playpen: () => timeGen(["run", "p"], pen.root),
  "DuckDB in pure SQL, two threads": duckPeer(query, pen),
});
// The peer adds in another order, which changes the last digits.
const rounded = (path: string) =>
  pen.read(path).replaceAll(/[\d.]+$/gm, (digits) => Number(digits).toPrecision(9));
deepStrictEqual(rounded("output/p/totals.csv"), rounded("peer.csv"));
report(`${ROWS} rows -> node -> group by`, results);
