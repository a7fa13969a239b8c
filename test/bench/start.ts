import { loanPlaypen } from "./loans.js";
import { race, report, timeGen, timeNode } from "./measure.js";

const pen = loanPlaypen(
  { "src/p.strm": "in loans -> loans\nnode score(loans)(scored)\nout scored -> scored" },
  10,
);
const edited = () => pen.write({ "src/p.strm": `${pen.read("src/p.strm")}\n` });

report(
  "gen run on ten rows",
  await race(
    { "gen run": () => timeGen(["run", "p"], pen.root), "node -e 0": () => timeNode(["-e", "0"], pen.root) },
    15,
  ),
);
report("The same after an edit", await race({ "gen run": () => timeGen(["run", "p"], edited().root) }, 5));
