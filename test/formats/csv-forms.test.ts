import { deepStrictEqual } from "node:assert";
import { test } from "uvu";
import { assertHas, messageOf, Playpen } from "../support/playpen.js";
import { readBytes } from "../support/read.js";

const TYPES = [
  "num",
  "int",
  "char",
  "bool",
  "date",
  "datetime",
  "array,3",
  "num,,true",
  "num,,,,percent",
  "date,,,,dd/mm/yy",
  "num,,,Amount (USD)",
];
const NAMES = ["n", "i", "c", "b", "d", "t", "a", "r", "pct", "short", "loan_amount"];
const queues = await new Playpen({
  "src/dictionary.csv": `name,type,arraylen,required,column,format\nk,char\n${NAMES.map((name, at) => `${name},${TYPES[at]}`).join("\n")}`,
  "src/tables.csv": `name\n${NAMES.map((name, at) => `t${at}\nk\n${name}\n`).join("\n")}\npair\nn\nloan_amount`,
}).queues();

/** Reads a file of the columns `k` and `field`, whole and a byte at a time, and gives the second's values. */
async function valuesOf(field: string, text: string | Uint8Array, options = {}) {
  const queue = queues[`T${NAMES.indexOf(field)}Queue`];
  const { rows } = await readBytes(queue, text, options);
  deepStrictEqual((await readBytes(queue, text, options, 1)).rows, rows);
  return rows.map((row) => row[field]);
}

const cells = (field: string, delimiter: string, values: string[]) =>
  `k${delimiter}${field}\n${values.map((value) => `p${delimiter}${value}\n`).join("")}`;
const commas = (field: string, ...values: string[]) => [field, cells(field, ",", values)] as const;
const semis = (field: string, ...values: string[]) => [field, cells(field, ";", values)] as const;
const many = (value: string) => Array.from({ length: 1000 }, () => value);
const MARCH = "2025-03-01";
const AT_0230 = "2025-03-30T02:30:00.000000Z";

type Input = readonly [field: string, text: string | Uint8Array];

const READS: Array<[string, Input, unknown[], object?]> = [
  ["a BOM before a quoted header", ["n", '\ufeff"k",n\np,2'], [2]],
  ["a sep= line", ["n", "sep=;\nk;n\np;4"], [4]],
  ["titles, notes and empty rows", ["n", 'Report "Q1", final\n"as of, today"\n\n,,\nk,n\n\np,4\n,\n'], [4]],
  [
    "columns in any order, case and spelling, among others",
    ["loan_amount", "extra|LOAN AMOUNT| K \nx|4|p\n"],
    [4],
  ],
  ["the dictionary's column", ["loan_amount", "k\tamount (usd)\np\t4\n"], [4]],
  ["columns=", ["n", 'Key,"Rate, %"\np,4\n'], [4], { columns: "k=Key, N=Rate, %" }],
  ["a header in another Unicode form", ["n", "k,cafe\u0301\np,4\n"], [4], { columns: "n=caf\u00e9" }],
  ["a spreadsheet's padding columns", ["n", "k,n,,\np,4,,\nq,5\n"], [4, 5]],
  ["header=false", ["n", "p;4\nq;5\n"], [4, 5], { header: "false" }],
  ["a space as the delimiter", ["n", 'k n\n"p q" 4\n'], [4], { delim: " " }],
  ["keep_empty", ["n", "k,n\np,4\n\n,\n"], [4, null, null], { keep_empty: "true" }],
  ["a header with no rows", ["n", "k,n"], []],
  [
    "text as it is",
    commas("c", "00731", "NA", ".", '""', "", "  a b  ", '" a "', '5" pipe', "Łódź\r"),
    ["00731", "NA", ".", "", null, "a b", " a ", '5" pipe', "Łódź"],
  ],
  ["trim=false", commas("c", " a ", " "), [" a ", " "], { trim: "false" }],
  [
    "windows-1252",
    ["c", Buffer.from("k,c\np,\x80 caf\xe9\n", "latin1")],
    ["€ café"],
    { encoding: "windows-1252" },
  ],
  ["UTF-16", ["c", Buffer.from("\ufeffk\tc\r\np\tŁódź\r\n", "utf16le")], ["Łódź"], { encoding: "utf-16le" }],
  [
    "missing numbers",
    commas("n", "", '""', "NA", "n/a", "#N/A", "NULL", "."),
    Array.from({ length: 7 }, () => null),
  ],
  [
    "numbers that are not finite",
    commas("n", "NaN", "Infinity", "-Infinity", "-inf", ""),
    [NaN, Infinity, -Infinity, -Infinity, null],
  ],
  [
    "signs and exponents",
    commas("n", "(12.50)", "+3", "−4", "5-", "1.5E3", ".5", "1.234", '" 7 "'),
    [-12.5, 3, -4, -5, 1500, 0.5, 1.234, 7],
  ],
  [
    "thousands, proved by a point",
    commas("n", '"1,234"', '"1,234.5"', '"12,34,567"'),
    [1234, 1234.5, 1234567],
  ],
  [
    "decimal commas, proved by a later row",
    semis("n", "1,234", "1.234", "1,5", "1.234,5", "1 234,5"),
    [1.234, 1234, 1.5, 1234.5, 1234.5],
  ],
  ["decimal points between semicolons", semis("n", "1.234", "0.125", "1'234.5"), [1.234, 0.125, 1234.5]],
  ["quoted decimal commas", commas("n", '"1,5"', '"1,234"'), [1.5, 1.234]],
  ["decimal=", semis("n", "1,234"), [1.234], { decimal: "," }],
  ["na=", commas("n", "ND", "-999", "1"), [null, null, 1], { na: "ND, -999" }],
  ["doubled and empty headers, by their number", ["n", "k,n,n,\np,1,2,3\n"], [2], { columns: "n=n#2, k=#4" }],
  ["thousands=", semis("n", "1.234"), [1234], { thousands: "." }],
  ["a late fraction that can only be one", semis("n", ...many("1"), "1.5"), [...many("1").map(Number), 1.5]],
  ["percentages", commas("pct", "12.5%", "0.07 %", "(1%)", "0"), [0.125, 0.0007, -0.01, 0]],
  ["percent=points", commas("pct", "12.5", "1%"), [0.125, 0.01], { percent: "points" }],
  ["percent=fraction", commas("pct", "0.125", "1%"), [0.125, 0.01], { percent: "fraction" }],
  [
    "all 64 bits",
    commas("i", "9007199254740993", "-9223372036854775808", "7.0", "1e3", "-0"),
    [9007199254740993n, -(2n ** 63n), 7n, 1000n, 0n],
  ],
  ["truncate, for ints", commas("i", "7.9", "-7.9"), [7n, -7n], { truncate: "true" }],
  [
    "booleans",
    commas("b", "TRUE", "t", "Yes", "y", "1", "False", "F", "NO", "n", "0", "NA"),
    [true, true, true, true, true, false, false, false, false, false, null],
  ],
  [
    "dates that leave no doubt",
    commas(
      "d",
      MARCH,
      "20250301",
      "2025/3/1",
      "1 Mar 2025",
      "01MAR2025",
      '"March 1, 2025"',
      "01-mar-2025",
      "2025-03-01 00:00:00",
    ),
    Array.from({ length: 8 }, () => MARCH),
  ],
  ["day-first dates", commas("d", "01/03/2025", "13.03.2025"), [MARCH, "2025-03-13"]],
  ["month-first dates", commas("d", "3/1/2025", "3/13/2025"), [MARCH, "2025-03-13"]],
  ["dateformat=", commas("d", "01032025", MARCH), [MARCH, MARCH], { dateformat: "DDMMYYYY" }],
  [
    "a pattern with the day before the month",
    commas("d", "2025-01-03"),
    [MARCH],
    { dateformat: "yyyy-dd-mm" },
  ],
  ["a two-digit year, by the field's format", commas("short", "01/03/25", "1/3/69"), [MARCH, "1969-03-01"]],
  [
    "times",
    commas(
      "t",
      "2025-03-30 02:30:00",
      "2025-03-30T04:30+02:00",
      "30MAR2025:02:30:00",
      "3/30/2025 2:30 AM",
      "20250330T023000Z",
      "2025-03-30 02:30:00.000000000 UTC",
    ),
    Array.from({ length: 6 }, () => AT_0230),
  ],
  [
    "fractions of a second, and bare dates",
    commas("t", "2025-03-30T02:30:00.12Z", MARCH),
    ["2025-03-30T02:30:00.120000Z", "2025-03-01T00:00:00.000000Z"],
  ],
  ["a pattern with a time", commas("t", "30.03.2025 02.30"), [AT_0230], { dateformat: "dd.mm.yyyy hh.mm" }],
  ["arrays in a cell", commas("a", '"[1, 2.5]"', '"{1,NULL}"', "[]", ""), [[1, 2.5], [1, NaN], [], null]],
  ["arrays in columns", ["a", "k,a2,a1,a3\np,2,1,\nq,,,\n"], [[1, 2, NaN], null]],
];

const REFUSALS: Array<[string, Input, string, object?]> = [
  ["a bad value", commas("n", "1", "abc"), 'x.csv:3:2: column "n": expected a number, got "abc"'],
  ["a bad value after sep=", ["n", "sep=;\nk;n\np;x"], "x.csv:3:2"],
  ["a bad value after a cell of two lines", ["n", 'k,n\n"a\r\nb",1\np,x'], "x.csv:4:2"],
  ["a long row", commas("n", "1,9"), "x.csv:2: line 2 has 3 cells, expected 2"],
  ["a short row", ["n", "k,n\np"], "line 2 has 1 cell, expected 2"],
  ["a value under a padding column", ["n", "k,n,\np,1,5"], "line 2 has 3 cells, expected 2"],
  [
    "a missing column",
    ["loan_amount", "k;Amount (USX)\np;1"],
    'x.csv:1: no column "Amount (USD)" (did you mean "Amount (USX)"?)',
  ],
  ["a doubled column", ["n", "k,n,N\np,1,2"], '"n" is in columns 2, 3'],
  ["a columns= for no field", commas("n", "1"), 'columns= names "m"', { columns: "m=n" }],
  ["an empty file", ["n", ""], "it is empty"],
  ["header=false with the wrong count", ["n", "p,1,2"], "has 3 cells, expected 2", { header: "false" }],
  ["an open quote", ["n", 'k,n\np,1\n"p,2\nq,3\n'], "x.csv:3: a quote opens in this row and never closes"],
  ["text after a closing quote", ["n", 'k,n\n"p"q,1'], "goes on after its closing quote"],
  [
    "bytes that are not UTF-8",
    ["c", Buffer.from("k,c\r\np,a\r\np,caf\xe9\r\n", "latin1")],
    "x.csv:3: the text is not UTF-8; name its encoding",
  ],
  ["UTF-16 with no option", ["c", Buffer.from("k,c\np,a\n", "utf16le")], 'encoding="utf-16le"'],
  ["a required value that is missing", commas("r", ""), 'column "r" is required'],
  ["a required value that is NaN", commas("r", "NaN"), "is NaN"],
  ["what only looks like a number to JavaScript", commas("n", "0x10"), "expected a number"],
  ["a whole number that a num would round", commas("n", "9007199254740993.00"), "a num would round"],
  ["a number too large", commas("n", "1e999"), "too large"],
  ["uneven thousands", commas("n", '"1,23,4.5"'), "expected a number"],
  ["a comma that could be either", commas("n", '"1,234"'), "decimal="],
  ["a point that could be either", semis("n", "1.234"), "thousands="],
  ["a point after decimal commas", semis("n", "1,5", "2.5"), 'x.csv:3:2: column "n": "2.5" contradicts'],
  ["a point after decimal commas, between commas", commas("n", '"1,5"', "1.234"), "contradicts"],
  ["a late decimal comma", semis("n", ...many("1"), "1,234"), "x.csv:1002:2"],
  ["a percent sign with no format", commas("n", "5%"), "format percent"],
  ["a percentage with no sign", commas("pct", "5"), "percent=points"],
  ["a fraction in an int", commas("i", "7.5"), "truncate"],
  ["an int out of range", commas("i", "9223372036854775808"), "does not fit in a 64-bit int"],
  ["an int that a spreadsheet has rounded", commas("i", "1.23457E+15"), "rounded"],
  ["a bad boolean", commas("b", "2"), "expected true/false"],
  ["a day that does not exist", commas("d", "2025-02-29"), "expected a date"],
  ["dates that could be either", commas("d", "01/03/2025"), 'dateformat="dd/mm/yyyy"'],
  ["dates of both orders", commas("d", "13/03/2025", "03/13/2025"), "contradicts the day-first"],
  ["proof that comes too late", commas("d", ...many("01/03/2025"), "13/03/2025"), "dateformat="],
  ["a two-digit year", commas("d", "13/03/25"), "two-digit year"],
  ["a time in a date", commas("d", "2025-03-01 10:00"), "use a datetime field"],
  ["nanoseconds", commas("t", "2025-03-01 10:00:00.123456789"), "finer than a microsecond"],
  ["an hour that does not exist", commas("t", "2025-03-01 25:00:00"), "expected a date"],
  ["an array past its arraylen", commas("a", '"[1,2,3,4]"'), "has 4 elements, but its arraylen is 3"],
  ["array columns with a gap", ["a", "k,a1,a3\np,1,3"], 'no column "a"'],
];

for (const [title, [field, text], expected, options] of READS) {
  test(`reads ${title}`, async () => deepStrictEqual(await valuesOf(field, text, options), expected));
}

for (const [title, [field, text], message, options] of REFUSALS) {
  test(`refuses ${title}`, async () =>
    assertHas(await messageOf(() => valuesOf(field, text, options)), message));
}

test("one column's proof settles a column that has none", async () => {
  deepStrictEqual((await readBytes(queues.PairQueue, "n;loan_amount\n1.250;12.000,50\n")).rows, [
    { n: 1250, loan_amount: 12_000.5 },
  ]);
  deepStrictEqual((await readBytes(queues.PairQueue, "n;loan_amount\n1,250;0,5\n")).rows, [
    { n: 1.25, loan_amount: 0.5 },
  ]);
});

test("a thousands mark is borrowed only from a column that groups its digits", async () => {
  for (const text of [
    "n;loan_amount\n1.085;1234,56",
    'n,loan_amount\n"1,085",12.5',
    "n;loan_amount\n1.085;1\n1234,56;1",
  ])
    assertHas(
      await messageOf(() => readBytes(queues.PairQueue, text)),
      /in "1[.,]085" the mark could be.*decimal=/,
    );
});

test("fewer than one witness in twenty prove nothing, and whole numbers do not count", async () => {
  const some = (times: number, value: string) => Array.from({ length: times }, () => value);
  const odd = (field: string, usual: string, rare: string) =>
    messageOf(() => valuesOf(...commas(field, ...some(20, usual), rare)));
  assertHas(await odd("n", '"1,250"', '"1,25"'), /only 1 in 21, such as "1,25" \(line 22\).*decimal=/);
  assertHas(
    await odd("d", "01/02/2025", "13/02/2025"),
    /only 1 in 21, such as "13\/02\/2025" \(line 22\).*dateformat=/,
  );
  deepStrictEqual((await valuesOf(...commas("n", ...some(19, '"1,250"'), '"1,25"')))[0], 1.25);
  deepStrictEqual((await valuesOf(...commas("n", ...some(998, "7"), '"1,25"'))).at(-1), 1.25);
});

test("an amount that a num would change is refused, and a long measure is not", async () => {
  for (const [field, value] of [
    ["n", "90071992547409.93"],
    ["n", "-90071992547409.930000"],
    ["n", "70368744177664.09"],
    ["a", "[90071992547409.93]"],
  ])
    assertHas(await messageOf(() => valuesOf(...commas(field, value))), "a num would round");
  const kept = ["90071992547409.94", "90071992547409.9375", "0.1234567890123456789", "1234567890123.4500"];
  deepStrictEqual(await valuesOf(...commas("n", ...kept)), kept.map(Number));
});

test("a field's own name stands in for its column only where no other header could be meant", async () => {
  deepStrictEqual(await valuesOf("loan_amount", "k,loan_amount,Amount date\np,1,2"), [1]);
  for (const rival of ["Amount (EUR)", "Amount", "Amount EUR"])
    assertHas(
      await messageOf(() => valuesOf("loan_amount", `k,loan_amount,${rival}\np,1,2`)),
      "could be meant",
    );
});

test.run();
