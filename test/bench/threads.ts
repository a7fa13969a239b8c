import { assertSameRows, duckPeer } from "./peers.js";
import { loanPlaypen, ROWS, untypedNode } from "./loans.js";
import { assertSameFile, race, report, timeCall, timeGen } from "./measure.js";

function simulate({ amount, pd, lgd }) {
  let loss = 0;
  for (let month = 1; month <= 300; month++) loss += (amount * lgd * pd * Math.exp((-pd * month) / 12)) / 300;
  return loss;
}

const pen = loanPlaypen({
  "src/p.strm": "in loans -> loans\nnode score(loans)(scored) threads=2\nout scored -> scored",
  "src/heavy.strm": "in loans -> loans\nnode heavy(loans)(scored) threads=${var.n}\nout scored -> scored",
  ...untypedNode(
    "heavy",
    "worker(row: Input) { this.out.scored.post({ loss: simulate(row) }); }",
    simulate.toString(),
  ),
});

const light = await race({
  "playpen, threads=2": () => timeGen(["run", "p"], pen.root),
  "DuckDB in pure SQL, two threads": duckPeer(
    "copy (select *, amount * pd * lgd as loss from 'input/loans.csv') to 'peer.csv'",
    pen,
  ),
});
await assertSameRows(pen.path("output/p/scored.csv"), pen.path("peer.csv"));
report(`${ROWS} rows of six fields -> node -> CSV`, light);

const heavy = (n: number) => () => timeGen(["run", "heavy", "--var", `n=${n}`, "--name", `n${n}`], pen.root);
const results = await race({ "threads=2": heavy(2), "threads=1": heavy(1) });
assertSameFile(pen.path("output/n1/scored.csv"), pen.path("output/n2/scored.csv"));
const { seconds } = timeCall(() =>
  Array.from({ length: 1e6 }, (_, at) => simulate({ amount: at, pd: at / 1e7, lgd: 0.5 })),
);
report(`The same, with ${seconds.toFixed(1)} microseconds of arithmetic a row`, results);
