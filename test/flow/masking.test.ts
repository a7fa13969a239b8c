import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema } from "../support/playpen.js";

const KEY = "Zq7".repeat(30);

function playpen(options: string, files: object) {
  const pen = new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    "src/p.strm": `in x -> a\nnode one(a)(b) ${options}\nout b -> y`,
    "input/x.csv": numbers(1),
    "input/joboptions.json": JSON.stringify({
      system: { var: { apiKey: "Zq7-var" } },
      processoptions: {
        db: { password: "Zq7-opt", pwd: "Zq7", dsn: "Server=s;Password=Zq7;" },
        sort_key: "loan_id",
        tokens: 500,
      },
    }),
    ...files,
  });
  pen.env = { LICENCE: KEY, PEM: `first ${KEY}\nsecond ${KEY}`, OTHER_TOKEN: "Zq7-direct" };
  return pen;
}

const TYPESCRIPT = node(
  "one",
  `worker() {
    const key = this.param("env.LICENCE");
    console.log(key, this.param("opt.db.password"), this.param("var.apiKey"), process.env.OTHER_TOKEN);
    process.stderr.write(Buffer.from(key));
    try { JSON.parse(key); } catch (error) { this.log(error); }
    this.out.b.post({ n: key as never });
  }`,
);
const PYTHON = {
  "src/python/oneU.py": `class User:
    def worker(self, _, row):
        print(self.param("env.PEM"))
        self.B.N = self.param("env.LICENCE")
        self.B.Post()
`,
};

for (const [options, files] of [
  ["", TYPESCRIPT],
  ["threads=2", TYPESCRIPT],
  ["lang=python", PYTHON],
] as const) {
  test(`no private value, whole or cut, is printed or recorded ${options}`, () => {
    const pen = playpen(options, files);
    const { stdout, stderr } = pen.fails(/got .\$\{env.LICENCE\}/, "run", "p");
    for (const text of [stdout, stderr, ...Object.values(pen.tree("output"))])
      assert.not.match(text, "Zq7", text);
    if (options === "") assertHas(stdout, "${env.LICENCE} *** *** ${env.OTHER_TOKEN}");
    assert.equal(pen.record().options.processoptions, {
      db: { password: "***", pwd: "***", dsn: "Server=s;Password=***;" },
      sort_key: "loan_id",
      tokens: 500,
    });
  });
}

test("a job options file that is not JSON is not quoted", () => {
  const pen = playpen("", { ...TYPESCRIPT, "input/joboptions.json": '{ "password": Zq7-opt }' });
  assert.not.match(pen.fails("this is not JSON", "run", "p").stderr, "Zq7");
});

test("a secret is hidden where a URL has encoded only a part of it", async () => {
  const pen = new Playpen({
    ...schema({ a: "n:num" }),
    "src/p.strm": "node one()()",
    ...node(
      "one",
      "init() { this.log(new URL(`https://example.org/?t=${process.env.API_TOKEN}`).href, encodeURI(process.env.API_TOKEN)); }",
    ),
  });
  pen.env = { API_TOKEN: 'ab/hidden+c="z|' };
  await pen.runs();
  assert.not.match(pen.read("output/p/_run/one.log"), "hidden");
});

test.run();
