import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL_TYPES, rowsOf } from "../support/arbitraries.js";
import { generated } from "../support/generate.js";
import { assertHas, node, numbers, Playpen, schema } from "../support/playpen.js";

const SCHEMA = schema({
  loans: "id:int grade:char amount:num day:date",
  rates: "grade:char rate:num",
  ...Object.fromEntries(
    Array.from({ length: 20 }, (_, at) => [`r${at}`, "grade:char amount:num id:int day:date"]),
  ),
  strict: "grade:char id:int day:date must:num!",
  ns: "n:num",
  wide: "n:num grade:char",
});
const INPUTS = {
  "input/loans.csv":
    "id,grade,amount,day\n1,B,10,2025-01-31\n2,A,20,2025-02-28\n9007199254740993,B,30,\n4,,,2025-03-31\n",
  "input/rates.csv": "grade,rate\nA,0.5\nB,0.1\n",
};

/** Each query, with `r` for its queue, and its rows as `grade,amount,id,day`. */
const RESULTS: Array<[string, string]> = [
  [
    "select l.grade, amount * rate as amount into r from loans l join rates using (grade) order by id",
    "B,1,, A,10,, B,3,,",
  ],
  [
    "select grade, sum(amount) as amount, count(*) as id from loans where amount > 0 into r group by grade",
    "A,20,1, B,40,2,",
  ],
  ["select grade, loans.amount from loans where id < 5 group by 1 into r limit 2", "A,20,, B,10,,"],
  ["select max(amount) as amount, grade from loans into r group by all", "A,20,, B,30,, ,,,"],
  ["select grade, amount from loans where id < 5 into r group by grade order by amount", "B,10,, A,20,, ,,,"],
  [
    "select sum(amount) as amount, grade from loans where grade is not null into r group by rollup (grade)",
    "A,20,, B,40,, ,60,,",
  ],
  [
    "select id, sum(amount) over (order by id) as amount from loans into r order by id",
    ",10,1, ,30,2, ,30,4, ,60,9007199254740993,",
  ],
  [
    "with loans as (select * from LOANS where id < 2), b as (from loans) select * from b into r",
    "B,10,1,2025-01-31",
  ],
  [
    "select 'a; into x -- é' as grade, -- a; comment\n 7//2 as id /* ; */ // note: one; row\n into r",
    "a; into x -- é,,3,",
  ],
  [
    "select sum(id) as id, 1.25 as amount, max(day) + interval 1 day as day from loans into r",
    ",1.25,9007199254741000,2025-04-01",
  ],
  [
    "select id from loans into r where amount >= ${var.low} and day <= '${var.day}' and grade like '${var.g}%'",
    ",,2,",
  ],
  [
    "select amount * ${var.low} as amount, id * ${var.low} * 2 as id, day + ${var.two} as day from loans into r limit ${var.one}",
    ",105,21,2025-02-02",
  ],
  [
    "select ${var.code} as grade, ${var.low} as amount, {{.var.big}} as id, ${var.day} as day into r",
    "007,10.5,9007199254740993,2025-02-28",
  ],
  [
    "select quantile_cont(amount, ${var.q}) + quantile_disc(amount, ${var.q}::double) as amount, concat('x', ${var.code}) as grade from loans into r",
    "x007,55,,",
  ],
  [
    "select coalesce(${var.q}, 0) * amount as amount, ${var.code} || grade as grade from loans into r where id = 1",
    "007B,7.5,,",
  ],
  [
    "select count(*) as id from loans into r where list_contains(string_split(${var.list}, ','), grade)",
    ",,3,",
  ],
  ["select count(*) as id from loans into r where grade = ${var.evil} or 10.0 >= ${var.near}", ",,0,"],
];

test("joins, grouping, windows, comments and parameters give the right rows", () => {
  const statements = RESULTS.map(
    ([query], at) => `sql ${query.replace(/into r\b/, `into r${at}`)};\nout r${at} -> r${at}`,
  );
  const pen = new Playpen({
    ...SCHEMA,
    ...INPUTS,
    "src/p.strm": `in loans -> loans\nin rates -> rates\n${statements.join("\n")}`,
  });
  const vars = [
    "low=10.5",
    "q=0.75",
    "list=A,B",
    "day=2025-02-28",
    "g=A",
    "one=1",
    "two=2",
    "code=007",
    "big=9007199254740993",
    "evil=' or 1=1 --",
    "near=10.04",
  ];
  pen.ok("run", "p", ...vars.flatMap((pair) => ["--var", pair]));
  const rows = (at: number) => pen.read(`output/p/r${at}.csv`).trim().split("\n").slice(1).join(" ");
  assert.equal(
    RESULTS.map(([query], at) => [query, rows(at)]),
    RESULTS,
  );
  assert.is(pen.typeErrors(), "");
  pen.fails(
    "var.one must be a whole number",
    "run",
    "p",
    ...[...vars, "one=1.5"].flatMap((pair) => ["--var", pair]),
  );
});

test("every value of every type comes through unchanged", async () => {
  const pen = new Playpen({
    ...schema({ a: ALL_TYPES, b: ALL_TYPES }),
    "src/p.strm": "in x -> a\nsql select * from a into b;\nout b -> y",
  });
  const rows = fc.sample(rowsOf(ALL_TYPES), { seed: 2, numRuns: 1500 }).flat();
  await (await pen.queues()).AQueue.writeCsv(pen.path("x.csv"), rows);
  await pen.runs();
  assert.ok(rows.length > 4096);
  deepStrictEqual(pen.read("output/p/y.csv"), pen.read("x.csv"));
});

test("a field that no query names is still checked, filtered on and rejected whole", async () => {
  const pen = new Playpen({
    ...schema({ a: "id:char! note:char day:date n:num", b: "id:char! note:char n:num", c: "n:num" }),
    ...node("one", "worker() { this.out.b.post(); this.out.b.post({ note: 'x' }); }"),
    "src/p.strm": `in x -> a where="note != 'skip'" on_error=reject\nsql select sum(n) as n from a into c;\nout c -> y`,
    "src/q.strm":
      "in x -> a on_error=reject\nnode one(a)(b)\nsql select count(*) as n from b into c;\nout c -> y",
    "input/x.csv": "id,note,day,n\na,,2025-01-31,1\n,,,2\nc,skip,,4\nd,,never,8\ne,,,16\n",
  });
  await pen.runs();
  assert.equal(
    [pen.read("output/p/y.csv"), pen.rejects("in_a").map(({ row }) => row)],
    ["n\n17\n", [",,,2", "d,,never,8"]],
  );
  await pen.runs("q");
  assert.is(pen.read("output/q/y.csv"), "n\n6\n");
});

const MISTAKES: Record<string, string | RegExp> = {
  "select 'é' as grade, amout from loans into r0": /^2:26: error: Referenced column "amout"/,
  "select id frm loans into r0": /^2:19: error: syntax error/,
  "select id from loans into r0 order by id\ncheck c select 1": "end this query with ;",
  "select id from lons into r0": '2:20: error: unknown queue "lons"; did you mean "loans"?',
  "select id from loans": 'needs "into <queue>"',
  "select id, grade from loans into r0 group by id": '"grade" is not grouped; add it to group by',
  "select id, grade from loans into r0 group by grade": '"id" is not grouped',
  "select amount * 2 as amount from loans into r0 group by grade": "must appear in the GROUP BY",
  "select id as idd from loans into r0": 'the result column "idd" is not a field of r0; did you mean "id"?',
  "select sum(amount) from loans into r0": 'name it with "as"',
  "select id, id from loans into r0": "two columns",
  "select grade as amount from loans into r0": "is VARCHAR, which does not fit the num field",
  "select grade from loans into strict": "lacks the required fields must",
  "select * from read_csv('input/loans.csv'), loans into r0": "a query reads only queues",
  "select amount // 2 as amount\n from loans into r0": "could be a comment or a division",
  'select "${var.x}" from loans into r0': "always a value",
  "select id from loans into r0 where ${var.a} > ${var.b}": "could be a number or text here",
  "with p as (select ${var.x} as t) select id from loans, p into r0 where id = t":
    "could be a number or text here",
  "select row_number() over (order by ${var.x}) as id from loans into r0": "never a column",
  "insert into r0 select * from loans": "syntax error",
};

for (const [query, message] of Object.entries(MISTAKES)) {
  test(`refuses ${query}`, async () => {
    const target = query.includes("strict") ? "strict" : "r0";
    assertHas(
      (
        await generated({ ...SCHEMA, "src/p.strm": `in x -> loans\nsql ${query};\nout ${target} -> y` })
      ).messages.join("\n"),
      message,
    );
  });
}

test("a value that does not fit its field fails the run", async () => {
  const run = (query: string, queue = "r0") =>
    new Playpen({
      ...SCHEMA,
      ...INPUTS,
      "src/p.strm": `in loans -> loans\nsql ${query} from loans into ${queue};\nout ${queue} -> y`,
    });
  await run("select amount / 4 as id").runFails(
    'sql_r0: row 1 of the result: column "id": expected a whole number, got "2.5"',
  );
  await run("select id as amount").runFails(
    'row 3 of the result: column "amount": a num would round "9007199254740993"',
  );
  await run("select id, day, amount as must", "strict").runFails(
    'row 4 of the result: column "must" is required, but the value is missing; the row has id=4, day="2025-03-31", must=null',
  );
});

test("an error late in a result fails the run", async () => {
  const pen = new Playpen({
    ...SCHEMA,
    "src/p.strm":
      "in x -> ns\nsql select n, case when n < 399999 then 'ok' else error('late') end as grade from ns into wide;\nout wide -> y",
    "input/x.csv": numbers(400_000),
  });
  await pen.runFails("sql_wide: late");
  assert.equal(Object.keys(pen.tree("output/p")), ["_run/report.html", "_run/run.json"]);
});

test("a sort of more than system.memory spills, and leaves nothing behind", async () => {
  const pen = new Playpen({
    ...SCHEMA,
    "src/p.strm":
      "in x -> ns\nsql select n, repeat(md5(n::varchar), 10) as grade from ns into wide order by n desc;\nnode last(wide)(r0)\nout r0 -> y",
    "input/x.csv": numbers(500_000),
    "input/joboptions.json": '{"system": {"memory": "80MB"}}',
    ...node(
      "last",
      `next = 500000; spilled = false;
       worker({ n }: Input) {
         this.spilled ||= n === 500000 && readdirSync("output/p/_run", { recursive: true }).some((name) => /sql-\\d+.+tmp/.test(String(name)));
         if (n !== this.next--) throw new Error("out of order");
       }
       term() { this.out.r0.post({ amount: this.next, grade: String(this.spilled) }); }`,
      'import { readdirSync } from "node:fs";',
    ),
  });
  await pen.runs();
  assert.equal(
    [pen.read("output/p/y.csv"), Object.keys(pen.tree("output/p"))],
    ["grade,amount,id,day\ntrue,0,,\n", ["_run/report.html", "_run/run.json", "y.csv"]],
  );
});

test("a bad row that comes while DuckDB is starting is reported like any other", async () => {
  const pen = new Playpen({
    ...SCHEMA,
    "src/p.strm": "in x -> ns\nsql from ns into wide;\nout wide -> y.parquet",
    "input/x.csv": "n\noops\n",
  });
  for (let round = 0; round < 3; round++) await pen.runFails("input/x.csv:2:1");
});

test("a failure elsewhere stops a long query", async () => {
  const pen = new Playpen({
    ...SCHEMA,
    "src/p.strm":
      "sql select sum(hash(range) % 2) as n from range(1000000000000) into ns;\nout ns -> y\nnode bad()()",
    ...node(
      "bad",
      "async init() { await new Promise((resolve) => setTimeout(resolve, 500)); throw new Error('boom'); }",
    ),
  });
  await pen.runFails("boom");
});

test("DuckDB is loaded only by a process that has SQL", () => {
  const pen = new Playpen({
    ...SCHEMA,
    "src/p.strm": "node look()()",
    ...node(
      "look",
      "init() { console.log((process.report.getReport() as { sharedObjects: string[] }).sharedObjects.some((path) => path.includes('duckdb'))); }",
    ),
  });
  assertHas(pen.ok("run", "p").stdout, /^false/);
});

test("only the fields that a query names are loaded, unless it could read others without naming them", async () => {
  const queries = {
    "select count(*) as n from t": 3,
    'select sum("B") as n from t': 50,
    "select sum(b.abs()) as n from t where exists (select 1 from u where u.a = t.a)": 50,
    "select count(*) as n from t join u using (b)": 5,
    "select count(*) as n from t natural join u": 3,
    "select count(*) as n from (select distinct * from t)": 3,
    "select count(*) as n from (from t union from u)": 3,
    "select count(distinct t) as n from t": 3,
    "select count(distinct v.hash()) as n from t v": 3,
    "select count(distinct hash(x)) as n from main.t x": 3,
    "select count(distinct hash(*columns('.*'))) as n from t": 3,
    "select sum(#2) as n from t": 50,
    "select sum(v) as n from (unpivot t on a, b into name k value v)": 54,
    "select sum(y) as n from t as v(x, y)": 50,
    "select count(*) as n from t pivot (count(*) for a in (1, 2))": 2,
  };
  const names = Object.keys(queries).map((_, at) => `r${at}`);
  const pen = new Playpen({
    ...schema({
      t: "a:int b:int",
      u: "a:int b:int",
      ...Object.fromEntries(names.map((name) => [name, "n:num"])),
    }),
    "src/p.strm": [
      "in x -> t",
      "in x -> u",
      ...Object.keys(queries).map((query, at) => `sql ${query} into r${at};\nout r${at} -> r${at}`),
    ].join("\n"),
    "input/x.csv": "a,b\n1,10\n1,20\n2,20\n",
  });
  await pen.runs();
  assert.equal(
    Object.fromEntries(
      Object.keys(queries).map((query, at) => [query, Number(pen.read(`output/p/r${at}.csv`).slice(2))]),
    ),
    queries,
  );
  assert.equal(pen.read("src/processes/p.ts").match(/fields: .*/g), [
    "fields: [],",
    'fields: ["b"],',
    'fields: ["a", "b"],',
    'fields: ["b"],',
  ]);
});

test.run();
