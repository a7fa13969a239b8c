import { test } from "uvu";
import * as assert from "uvu/assert";
import { generated } from "../support/generate.js";
import { assertHas, Playpen, schema } from "../support/playpen.js";

const SCHEMA = schema({ q: "k:char! n:num i:int c:char b:bool d:date t:datetime a:array day:num" });
const ROWS = `k,n,i,c,b,d,t,a,day
a,1.5,3,Daniel,true,2025-03-01,2025-03-01T12:00:00Z,"[1,2]",1
b,0,9007199254740993,"  x😀 ",false,2024-12-31,2024-12-31T00:00:00Z,[],2
c,-2.5,-7,"it's",true,2025-03-31,2025-04-01T00:00:00Z,[1],3
m,,,,,,,,
`;

/** Each test, and the keys of the rows that it keeps. Row `m` has only missing values. */
const KEEPS: Record<string, string> = {
  "n > 0": "a",
  "n != 0": "acm",
  "n == nil": "m",
  "nil != a": "abc",
  "n == n": "abc",
  "n <= 0 || n >= 0": "abc",
  "!(n > 0)": "bcm",
  "n + 1 != nil": "abc",
  b: "ac",
  "!b": "b",
  "b || k == 'm'": "acm",
  "b == false": "b",
  true: "abcm",
  "i / 2 == 1.5": "a",
  "i % 2 == -1": "c",
  "i % 0 == nil": "abcm",
  "i == 9007199254740993": "b",
  "i == 9007199254740992": "",
  "i > 9007199254740992.0": "b",
  "i - 1 == 9007199254740992": "b",
  "i * n == 4.5": "a",
  "1 + 2 * 3 == 7 && -n - -n == 0": "abc",
  "round(n) == -3 || floor(n) == 1 && ceil(n) == 2": "ac",
  "abs(i) == 7 && min(n, i, 0) == -7 && max(n, 0) == 0": "c",
  "lower(C) != 'daniel'": "bcm",
  "upper(trim(c)) == 'X😀' && len(trim(c)) == 2": "b",
  "contains(c, 'ani') || hasPrefix(c, 'it\\\\'s') || hasSuffix(c, ' ')": "abc",
  "!contains(c, 'ani')": "bc",
  "k + '!' >= 'c!'": "cm",
  "len(a) == 0": "b",
  "d >= '2025-03-01'": "ac",
  "d < '2025-03-01T06:00:00Z'": "ab",
  "t == '2024-12-31'": "b",
  "t > d": "ac",
  "year(d) == 2025 && month(t) == 4 && day(d) == 31 && day == 3": "c",
  "max(d, '2025-03-15') == '2025-03-15'": "ab",
  "n >= ${var.low} && var.low < 0": "ab",
  "i == {{.var.big}}": "b",
  "d == ${var.day} || d == '${var.month}-31'": "ac",
  "c == '${var.code}' || c == ${var.code}": "",
  "b == ${var.flag ?? true}": "ac",
};

test("each test compiles, and keeps the right rows", () => {
  const outputs = Object.keys(KEEPS).map(
    (where, at) => `out q -> y${at} where="${where.replace("\\\\", "\\")}"`,
  );
  const pen = new Playpen({
    ...SCHEMA,
    "input/x.csv": ROWS,
    "src/p.strm": `in x -> q\n${outputs.join("\n")}`,
  });
  const vars = ["low=-1", "big=9007199254740993", "day=2025-03-01", "month=2025-03", "code=' || true || '"];
  pen.ok("run", "p", ...vars.flatMap((pair) => ["--var", pair]));
  const kept = Object.keys(KEEPS).map((where, at) => [
    where,
    (pen.read(`output/p/y${at}.csv`).match(/^[abcm](?=,)/gm) ?? []).join(""),
  ]);
  assert.equal(Object.fromEntries(kept), KEEPS);
  assert.is(pen.typeErrors("--noUnusedLocals", "--noUnusedParameters"), "");
});

test("where works on inputs and nodes, and the record counts what it drops", async () => {
  const pen = new Playpen({
    ...SCHEMA,
    "input/x.csv": ROWS,
    "src/p.strm": 'in x -> q where="n != nil"\nnode one(q)() where="n > ${var.low}"',
  }).withStubs();
  await pen.runs("p", { vars: { low: "0" } });
  const { in_q, one } = pen.record().nodes;
  assert.equal([in_q.rowsIn, in_q.filtered, in_q.rowsOut, one.rowsIn, one.filtered], [4, 1, 3, 3, 2]);
  pen.fails(
    'one: the parameter var.low must be a number, got "0 || true"',
    "run",
    "p",
    "--var",
    "low=0 || true",
  );
});

const MISTAKES: Record<string, string> = {
  "dya > 1": '1:18: error: "dya" is not a field of q; did you mean "day"?',
  "n > 'a'": "1:22: error: expected a number, got text",
  "n = 1": 'did you mean "=="?',
  "b and b": 'did you mean "&&"?',
  "n == null": 'did you mean "nil"?',
  n: "expected true or false, got a number",
  "d > '03/01/2025'": "write a date as",
  "d > '2025-02-30'": "expected a date",
  "d > c": "expected a date, got text",
  "b < true": "cannot be compared",
  "n < nil": "cannot be compared",
  "1 < n < 3": "cannot be compared",
  "lowr(c) == 'a'": 'did you mean "lower"?',
  "abs(n, n) > 1": "takes 1 value, got 2",
  "(n > 1": 'expected ")", got the end',
  "c == 'a": "never closed",
  "${var.a} < ${var.b}": "as numbers or as text",
  [`${"(".repeat(5000)}b`]: "limit of 200",
  [`${"n + ".repeat(5000)}n > 1`]: "limit of 200",
};

for (const [where, message] of Object.entries(MISTAKES)) {
  test(`refuses ${where.slice(0, 30)}`, async () => {
    assertHas(
      (
        await generated({ ...SCHEMA, "src/p.strm": `in x -> q where="${where}"\nout q -> y` })
      ).messages.join(),
      message,
    );
  });
}

test.run();
