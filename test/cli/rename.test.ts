import { lstatSync, renameSync, symlinkSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { replaceFiles } from "../../generator/project/replace-file.js";
import { assertHas, messageOf, node, Playpen, schema } from "../support/playpen.js";
import { renames, SCHEMA } from "../support/rename.js";

const listed = (stderr: string) => [...new Set(stderr.match(/^\S+:\d+(?=:\d+: warning)/gm))];

const STUB = "src/nodes/one/oneU.ts";

test("a field is followed through references, and other properties of its name stay", async () => {
  const { pen, stderr, assertSameOutputs } = await renames(
    {
      ...SCHEMA,
      "src/helper.ts": `\ufeffimport type { ARow } from "./queues/index.js";\r
export type Slim = Pick<ARow, "id" | "«amount|balance»">;\r
export type Rest = Omit<ARow, '«amount|balance»'>;\r
export type Money = ARow["«amount|balance»"];\r
// amount is doubled 😀\r
export const twice = ({ «amount|balance: amount» }: { «amount|balance»: number })   =>   2 * amount;\r
export const total = (rows: Iterable<{ readonly «amount|balance»?: number }>) => [...rows].reduce((sum, row) => sum + (row.«amount|balance» ?? 0), 0);\r
export const size = <Row extends { «amount|balance»: number }>(row: Row) => Math.abs(row.«amount|balance»);\r
export const make = (amount: number) => ({ «amount|balance: amount» });\r
export interface Fee { amount: number }\r\n`,
      ...node(
        "one",
        `private readonly amount = 3;
        private readonly fee: Fee = { amount: 1 };
        override worker(input: Input): void {
          const { «amount|balance: amount», «amount|balance»: other } = input;
          const { «amount: balance|balance» } = input;
          const parsed = JSON.parse('{"amount": 4}') as { amount: number };
          const changes = { «amount|balance»: input["«amount|balance»"] + this.amount + parsed.amount };
          const copy = { ...input, «amount|balance»: 7 };
          const either = amount > 10 ? input : { «amount|balance»: 0 };
          this.out.b.post({ «amount|balance: amount», loss: twice(input) + this.fee.amount + other + balance });
          this.out.b.post({ ...changes, loss: total([input]) + size(input) + copy.«amount|balance» + either.«amount|balance» });
          this.out.b.post(make(5));
          this.out.b.post({ "«amount|balance»": Number("«amount|balance»" in input), loss: { amount }.amount });
        }`,
        'import { make, size, total, twice, type Fee } from "../../helper.js";',
      ),
    },
    "field",
    "AMOUNT",
    "balance",
  );
  assert.equal(listed(stderr), ["src/helper.ts:10", ...[3, 4, 8, 15].map((line) => `${STUB}:${line}`)]);
  pen.ok("check", "--strict");
  await assertSameOutputs();
});

test("a field is followed through facts, generic classes, merges and Object.assign", async () => {
  const { pen, stderr, assertSameOutputs } = await renames(
    {
      ...SCHEMA,
      "src/p.strm": "in x -> a\nnode sum(a)() setdyn=total\nnode one(a)(b) getdyn=total\nout b -> y",
      ...node(
        "sum",
        `private readonly total: { -readonly [Name in keyof Pick<Input, "«amount|balance»">]: number } = { «amount|balance»: 0 };
        override worker(input: Input): void { this.total.«amount|balance» += input.«amount|balance»; }
        override term(): void { this.facts.set("total", this.total); }`,
      ),
      ...node(
        "one",
        `override worker(input: Input): void {
          const total = this.facts.get("total") as { «amount|balance»: number };
          const copy = { ...input };
          Object.assign(copy, { «amount|balance»: 1 });
          const merged = merge(input, { «amount|balance»: 2 });
          const parts = [total.«amount|balance», copy.«amount|balance», merged.«amount|balance», new Book([input]).first(), new Mine().of(input), new Held(input).«amount|balance»];
          for (const loss of parts) this.out.b.post({ loss });
        }`,
        `const merge = <A, B>(a: A, b: B): A & B => ({ ...a, ...b });
        class Book<Row extends { «amount|balance»?: number }> { constructor(readonly rows: Row[]) {} first() { return this.rows[0]?.«amount|balance» ?? 0; } }
        abstract class Model<Row extends { «amount|balance»?: number }> { of(row: Row) { return row.«amount|balance» ?? 0; } }
        class Mine extends Model<Input> {}
        class Held { «amount|balance» = 0; constructor(row: Input) { Object.assign(this, row); } }`,
      ),
    },
    "field",
    "amount",
    "balance",
  );
  assert.is(stderr, "");
  pen.ok("check", "--strict");
  await assertSameOutputs();
});

test("with --force, what has no type to follow is listed and left", async () => {
  const { stderr } = await renames(
    {
      ...SCHEMA,
      "src/p.strm":
        'in x -> a columns=${var.map ?? "id=id"}\nnode one(a)(b)\nnode two(a)() lang=python\nout b -> y',
      "src/python/twoU.py":
        "from playpen.node_two import BaseNode\nclass User(BaseNode):\n    def worker(self, n, input):\n        print(input.«Amount|Balance», [input][0].Amount)\n",
      ...node(
        "one",
        `override worker(input: Input): void {
          const key = "amount";
          const loose = (input as any).amount;
          const row = JSON.parse('{"amount": 1}') as Input;
          const read = (each: Outside) => each.amount;
          const sum = read(input) + read(JSON.parse('{"amount": 1}'));
          this.out.b.post({ loss: input[key] + loose + row.«amount|balance» + sum });
          const stress = <Row extends object>(each: Row): Row => ({ ...each, amount: 0 });
          this.log("{amount} is due", stress(input));
          this.log(Object.keys(input));
        }`,
        "interface Outside { amount: number }",
      ),
    },
    "field",
    "amount",
    "balance",
    "--force",
  );
  assert.equal(listed(stderr), [
    ...[1, 4, 5, 6, 8, 9, 10, 11, 12].map((line) => `${STUB}:${line}`),
    "src/p.strm:1",
    "src/python/twoU.py:4",
  ]);
  assertHas(stderr, "write Balance");
});

test("a field is renamed in where, columns=, key= and SQL, and not in paths, text, keywords or functions", async () => {
  const { assertSameOutputs } = await renames(
    {
      "src/dictionary.csv": "name,type«|,column»\n«year|order»,int«|,year»\nday,date\nnote,char\nn,int\n",
      "src/tables.csv": "name\na\n«year|order»\nday\nnote\n\nb\n«year|order»\nn\n\nc\nday\n\nd\nn\n",
      "src/p.strm": `// year
        in year.csv -> a columns="note=year note, «YEAR|order» = Jahr" where="«year|order» == year(day) && note != \\"year\\" && «Year|order»>0"
        subprocess sub(a)(b) {
          sql with year as (select * exclude (note) replace («year|"order"» + 0 as «year|"order"») from a)
              select year.«year|"order"», sum(extract(year from day) + year(day + interval 1 year) + «"year"|"order"») as n -- year
              from year join (select * from (values (2025)) v(«year|"order"»)) using («year|"order"») into b group by year.«year|"order"»; where=«year|order»>1
        }
        out b -> year db=duckdb(file="o.duckdb") create mode=replace key=n, «year|order»
        out b -> y
        in year.csv -> c
        sql select max(year) as n from (select year(day) as year from c) into d;
        out d -> z`,
      "input/year.csv": "Jahr,day,year note\n2025,2025-01-01,x\n2024,2025-01-01,x\n",
    },
    "field",
    "year",
    "order",
  );
  await assertSameOutputs();
});

test("a table is renamed with its queues, signals, imports and types", async () => {
  const { pen, stderr, assertSameOutputs } = await renames(
    {
      "src/dictionary.csv": "name,type\nn,num\n",
      "src/tables.csv":
        'name,type,descr,inherit\n"«input|loan_book»",,input\nn\n\nb,,,«Input|loan_book»\n\nc,,,,«input|loan_book»\n',
      "src/p.strm": `in input -> «input|loan_book»
        input input.csv -> b getsig=ready, «out_input|out_loan_book»
        output «input|loan_book» -> input
        subprocess part(«input|loan_book», b)(c)
        sql select «input|loan_book».n from «input|loan_book» into c;
        node two()(«input|loan_book») setsig=ready
        out c -> c`,
      "src/part.strm": "node one(b, «INPUT|loan_book»)(c)",
      "input/input.csv": "n\n1\n",
      ...node("two", "override init(): void { this.out.«input|loan_book».post({ n: 1 }); }"),
      ...node(
        "one",
        `override async init(): Promise<void> {
          await this.waitSignals("«out_input|out_loan_book»");
          const { «input|loan_book: input» } = this.in;
          const rows: «InputRow|LoanBookRow»[] = [];
          for await (const row of input) rows.push(row);
          this.log(Queue.marshal(rows), all.«InputQueue|LoanBookQueue», { input: 1 }.input);
        }
        override worker(input: Input): void { this.out.c.post(input); }`,
        'import { «InputQueue|LoanBookQueue» as Queue, type «InputRow|LoanBookRow» } from "../../queues/«input|loan_book».js"; import * as all from "../../queues/index.js";',
      ),
      "test/two.test.ts": `import { runNode } from "playpen-gen/testing";
        import One from "../src/nodes/one/oneU.js";
        import Two from "../src/nodes/two/twoU.js";
        const result = await runNode(Two);
        await runNode(One, { «input|loan_book»: result.«input|loan_book» });`,
    },
    "table",
    "input",
    "loan_book",
  );
  assert.is(stderr, "");
  assert.not(pen.has("src/queues/input.ts"));
  pen.ok("check", "--strict");
  pen.ok("test");
  await assertSameOutputs();
});

for (const [title, dictionary] of Object.entries({
  "a spreadsheet's":
    '\ufeffFields;;\r\nType;Name;Column;Descr\r\nnum;"«amount|balance»";"«|amount»";"a;\r\nb"\r\n;;;\r\n',
  "a padded": "name,type,,«|,column»\r\n «amount|balance» ,num,,«|,amount»",
  "a ragged": "name,type«|,,column»\nother,num,stray\n«amount|balance»,num«|,,amount»\n",
  "an already renamed": "name,type,column\n«amount|balance»,num,«balance|»\n",
  "a mapped": "name,type,column\n«amount|balance»,num,Amount (USD)\n",
})) {
  test(`a renamed field reads and writes the same files, with ${title} dictionary`, async () => {
    const header = dictionary.includes("USD")
      ? "Amount (USD)"
      : title.includes("renamed")
        ? "balance"
        : "amount";
    const files = {
      "src/dictionary.csv": dictionary,
      "src/tables.csv": "name\na\n«amount|balance»",
      "src/p.strm": "in x -> a\nout a -> y",
    };
    await (
      await renames({ ...files, "input/x.csv": `${header}\n5\n` }, "field", "amount", "balance")
    ).assertSameOutputs();
  });
}

test("--dry-run shows the lines and writes nothing, and the scaffold's test passes after real renames", () => {
  const pen = new Playpen();
  pen.ok("new", ".");
  const before = pen.tree(".");
  assertHas(
    pen.ok("rename", "field", "ecl", "loss", "--dry-run").stdout,
    "scoreU.ts:26\n  - this.out.scored.post({ pd, lgd, ecl });\n  + this.out.scored.post({ pd, lgd, loss: ecl });",
  );
  assert.equal(pen.tree("."), before);
  renameSync(pen.path("src/tables.csv"), pen.path("shared.csv"));
  symlinkSync("../shared.csv", pen.path("src/tables.csv"));
  pen.ok("rename", "field", "ecl", "loss");
  pen.ok("rename", "table", "watchlist", "arrears");
  assert.ok(lstatSync(pen.path("src/tables.csv")).isSymbolicLink());
  pen.ok("test");
});

test("a rename that would change a meaning, or break the playpen, changes no file", () => {
  const pen = new Playpen({
    ...schema({ a: "id:int amount:num", b: "amount:num", c: "amount:num" }),
    "src/p.strm":
      "in x -> a\nnode one(a)(b)\nsql select max(amount) as amount from (select *, 1 as taken from b) other into c;\nout c -> y",
    "src/queues/notes.ts": "export {};",
    ...node("one", "override worker(input: Input): void { this.log({ ...input, mine: 1 }.amount); }"),
  });
  const before = pen.tree(".");
  for (const [message, ...args] of [
    ['there is no field "amuont"; did you mean "amount"?', "field", "amuont", "x"],
    ["it is a table", "field", "a", "x"],
    ["there is a field id already", "field", "amount", "ID"],
    ["cannot be a field's name", "field", "amount", "1st"],
    ["is a value in where", "field", "amount", "nil"],
    ["this query already has a column taken", "field", "amount", "taken"],
    ["this query already has a table other", "table", "b", "other"],
    ["this object already has a property mine", "field", "amount", "mine"],
    ["after the rename: a generated file belongs here", "table", "a", "notes"],
  ])
    pen.fails(message, "rename", ...args);
  assert.is(pen.gen("rename", "column", "a", "b").status, 2);
  assert.equal(pen.tree("."), before);
});

test("a workbook's sheet that is named after a renamed table is listed", () => {
  const pen = new Playpen({
    ...schema({ a: "n:num" }),
    "src/p.strm": "in x -> a\nout a -> y.xlsx\nout a -> z.xlsx sheet=kept\nout a -> y",
  });
  const { stderr } = pen.ok("rename", "table", "a", "b");
  assert.equal(listed(stderr), ["src/p.strm:2"]);
  assertHas(stderr, "add sheet=a");
});

test("if one file cannot be replaced, none is", async () => {
  const pen = new Playpen({ "a.txt": "old", "b.txt": "edited meanwhile" });
  const files = ["a.txt", "b.txt"].map((path) => ({
    path,
    before: Buffer.from("old"),
    after: Buffer.from("new"),
  }));
  assertHas(
    await messageOf(() => replaceFiles(pen.root, files)),
    "no file was changed, since b.txt cannot be written",
  );
  assert.equal(pen.tree("."), { "a.txt": "old", "b.txt": "edited meanwhile" });
});

test("a field and a table are renamed in a Python node, and an untouched stub stays one", async () => {
  const files = (field: string, table: string) => ({
    "src/p.strm": `in x -> a\nin x -> c\nnode one(a, c)(${table.toLowerCase()}) lang=python\nnode idle(a)()\nout ${table.toLowerCase()} -> y`,
    "src/python/oneU.py": `class User:
    def init(self):
        self.total = sum(each.${field} for each in self.C)  # each.Amount
    def worker(self, n, row):
        print(f"{row.${field}}", 'row.Amount')
        self.${table}.${field} = row.${field} / self.total
        self.${table}.Post()
`,
  });
  const pen = new Playpen({
    ...schema({ a: "amount:num", b: "amount:num", c: "amount:num" }),
    "input/x.csv": "amount\n1\n3\n",
    ...files("Amount", "B"),
  }).withStubs();
  pen.ok("rename", "field", "amount", "balance");
  pen.ok("rename", "table", "b", "shares");
  for (const [path, text] of Object.entries(files("Balance", "Shares"))) assert.fixture(pen.read(path), text);
  await pen.runs();
  assert.is(pen.read("output/p/y.csv"), "amount\n0.25\n0.75\n");
  pen
    .write({ "src/python/helper.py": 'def fee(row): return getattr(row, "Balance", 0)\n' })
    .fails("helper.py:1:22: error: getattr", "rename", "field", "balance", "x");
});

test.run();
