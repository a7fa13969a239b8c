import { test } from "uvu";
import * as assert from "uvu/assert";
import { node, Playpen, schema } from "../support/playpen.js";

Playpen.checksTypes = true;

test("reserved words and global names work as fields and tables", async () => {
  const fields = "default:num yield:num row:char table:char rt:char length:int then:bool date:date";
  const csv = "default,yield,row,table,rt,length,then,date\n1,2,a,b,c,3,true,2025-03-01\n";
  const pen = new Playpen({
    ...schema({ class: fields, date: fields, map: fields, error: fields, constructor: fields }),
    "src/p.strm":
      "in x -> class\nnode new(class)(date, map)\nnode input(date)(error)\nnode process(map)(constructor)\nout error -> e\nout constructor -> c",
    "input/x.csv": csv,
  }).withStubs();
  await pen.runs();
  assert.equal([pen.read("output/p/e.csv"), pen.read("output/p/c.csv")], [csv, csv]);
  assert.is(pen.typeErrors(), "");
});

test("a field called constructor is copied, set or missing like any other", async () => {
  const pen = new Playpen({
    ...schema({ a: "n:num constructor:char", b: "n:num", c: "n:num constructor:char toString:char" }),
    "src/p.strm": "in a -> a\nin b -> b\nnode both(a b)(c)\nout c -> c",
    "input/a.csv": "n,constructor\n1,k1\n",
    "input/b.csv": "n\n2\n",
    ...node("both", 'override worker() { this.out.c.post(); this.out.c.post({ n: 3, toString: "s" }); }'),
  });
  await pen.runs();
  assert.equal(pen.read("output/p/c.csv").split("\n").toSorted(), [
    "",
    "1,k1,",
    "2,,",
    "3,,s",
    "3,k1,s",
    "n,constructor,toString",
  ]);
  assert.is(pen.typeErrors(), "");
  const { AQueue } = await pen.queues();
  const rows = [
    { n: 1, constructor: "k1" },
    { n: 2, constructor: null },
  ];
  assert.is(JSON.stringify(AQueue.unmarshal(AQueue.marshal(rows))), JSON.stringify(rows));
});

test("descriptions and headers stay text in generated code", async () => {
  const text = 'runs */15 min\n` ${x} {{y}} \u2028 process.exit(9) \\ "" @ts-ignore';
  const pen = new Playpen({
    "src/dictionary.csv": `name,type,descr,column\nn,num,"${text}","${text}"\n`,
    "src/tables.csv": `name,type,descr\na,,"${text}"\nn\n`,
    "src/p.strm": "descr '*/ x\n y'\nnode one()(a) descr='*/ x\n y'\nout a -> a label='\u2028 z('",
    ...node("one", ""),
  });
  await pen.runs();
  assert.match(pen.read("src/queues/a.ts"), "runs *\\/15 min");
  assert.is(pen.read("output/p/a.csv"), `"${text}"\n`);
  assert.is(pen.typeErrors(), "");
});

test("the bytes generated are the same in every locale", () => {
  const trees = ["da_DK.UTF-8", "en_US.UTF-8"].map((locale) => {
    const pen = new Playpen(schema({ z: "n:num", aa: "n:num", ab: "n:num" }));
    pen.env = { LC_ALL: locale, LANG: locale };
    pen.ok("queues");
    return pen.tree("src/queues");
  });
  assert.equal(trees[0], trees[1]);
  assert.equal(trees[0]["index.ts"].match(/\w+(?=\.js)/g), ["aa", "ab", "z"]);
});

test.run();
