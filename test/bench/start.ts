import { appendFileSync } from "node:fs";
import { Playpen } from "../support/playpen.js";
import { race, report, timeGen, timeNode } from "./measure.js";
import { baselinePeer } from "./peers.js";

const pen = new Playpen();
pen.ok("new", ".");
let edits = 0;
const after = (edit: () => void) => () => (edit(), timeGen(["run", "example"], pen.root));

report(
  "The scaffold's example",
  await race(
    {
      "gen run": after(() => {}),
      "gen run, after an edit of the node": after(() =>
        appendFileSync(pen.path("src/nodes/score/scoreU.ts"), "//\n"),
      ),
      "gen run, after a new field": after(() => {
        appendFileSync(pen.path("src/dictionary.csv"), `extra${++edits},num\n`);
        appendFileSync(pen.path("src/tables.csv"), `extra${edits}\n`);
      }),
      ...baselinePeer(pen, (gen) => [gen, "run", "example"]),
      "gen check": () => timeGen(["check"], pen.root),
      "node -e 0": () => timeNode(["-e", "0"], pen.root),
    },
    15,
  ),
);
