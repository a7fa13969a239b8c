import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, Playpen } from "../support/playpen.js";

// The shape of VOR Stream's round-robin example: Python and TypeScript readers of one queue, then a
// grouped query with a bare column, and an option on a line of its own.
function playpen(type: string) {
  const readers = [1, 2, 3, 4].map(
    (at) => `node share${at}(middle)(output)${at === 2 ? " lang=python" : ""}`,
  );
  return new Playpen({
    "src/dictionary.csv": "name,type,descr,arraylen\nid,char\nclass1,char\nvalue,num\nlgd,num\n",
    "src/tables.csv": `name,type,descr,inherit\ninput,,In\nid\nclass1\nvalue\n\noutput,,Out,input\nlgd\n\nofficial,,Kept,output\nvalue drop\n\nmiddle,${type},Middle ,,input`,
    "src/p.strm": `name p\n\nin input.csv -> input\n\nnode first(input)(middle) lang=python\n\n${readers.join("\n")}

sql select id, class1, lgd from output into official group by id, class1;
predict=predict

out official -> result.csv`,
    "input/input.csv": `id,class1,value\n${Array.from({ length: 8 }, (_, at) => `r${at},c,${at + 1}\n`).join("")}`,
  });
}

const EDITS = {
  "src/python/share2U.py":
    'class User:\n    def worker(self, threadNum, input):\n        self.Output.Id = "share2"\n        self.Output.Lgd = input.Value\n        self.Output.Post()\n',
  ...Object.assign(
    {},
    ...[1, 3, 4].map((at) =>
      node(
        `share${at}`,
        `override worker(input: Input) { this.out.output.post({ id: "share${at}", lgd: input.value }); }`,
      ),
    ),
  ),
};

const AS_PRINTED = {
  "src/python/share2U.py": EDITS["src/python/share2U.py"].replace(/.*Lgd.*\n/, ""),
  ...Object.assign(
    {},
    ...[1, 3, 4].map((at) =>
      node(`share${at}`, `override worker() { this.out.output.post({ id: "share${at}" }); }`),
    ),
  ),
};

for (const type of ["nofanout", "fanout"]) {
  test(`the ${type} process runs once its stubs post, as long as the bare column has no two values`, async () => {
    const pen = playpen(type).withStubs();
    await pen.runFails("fill in the fields of output: lgd");
    assertHas(
      pen.write(AS_PRINTED).ok("run", "p").stderr,
      /p.strm:12:24: warning: "lgd" is not grouped[^]*the option predict is accepted, but does nothing/,
    );
    const result = "id,class1,lgd\nshare1,c,\nshare2,c,\nshare3,c,\nshare4,c,\n";
    assert.equal([pen.read("output/p/result.csv"), pen.typeErrors()], [result, ""]);
    await pen
      .write(EDITS)
      .runFails(/p.strm:12: "lgd" is not grouped, and a group has \d values.*sum\(lgd\) as lgd.*any_value/);
    assert.is(pen.read("output/p/result.csv"), result);

    await pen
      .write({ "src/p.strm": pen.read("src/p.strm").replace("lgd from", "sum(lgd) as lgd from") })
      .runs();
    const sums = type === "fanout" ? [36, 36, 36, 36] : [3, 7, 11, 15];
    assert.is(
      pen.read("output/p/result.csv"),
      `id,class1,lgd\n${sums.map((sum, at) => `share${at + 1},c,${sum}\n`).join("")}`,
    );
  });
}

test.run();
