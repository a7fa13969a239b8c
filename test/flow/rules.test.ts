import protobuf from "protobufjs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, Playpen } from "../support/playpen.js";
import { writeSas } from "../support/sas.js";
import { testWithProgram } from "../support/servers.js";
import { row, STYLE, styled, workbook } from "../support/workbook.js";

const testWithPython = testWithProgram("python3", "apt-get install python3");
const DECIMAL = 'import { Decimal } from "playpen-gen/runtime";';
const HEADER = "id,amount,stage,pd\n";

function playpen(process: string, rows: string, files = {}) {
  return new Playpen({
    "src/dictionary.csv":
      "name,type,values,min,max\nid,char\namount,decimal(20,2),,-100\nstage,char,performing|arrears\npd,num,,0,1\nfine,decimal(30,20)\n",
    "src/tables.csv":
      "name,type,descr,inherit\nloans\nid\namount\nstage\npd\n\ncopy,,,loans\n\nstrict,,,loans\npd required\n\nkeyed,,,loans\nid key\n\npairs,,,loans\nstage key\npd key\n\nsums\namount\n\nfines\nfine\n",
    "src/p.strm": process,
    "input/x.csv": HEADER + rows,
    ...files,
  });
}

const output = async (pen: Playpen, options = {}) => (
  await pen.runs("p", options),
  pen.read("output/p/y.csv").replace(/.*\n/, "")
);
const reasons = (pen: Playpen, step: string) => pen.rejects(step).map(({ reason }) => reason);

test("a breach in an input names its place, value and rule, also in a field that nothing reads", async () => {
  const rows =
    "a,1.005,,\nb,-100.01,,\nc,1,arears,\nd,1,,1.5\ne,1.23457E+11,,\nf,1e-400,,\ng,NaN,,\nh,-100.000,arrears,0\n";
  const pen = playpen(
    "in x -> loans on_error=reject\nsql select sum(amount) as amount from loans into sums;\nout sums -> y",
    rows,
  );
  assert.is(await output(pen), "-100.00\n");
  assert.equal(
    reasons(pen, "in_loans").map((reason) => reason.replace("input/x.csv:", "")),
    [
      '2:2: column "amount" is "1.005", but decimal(20,2) has only 2 places; round it first, or the truncate flag drops the others',
      '3:2: column "amount" is -100.01, but its min is -100',
      '4:3: column "stage" is "arears", which is not among its values: performing, arrears; did you mean "arrears"?',
      '5:4: column "pd" is 1.5, but its max is 1',
      '6:2: column "amount": expected every digit of a decimal, got the rounded "1.23457E+11"',
      '7:2: column "amount" is "1e-400", but decimal(20,2) has only 2 places; round it first, or the truncate flag drops the others',
      '8:2: column "amount": expected a number, got "NaN"',
    ],
  );
});

test("truncate drops places, but never a digit before the point", async () => {
  const pen = playpen(
    "in x -> sums truncate\nout sums -> y",
    "a,1.999,,\nb,-0.009,,\nc,0.29999999999999716,,\n",
  );
  assert.is(await output(pen), "1.99\n0.00\n0.30\n");
  await pen
    .write({ "input/x.csv": "amount\n1000000000000000000\n" })
    .runFails("has only 18 digits before the point");
});

test("a double is taken at 15 digits, and text digit for digit", async () => {
  const pen = playpen("in ${var.file} -> sums\nout sums -> y", "", {
    "input/x.xlsx": await workbook({
      a: row("amount") + row(0.1 + 0.2) + row(styled(STYLE.percent, 0.07000000000000002)) + row(1e14),
    }),
    "input/x.sas7bdat": Buffer.concat([...writeSas([{ name: "amount" }], [[0.1 + 0.2], [1.1 * 1.1]])]),
    "input/big.xlsx": await workbook({ a: row("amount") + row(12_345_678_901_234.56) }),
    "input/de.csv": "id;amount\na;1.234.567.890.123.456,78\nb;(1,5)\n",
    "input/x.json":
      '[{"fine": 1234.567890123456, "n": {}}, {"fine": 0.12345678901234567891, "n": {}}, {"fine": 0.30000000000000004}]',
    "src/j.strm": "in x.json -> fines\nout fines -> y",
  });
  assert.is(await output(pen, { vars: { file: "x.xlsx" } }), "0.30\n0.07\n100000000000000.00\n");
  assert.is(await output(pen, { vars: { file: "x.sas7bdat" } }), "0.30\n1.21\n");
  assert.is(await output(pen, { vars: { file: "de.csv" } }), "1234567890123456.78\n-1.50\n");
  await pen.runFails("holds 12345678901234.56 as a double, which is sure of only 15 digits", "p", {
    vars: { file: "big.xlsx" },
  });
  await pen.runs("j");
  assert.is(
    pen.read("output/j/y.csv"),
    "fine\n1234.56789012345600000000\n0.12345678901234567891\n0.30000000000000004000\n",
  );
});

test("where and SQL compare and add exactly", async () => {
  const rows = "a,0.30,,0.3\nb,123456789012345678.01,,\nc,123456789012345678.02,,\nd,-2.50,,\n";
  const tests = {
    "amount == 0.1 + 0.2 && amount == pd && amount / 3 == 0.1": "a",
    "amount > 123456789012345678.01": "c",
    "-amount == -${var.big}": "b",
    "round(amount) == -3 && floor(amount) == -3 && ceil(amount) == -2 && amount % 1 == -0.5": "d",
    "max(abs(amount), 1) * 2 == 5": "d",
  };
  const outs = Object.keys(tests).map((where, at) => `out loans -> w${at} where="${where}"`);
  const query =
    "sql select sum(amount * ${var.share}) as amount from loans into sums where amount > ${var.big} or id = 'a';";
  const pen = playpen(`in x -> loans\n${outs.join("\n")}\n${query}\nout sums -> y`, rows);
  assert.is(
    await output(pen, { vars: { big: "123456789012345678.01", share: "0.5" } }),
    "61728394506172839.16\n",
  );
  assert.equal(
    outs.map((_, at) =>
      pen
        .read(`output/p/w${at}.csv`)
        .match(/^\w(?=,)/gm)
        ?.join(),
    ),
    Object.values(tests),
  );
  assert.is(pen.typeErrors("--noUnusedLocals", "--noUnusedParameters"), "");
  await playpen(
    "in x -> loans\nsql select sum(amount) * 5 as amount from loans into sums;\nout sums -> y",
    rows,
  ).runFails('row 1 of the result: column "amount" is "1234567890123456769.15", but');
});

test("SQL divides, averages and multiplies decimals exactly, and points out a misspelt value", async () => {
  const selects = {
    "round(amount / 1.2, 2) as amount from loans into sums where id = 'a'": "594.43",
    "-round(-amount / ${var.n} / 0.4 * 2, 2) as amount from loans into sums where id = 'a'": "1188.85",
    "round(avg(amount) filter (pd / 2 > 0), 2) as amount from loans into sums": "0.58",
    "max(m) as amount from (select round(avg(amount) over (partition by pd), 2) m from loans where pd > 0) into sums":
      "0.58",
    "(amount / 1)::decimal(18,2) as amount from loans into sums where id = 'd'": "1234567890123456.78",
    "round(amount::decimal(18,2) * 0.9234567891, 2) as amount from loans into sums where id = 'd'":
      "1140070099739369.00",
  };
  for (const [select, result] of Object.entries(selects))
    assert.is(
      await output(
        playpen(
          `in x -> loans\nsql select ${select};\nout sums -> y`,
          "a,713.31,,\nb,0.57,,1\nc,0.58,,1\nd,1234567890123456.78,,\n",
        ),
        { vars: select.includes("$") ? { n: "3" } : {} },
      ),
      `${result}\n`,
    );
  const { printed } = await playpen(
    "in x -> loans\nsql from loans into copy where stage not in ('arrears', 'Performing');\nout copy -> y",
    "",
  ).runs();
  assertHas(printed, 'warning: "Performing" is not a value of stage; did you mean "performing"?');
});

test("a parameter that no row could equal is refused, unless the test gives it another meaning", async () => {
  const filtered = (where: string) =>
    playpen(`in x -> loans\nout loans -> y where="${where}"`, "a,1,arrears,\n");
  const pen = filtered("stage == ${var.stage} && id == 'a' || stage == ${var.stage}");
  await pen.runFails('"arears" is not a value of stage; did you mean "arrears"?', "p", {
    vars: { stage: "arears" },
  });
  assertHas(await output(pen, { vars: { stage: "arrears" } }), "arrears");
  await filtered("stage == ${var.stage ?? 'arears'}").runFails('"arears" is not a value');
  assertHas(await output(filtered("stage != ${var.stage ?? 'none'}")), "arrears");
  const either = filtered("${var.stage} == 'ALL' || stage == ${var.stage}");
  assertHas(await output(either, { vars: { stage: "ALL" } }), "arrears");
});

const POSTS = "a,1,,0.5\nb,1,,\nc,1,,0.5\nd,1,,0.5\ne,1,,0.5\n";

for (const threads of ["", "threads=2"]) {
  test(`a post is held to the rules, and a copied field to its new table's ${threads}`, async () => {
    const pen = playpen(
      `in x -> loans\nnode n(loans)(strict) on_error=reject ${threads}\nout strict -> y`,
      POSTS,
      node(
        "n",
        `worker(row: Input) { this.out.strict.post({ a: { amount: row.amount!.times("1.500") }, b: {}, c: { amount: Decimal.from("0.001") }, d: { stage: "x" }, e: { pd: 2 } }[row.id]); }`,
        DECIMAL,
      ),
    );
    assert.is(await output(pen), "a,1.50,,0.5\n");
    assertHas(
      reasons(pen, "n").join("\n"),
      /"pd" is required, but is missing\n.*has only 2 places\n.*not among its values.*\n.*its max is 1$/,
    );
    assert.is(pen.rejects("n")[0].row.amount, "1.00");
    await pen
      .write(node("n", "worker() { this.out.strict.post({ amount: 1.5 }); }"))
      .runFails('field "amount" must be a Decimal');
  });
}

testWithPython("the same in Python, whose arithmetic keeps every digit", async () => {
  const code = (body: string) => ({
    "src/python/nU.py": `from decimal import Decimal\nclass User:\n    def worker(self, _, row):\n        ${body}\n        self.Strict.Post()\n`,
  });
  const pen = playpen(
    "in x -> loans\nnode n(loans)(strict) lang=python on_error=reject\nout strict -> y",
    POSTS.replace("a,1", "a,123456789012345678.01"),
    code(
      "setattr(self.Strict, *dict(a=('Amount', row.Amount * 10**20 + 1 - row.Amount * 10**20 + row.Amount), b=('Id', 'b'), c=('Amount', Decimal('0.001')), d=('Stage', 'x'), e=('Pd', 2.0))[row.Id])",
    ),
  );
  assert.is(await output(pen), "a,123456789012345679.01,,0.5\n");
  assertHas(
    reasons(pen, "n").join("\n"),
    /Pd is required, but is missing\n.*has only 2 places.*\n.*not among its values.*\n.*its max is 1$/,
  );
  await pen
    .write(code("self.Strict.Amount = 1.5"))
    .runFails("field Amount must be a decimal.Decimal or an int, got 1.5");
});

test("the type check knows the values, and refuses an operator between Decimals", async () => {
  const body = (lines: string) => node("n", `override worker(row: Input) {\n${lines}\n}`);
  const exhaustive =
    'switch (row.stage) { case "performing": case "arrears": case null: break; default: row.stage satisfies never; }';
  const pen = playpen(
    "in x -> loans\nnode n(loans)(copy)\nout copy -> y",
    "",
    body(
      `${exhaustive}\nif (row.amount !== null && row.pd === row.pd) this.out.copy.post({ stage: "arrears" });`,
    ),
  );
  await pen.runs("p", { check: true });
  pen.write(
    body(
      'this.out.copy.post({ stage: "arears" });\nif (row.amount === row.amount?.abs()) return;\nif (row.amount! < row.amount!) return;\n[row.amount!].sort().includes(row.amount!);',
    ),
  );
  const message = await pen.runFails(/nU.ts:4:\d+: error: .*"arears"/, "p", { check: true });
  assertHas(
    message,
    /nU.ts:5:16: error: === does not compare the values of two Decimals; use a.equals\(b\)[^]*nU.ts:6:17: error: .*a.compare\(b\) < 0[^]*sort does not[^]*includes does not/,
  );
});

test("a repeated key names both lines, on any number of threads and however far apart", async () => {
  const rows = Array.from({ length: 400_000 }, (_, at) => `loan ${at},1.5,performing,0.25\n`).join("");
  const pen = playpen("in x -> keyed on_error=reject\nout keyed -> y", rows);
  await pen.runs();
  const twice = 'the key id="loan 7" is in keyed twice: at input/x.csv:9, and at input/x.csv:400002';
  await pen.write({ "input/x.csv": `${HEADER}${rows}loan 7,,,\nloan 3,,,\n` }).runFails(twice);
  await pen
    .write({
      "src/p.strm": "in x -> keyed\nsql select sum(amount) as amount from keyed into sums;\nout sums -> y",
    })
    .runFails(twice);
  pen.write({
    "src/p.strm": "in x -> loans\nnode n(loans)(keyed) threads=2\nout keyed -> y",
    ...node("n", "worker() { this.out.keyed.post(); }"),
  });
  await pen.runFails(
    'n: the key id="loan 7" is in keyed twice: at row 8, from n, and at row 400,001, from n',
  );
  assert.is(pen.read("output/p/y.csv").split("\n").length, 400_002);
});

test("a key may have several fields and writers, is required, and counts only rows that pass where", async () => {
  const pen = playpen(
    "in x -> pairs where=\"id != 'out'\"\nin z -> pairs\nout pairs -> y",
    "a,,arrears,0\nout,,arrears,0\nb,,performing,0\n",
    { "input/z.csv": `${HEADER}c,,arrears,1\n` },
  );
  await pen.runs();
  await pen
    .write({ "input/z.csv": `${HEADER}c,,arrears,-0\n` })
    .runFails('the key stage="arrears", pd=0 is in pairs twice: at input/x.csv:2, and at input/z.csv:2');
  await pen.write({ "input/z.csv": `${HEADER}c,,arrears,\n` }).runFails('column "pd" is required');
});

testWithPython("a name may be any identifier, in every language and tool", async () => {
  const pen = new Playpen({
    "src/dictionary.csv": "name,type\ngröße,num\n金额,int\nßé,num\n",
    "src/tables.csv": "name,inherit\nmaße\ngro\u0308ße\n金额\n\n结果,maße\nßé\n\népi,结果\n\nsumme,épi\n",
    "src/prüfung.strm":
      'in x -> maße where="GRÖßE > 1" columns="金额=n"\nnode zähle(maße)(结果)\nnode über(结果)(épi) lang=python\nsql select größe, 金额 + 1 as 金额, ßé from épi into summe;\nout summe -> y.json',
    "input/x.csv": "Größe,n\n1,1\n2,2\n",
    ...node("zähle", "override worker(row: Input) { this.out.结果.post({ ßé: row.größe }); }"),
    "src/python/überU.py":
      "class User:\n    def worker(self, _, input):\n        self.Épi.SSé = input.Größe + input.金额\n        self.Épi.Post()\n",
  });
  await pen.runs("prüfung", { check: true });
  assert.equal(JSON.parse(pen.read("output/prüfung/y.json")), [{ größe: 2, 金额: 3, ßé: 4 }]);
  const { root } = protobuf.parse(pen.read("src/queues/queues.proto"), { keepCase: true });
  assert.equal(Object.keys(root.lookupType("MaU00dfERow").fields), ["gr_u00f6_u00df_e", "u91d1_u989d"]);
  pen.ok("rename", "field", "größe", "höhé");
  pen.ok("rename", "field", "金额", "sum");
  pen.ok("rename", "table", "结果", "résultat");
  await pen.runs("prüfung", { check: true });
  assert.equal(JSON.parse(pen.read("output/prüfung/y.json")), [{ größe: 2, 金额: 3, ßé: 4 }]);
});

test("an unknown setting gets a warning", async () => {
  const { printed } = await playpen("in x -> loans\nout loans -> y", "", {
    "config.yaml": "pyhton: x\n",
  }).runs();
  assertHas(printed, 'warning: pyhton is not a setting, and is ignored; did you mean "python"?');
});

test.run();
