import { strictEqual } from "node:assert";
import { loanPlaypen, ROWS } from "./loans.js";
import { race, report, timeGen } from "./measure.js";

const [small, large] = [ROWS, ROWS * 10].map((rows) =>
  loanPlaypen({ "src/p.strm": "in loans -> loans\nnode score(loans)(scored)\nout scored -> scored" }, rows),
);
const run = (pen) => () => timeGen(["run", "p"], pen.root);

for (const pen of [small, large]) pen.ok("queues");
run(large)();
const results = await race({ [`${ROWS} rows`]: run(small), [`${ROWS * 10} rows`]: run(large) }, 2);
strictEqual(large.record().nodes.out_scored.rowsOut, ROWS * 10);
report("Ten times the rows -> node -> CSV", results);
