import { node, Playpen, schema } from "../support/playpen.js";
import { writeRows } from "./loans.js";
import { assertSameFile, race, report, timeGen } from "./measure.js";
import { baselinePeer } from "./peers.js";
import { TAPE_FIELDS, TAPE_ROWS, tapeRow } from "./tape-rows.js";

const pen = new Playpen({
  ...schema({ tape: TAPE_FIELDS, scored: `${TAPE_FIELDS} loss:num interest:num` }),
  ...node(
    "score",
    "override worker(row: Input) { this.out.scored.post({ loss: row.balance! * row.pd! * row.lgd!, interest: (row.balance! * row.rate!) / 12 }); }",
  ),
  "src/p.strm": "in tape -> tape\nnode snake(tape)(scored) lang=python threads=2\nout scored -> scored",
  "src/q.strm": "in tape -> tape\nnode score(tape)(scored) threads=2\nout scored -> scored",
  "src/python/snakeU.py": `class User:
    def worker(self, threadNum, input):
        self.Scored.Loss = input.Balance * input.Pd * input.Lgd
        self.Scored.Interest = input.Balance * input.Rate / 12
        self.Scored.Post()
`,
});
writeRows(pen.path("input/tape.csv"), TAPE_ROWS, tapeRow);

const results = await race({
  "a Python node": () => timeGen(["run", "p"], pen.root),
  "a TypeScript node": () => timeGen(["run", "q"], pen.root),
  ...baselinePeer(pen, (gen) => [gen, "run", "p"]),
});
assertSameFile(pen.path("output/p/scored.csv"), pen.path("output/q/scored.csv"));
report(`${TAPE_ROWS} rows of the tape -> node -> CSV, with threads=2`, results);
