import { loanPlaypen, ROWS } from "./loans.js";
import { assertSameFile, race, report, timeGen } from "./measure.js";

const pen = loanPlaypen({
  "src/p.strm": "in loans -> loans\nnode snake(loans)(scored) lang=python\nout scored -> scored",
  "src/q.strm": "in loans -> loans\nnode score(loans)(scored)\nout scored -> scored",
  "src/python/snakeU.py":
    "class User:\n    def worker(self, threadNum, input):\n        self.Scored.Loss = input.Amount * input.Pd * input.Lgd\n        self.Scored.Post()\n",
});

const results = await race({
  "a Python node": () => timeGen(["run", "p"], pen.root),
  "a TypeScript node": () => timeGen(["run", "q"], pen.root),
});
assertSameFile(pen.path("output/p/scored.csv"), pen.path("output/q/scored.csv"));
report(
  `${ROWS} rows -> node -> CSV: ${Math.round(ROWS / results["a Python node"].seconds)} rows a second in Python`,
  results,
);
