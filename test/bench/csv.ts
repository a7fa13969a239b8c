import { loanPlaypen, ROWS } from "./loans.js";
import { assertSameFile, race, report, timeGen, timeNode } from "./measure.js";

const pen = loanPlaypen({
  "src/p.strm": "in loans -> loans\nnode score(loans)(scored)\nout scored -> scored",
});
const results = await race({
  playpen: () => timeGen(["run", "p"], pen.root),
  "csv-parse, Transform, csv-stringify": () =>
    timeNode([`${import.meta.dirname}/peers/streams.mjs`, "input/loans.csv", "peer.csv"], pen.root),
});
assertSameFile(pen.path("output/p/scored.csv"), pen.path("peer.csv"));
report(`${ROWS} rows of six fields -> node -> CSV`, results);
