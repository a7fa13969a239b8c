import { test } from "uvu";
import * as assert from "uvu/assert";
import { FRAMES_PATH, testWithFrames as check } from "../support/frames.js";
import { assertHas, numbers, Playpen, schema } from "../support/playpen.js";

const DICTIONARY = `name,type,required,max,arraylen
n,num
m,num,,100
i,int
t,char
f,bool
d,date
at,datetime
c,"decimal(18,2)"
w,"decimal(38,4)"
v,array,,,3
must,int,true
`;
const EVERY = "n i t f d at c w v".split(" ");
const block = (name: string, fields: string[]) => `${name}\n${fields.join("\n")}\n\n`;
const TABLES = `name\n${block("a", ["n"])}${block("side", ["n"])}${block("b", ["n", "m", "i", "c", "d", "v"])}${block("all_in", EVERY)}${block("all_out", EVERY)}${block("strict", ["n", "must"])}`;
const VALUES = `${EVERY.join()}
-1.5,-9007199254740991,größe,true,0001-01-01,1969-12-31T23:59:59.999999Z,-9999999999999999.99,1234567890123456789012345678901234.5678,"[1,2.5]"
,,,,,,,,
1e-300,0,"",false,9999-12-31,2025-03-31T00:00:00Z,0.01,-0.0001,[]
`;

function playpen(statement: string, lines: string[], input = numbers(3), method = "batch(self, rows)") {
  const [, from, to] = /\((\w+).*\((\w+)\)/.exec(statement) ?? [];
  const pen = new Playpen({
    "src/dictionary.csv": DICTIONARY,
    "src/tables.csv": TABLES,
    "src/p.strm": `in x -> ${from}\nout ${to} -> y\nnode py${statement} lang=python${statement.includes("side") ? "\nin x -> side name=again" : ""}`,
    "src/python/pyU.py": `import pyarrow as pa, numpy as np\nclass User:\n    def ${method}:\n${lines.map((line) => `        ${line}\n`).join("")}`,
    "input/x.csv": input,
  });
  pen.env = { PATH: FRAMES_PATH };
  return pen;
}
const result = async (pen: Playpen) => (await pen.runs(), pen.read("output/p/y.csv"));

check("every type goes through pyarrow, pandas and polars unchanged", async () => {
  const through = (...lines: string[]) => result(playpen("(all_in)(all_out) batch", lines, VALUES));
  const expected = await through("self.All_out.PostColumns()");
  assert.is(expected.split("\n")[1].split(",")[6], "-9999999999999999.99");
  assert.is(
    await through("self.All_out.PostFrame(rows.slice(0, 1))", "self.All_out.PostFrame(rows.slice(1))"),
    expected,
  );
  assert.is(await through("self.All_out.PostFrame(rows.to_pandas())"), expected);
  assert.is(await through("import polars", "self.All_out.PostFrame(polars.from_arrow(rows))"), expected);
});

check("PostColumns keeps rows together on threads, and takes NaN from numpy as missing", async () => {
  const lines = ["n = rows['n'].to_numpy()", "self.B.PostColumns(m=np.where(n % 2, np.nan, -n), i=7)"];
  const rows = Array.from({ length: 30_000 }, (_, at) => `${at + 1},${at % 2 ? -at - 1 : ""},7,,,\n`);
  assert.is(
    await result(playpen("(a)(b) batch threads=2", lines, numbers(30_000))),
    `n,m,i,c,d,v\n${rows.join("")}`,
  );
});

check(
  "a Series in the rows' order is taken, and so are floats that are rounded and cast as the message says",
  async () => {
    const lines = [
      "n = rows.to_pandas().n",
      "self.B.PostColumns(m=n[::-1].cumsum().sort_index(), c=pa.array((n / 3).round(2)).cast(pa.decimal128(18, 2)))",
    ];
    assertHas(await result(playpen("(a)(b) batch", lines)), "1,6,,0.33,,\n2,5,,0.67,,\n3,3,,1.00,,\n");
  },
);

check("batch=all, a group and a side input each give a table", async () => {
  const count = ["self.B.PostFrame({'i': [rows.num_rows]})"];
  assertHas(await result(playpen("(a)(b) batch=all", count, numbers(50_000))), /v\n,,50000,,,\n$/);
  assertHas(await result(playpen("(a)(b) batch=all", count, "n\n")), /v\n,,0,,,\n$/);
  assertHas(
    await result(
      playpen("(a)(b) by=n batch", ["self.B.PostColumns(i=len(rows))"], "n\n2\n1\n2\n", "group(self, rows)"),
    ),
    "1,,1,,,\n2,,2,,,\n2,,2,,,\n",
  );
  assertHas(
    await result(playpen("(a, side)(b) batch=all", ["self.B.PostColumns(m=self.Side.table()['n'][::-1])"])),
    "1,3,,,,\n2,2,,,,\n3,1,,,,\n",
  );
});

check("a column that does not fit is refused, with its place", async () => {
  for (const [post, message] of [
    ["PostColumns(m=[1, 101, 2])", /x\.csv:3[^]*field m|field m[^]*x\.csv:3/],
    ["PostColumns(m=[1, 2])", "has a length of 2, but the rows have 3"],
    [
      "PostColumns(m=rows.to_pandas().sort_values('n', ascending=False).n)",
      "whose index is not in the order",
    ],
    ["PostFrame({'n': (n := rows.to_pandas().n), 'm': n[::-1]})", "the column m is a Series whose index"],
    ["PostColumns(mm=1)", "b has no field mm; did you mean m?"],
    ["PostColumns(i=np.array([1, 2.5, 3]))", "the column i does not fit its field"],
    ["PostColumns(m=np.array([1, 2, -2**60 - 1]))", "the column m does not fit its field"],
    ["PostColumns(c=np.array([0.1, 0.2, 0.3]))", "is double, but its field is decimal"],
    ["PostColumns(m=['1', '2', '3'])", "is string, but its field is num"],
    ["PostColumns(d=np.array(['2025-01-01T10'] * 3, 'datetime64[s]'))", "the column d"],
    ["PostColumns(v=np.zeros((3, 4)))", "has 4 elements, but its arraylen is 3"],
    ["PostFrame(pa.table({'m': [1, 200]}))", "in row 2 of the frame, field m"],
  ] as const)
    await playpen("(a)(b) batch", [`self.B.${post}`]).runFails(message);
  await playpen("(a)(strict) batch", ["self.Strict.PostColumns()"]).runFails(/must .*required/);
  await playpen("(a)(b) batch", ["pass"], numbers(1), "worker(self, threadNum, input)").runFails(
    "needs batch(self, rows) in place of worker",
  );
});

check("a row node takes numpy's values, and the stub of a batch node forwards its rows", async () => {
  const lines = [
    "self.B.M, self.B.I, self.B.V = np.float32(0.5), np.int64(2), np.arange(2)",
    "self.B.D = np.datetime64('2025-03-31')",
    "self.B.Post()",
  ];
  assertHas(
    await result(playpen("(a)(b)", lines, numbers(1), "worker(self, threadNum, input)")),
    '1,0.5,2,,2025-03-31,"[0,1]"',
  );
  const pen = new Playpen({
    ...schema({ a: "n:num", b: "n:num" }),
    "src/p.strm": "in x -> a\nnode py(a)(b) lang=python batch\nout b -> y",
    "input/x.csv": numbers(2),
  });
  pen.env = { PATH: FRAMES_PATH };
  assert.is(await result(pen.withStubs()), numbers(2));
});

test.run();
