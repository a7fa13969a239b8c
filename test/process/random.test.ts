import { test } from "uvu";
import * as assert from "uvu/assert";
import { Random, randomFor } from "../../runtime/hosts/typescript/random.js";
import { node, Playpen, schema } from "../support/playpen.js";

test("the generator gives the reference outputs of xoshiro128**", () => {
  const random = new Random(1, 2, 3, 4);
  assert.equal(
    Array.from({ length: 5 }, () => random.bits()),
    [11_520, 0, 5_927_040, 70_819_200, 2_031_721_883],
  );
});

test("first draws of neighbouring keys have the moments of their distributions", () => {
  const keys = Array.from({ length: 40_000 }, (_, key) => key);
  const [uniform, normal] = (["uniform", "normal"] as const).map((kind) =>
    keys.map((key) => randomFor(0, "n", [key])[kind]()),
  );
  const moment = (draws: number[], power: number) =>
    draws.reduce((sum, draw) => sum + draw ** power, 0) / draws.length;
  for (const [found, wanted, slack] of [
    [moment(uniform, 1), 1 / 2, 0.005],
    [moment(uniform, 2), 1 / 3, 0.005],
    [moment(normal, 1), 0, 0.02],
    [moment(normal, 2), 1, 0.03],
    [moment(normal, 4), 3, 0.2],
  ])
    assert.ok(Math.abs(found - wanted) < slack, `${found} for ${wanted}`);
});

test("draws are the same on threads and in Python, and follow the seed", async () => {
  const fields = "k:char i:int x:num day:date at:datetime flag:bool";
  const rows = Array.from(
    { length: 5000 },
    (_, at) =>
      `é${at % 7},${at},${at % 3 ? at / 4 : ""},2025-03-31,2025-03-31T10:00:0${at % 2}.${at % 5}Z,${at % 2 === 0}\n`,
  );
  const pen = new Playpen({
    ...schema({ a: fields, b: "u:num z:num w:num" }),
    "input/x.csv": `k,i,x,day,at,flag\n${rows.join("")}`,
    ...node(
      "draw",
      "worker(r: Input) { const g = this.random(r.k, r.i, r.x, r.day, r.at, r.flag); this.out.b.post({ u: g.uniform(), z: g.normal(), w: g.normal() }); }",
    ),
    "src/python/drawU.py": `class User:
    def worker(self, threadNum, r):
        g = self.random(r.K, r.I, r.X, r.Day, r.At, r.Flag)
        self.B.U, self.B.Z, self.B.W = g.uniform(), g.normal(), g.normal()
        self.B.Post()
`,
  });
  const draws = async (options: string) => (
    await pen.write({ "src/p.strm": `in x -> a\nnode draw(a)(b) ${options}\nout b -> y` }).runs(),
    pen.read("output/p/y.csv")
  );
  const first = await draws("");
  assert.is(new Set(first.trim().split("\n")).size, 5001);
  assert.ok((await draws("threads=3")) === first);
  assert.is(await draws("lang=python threads=2"), first);
  pen.write({ "input/joboptions.json": '{ "system": { "seed": 7 } }' });
  const seeded = await draws("");
  assert.ok(seeded !== first && (await draws("lang=python")) === seeded);
});

test.run();
