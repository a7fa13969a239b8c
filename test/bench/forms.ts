import { loanPlaypen, ROWS } from "./loans.js";
import { assertSameFile, race, report, timeGen } from "./measure.js";

const through = (input: string) => `in ${input}\nnode score(loans)(scored)\nout scored -> scored`;
const pen = loanPlaypen({
  "src/found.strm": through("loans -> loans"),
  "src/given.strm": through("loans -> loans delim=, decimal=."),
  "src/german.strm": through("german -> loans"),
});
pen.write({
  "input/german.csv": `Kredite\n\n${pen.read("input/loans.csv").replaceAll(",", ";").replaceAll(".", ",").replaceAll("\n", "\r\n")}`,
});

const results = await race({
  "clean, with its form found": () => timeGen(["run", "found"], pen.root),
  "clean, with its form given": () => timeGen(["run", "given"], pen.root),
  "a title, semicolons, decimal commas": () => timeGen(["run", "german"], pen.root),
});
for (const name of ["given", "german"])
  assertSameFile(pen.path("output/found/scored.csv"), pen.path(`output/${name}/scored.csv`));
report(`${ROWS} rows -> node -> CSV, by the form of the input`, results);
