import { strictEqual } from "node:assert";
import { node } from "../support/playpen.js";
import { loanPlaypen, ROWS } from "./loans.js";
import { race, report, timeGen } from "./measure.js";

const rows = ROWS * 10;
const post =
  'this.out.loans.post({ id: `L${n}`, grade: "A", region: "north", amount: n, pd: 0.5, lgd: 0.25 });';
const pen = loanPlaypen(
  {
    "src/p.strm": "node flood()(loans)\nnode count(loans)()",
    "src/q.strm": "node polite()(loans) setsig=done\nnode count(loans)() getsig=done",
    ...node("flood", `init() { for (let n = 0; n < ${rows}; n++) ${post} }`),
    ...node(
      "polite",
      `async init() { for (let n = 0; n < ${rows}; n++) { ${post} if (n % 1000 === 0) await this.drain(); } }`,
    ),
    ...node(
      "count",
      "next = 0; worker(row: Input) { if (row.amount !== this.next++) throw new Error('out of order'); }",
    ),
  },
  1,
);

const results = await race(
  {
    "posted from init": () => timeGen(["run", "p"], pen.root),
    "behind a signal": () => timeGen(["run", "q"], pen.root),
  },
  1,
);
for (const name of ["p", "q"]) strictEqual(pen.record(name).nodes.count.rowsIn, rows);
report(`${rows} rows that wait on disk`, results);
