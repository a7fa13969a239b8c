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
        `worker(input: Input) { this.out.output.post({ id: "share${at}", lgd: input.value }); }`,
      ),
    ),
  ),
};

test("round robin runs with new stubs, and then with edited ones", () => {
  const pen = playpen("nofanout");
  const { stderr } = pen.ok("run", "p");
  assertHas(
    stderr,
    /p.strm:12:24: warning: "lgd" is not grouped, so it is summed[^]*the option predict is accepted, but does nothing/,
  );
  assert.is(
    pen.read("output/p/result.csv"),
    `id,class1,lgd\n${Array.from({ length: 8 }, (_, at) => `r${at},c,\n`).join("")}`,
  );
  assert.is(pen.typeErrors(), "");
  pen.write(EDITS).ok("run", "p");
  assert.is(
    pen.read("output/p/result.csv"),
    "id,class1,lgd\nshare1,c,3\nshare2,c,7\nshare3,c,11\nshare4,c,15\n",
  );
});

test("its fan-out twin gives every reader every row", () => {
  const pen = playpen("fanout").write(EDITS);
  pen.ok("run", "p");
  assert.is(
    pen.read("output/p/result.csv"),
    "id,class1,lgd\nshare1,c,36\nshare2,c,36\nshare3,c,36\nshare4,c,36\n",
  );
});

test.run();
