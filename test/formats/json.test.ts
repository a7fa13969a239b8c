import { deepStrictEqual } from "node:assert";
import { test } from "uvu";
import { assertHas, messageOf, Playpen, schema } from "../support/playpen.js";
import { readBytes } from "../support/read.js";

const { TQueue } = await new Playpen(schema({ t: "loan_id:int rate:num who_name:char" })).queues();

async function read(text: string, name = "x.json", options = {}) {
  const { rows } = await readBytes(TQueue, text, options, 65_536, name);
  deepStrictEqual((await readBytes(TQueue, text, options, 1, name)).rows, rows);
  return rows.map((row) => Object.values(row));
}

const ROW = '{"loan_id": 1, "rate": 0.5, "who_name": "a"}';

const READS: Array<[string, string, unknown[][], string?]> = [
  [
    "an indented array with a BOM and CRLF",
    '\ufeff[\r\n {\r\n "Loan ID": 1,\r\n "RATE": 0.5, "who-name": "}],\\"{:"\r\n }\r\n]\r\n',
    [[1n, 0.5, '}],"{:']],
  ],
  [
    "JSON Lines in a .json file",
    `${ROW}\n${ROW}`,
    [
      [1n, 0.5, "a"],
      [1n, 0.5, "a"],
    ],
  ],
  ["blank lines", `\n${ROW}\r\n\r\n`, [[1n, 0.5, "a"]], "x.ndjson"],
  [
    "rows with different keys",
    `[{"rate": 1, "x": [{"a": 1}]}, {"who_name": "", "loan_id": null}]`,
    [
      [null, 1, null],
      [null, null, ""],
    ],
  ],
  ["nested objects", '{"loan": {"id": 1}, "rate": 2, "who": {"name": "a", "age": 3}}', [[1n, 2, "a"]]],
  [
    "all 64 bits",
    '{"loan_id": 9223372036854775807, "rate": 0.12345678901234567, "who_name": 12345678901234567890}',
    [[2n ** 63n - 1n, 0.12345678901234566, "12345678901234567890"]],
  ],
  [
    "numbers in quotes, and Python's NaN",
    '[{"loan_id": "9007199254740993", "rate": NaN, "who_name": "NaN"}, {"rate": -Infinity}]',
    [
      [9007199254740993n, NaN, "NaN"],
      [null, -Infinity, null],
    ],
  ],
];

for (const [title, text, expected, name] of READS)
  test(`reads ${title}`, async () => deepStrictEqual(await read(text, name), expected));

const REFUSALS: Array<[string, string, string?]> = [
  [`[${ROW},\n{"loan_id": 1.5}]`, 'x.json:2: column "loan_id": expected a whole number'],
  [`[${ROW},\n{"loan_id": 9223372036854775808}]`, "does not fit in a 64-bit int"],
  [`[${ROW},\n{"loan_id": 1e17}]`, "a double cannot hold to the last digit"],
  [`[${ROW},\n{"rate": 9007199254740993}]`, "a num would round"],
  [`[${ROW},\n{"rate": 1e999}]`, "too large"],
  [`[${ROW},\n{"rate": true}]`, "expected a number, got true"],
  [`[${ROW},\n{"rate": {"value": 1}}]`, 'column "rate": expected a number, got an object'],
  [`[${ROW},\n{"rate": 1, "rate": 2}]`, 'the key "rate" twice'],
  [
    `[${ROW},\n{"a": {"id": "}"}, "id": 1, "b": [{"x": 1}, {"x": 2, "y": 1, "\\u0079": 2}]}]`,
    'the key "y" twice',
  ],
  [`[${ROW},\n{"rate": 1, "Rate": 2}]`, "a column is doubled"],
  ['[{"loan_id": 1, "rat": 2, "who_name": ""}]', 'no column "rate" (did you mean "rat"?)'],
  [`{"a": [${ROW}], "b": {"c": [${ROW}]}}`, "its rows could be those of a, b.c; choose with records="],
  [`{"loan_id": 1, "legs": [{"x": 1}]}`, "Its rows were taken from legs; records="],
  ['{"loan_id": {"0": 1, "1": 2}, "rate": {"0": 1, "1": 2}}', 'orient="records"'],
  ['{"data": [], "errors": [{"code": 429}]}', "its rows could be those of errors, data"],
  [`{"data": [${ROW}], "more": [1`, "the JSON is cut off"],
  [`[${ROW},\n{"rate": 90071992547409.93}]`, "a num would round"],
  [`[${ROW}`, "the JSON is cut off"],
  [`[${ROW} ${ROW}]`, 'expected "," or "]"'],
  [`[${ROW}] [`, "expected the end of the file"],
  ["[[1, 2]]", "expected an object for each row"],
  ["", "the file is empty"],
  [`[\n${ROW}\n]`, "x.jsonl:1: the file starts with an array", "x.jsonl"],
  [`${ROW}\n{rate: 1}`, "x.jsonl:2: the row is not JSON", "x.jsonl"],
  [`${ROW}\n5`, "expected an object for each row", "x.jsonl"],
];

for (const [text, message, name] of REFUSALS)
  test(`refuses with ${message}`, async () => assertHas(await messageOf(() => read(text, name)), message));

test("the rows are found where one place alone holds any, and records= names any other", async () => {
  const [one, both] = [[1n, 0.5, "a"], `${ROW},\n${ROW}`];
  for (const [text, records] of [
    [`{"count": 2, "note": "é [{\\"", "tags": [], "observations": [${both}], "next": {"page": 2}}`],
    [`[{"page": 1}, [${both}]]`],
    [`{"0": ${ROW}, "1": ${ROW}}`],
    [`{"data": {"1001": ${ROW}, "1002": ${ROW}}}`],
    [`{"meta": {"n": 2}, "loans": {"x": ${ROW}, "y" : ${ROW}}}`],
    [`{"a": [{"x": 1}], "b": {"ü": [${both}]}}`, "b.ü"],
    [`[[{"x": 1}], [${both}]]`, "1"],
    [`{"x": ${ROW}, "y"\n: ${ROW}}`],
  ])
    deepStrictEqual(await read(text, "x.json", { ...(records && { records }) }), [one, one]);
  deepStrictEqual(await read('{"count": 0, "results": []}'), []);
  deepStrictEqual(await read(ROW.replace("}", ', "legs": [{"x": 1}]}'), "x.json", { records: "." }), [one]);
  assertHas(
    await messageOf(() => read(`{"a": [${ROW}]}`, "x.json", { records: "b" })),
    'no array or object at records="b"',
  );
});

test("many empty arrays do not hide a place that holds rows", async () => {
  for (const prefix of ["tag", ""]) {
    const empties = Array.from({ length: 120 }, (_, at) => `"${prefix}${at}": []`).join(", ");
    assertHas(
      await messageOf(() => read(`{"items": [${ROW}], ${empties}, "data": [${ROW}]}`)),
      "its rows could be those of items",
    );
    deepStrictEqual(await read(`{${empties}, "data": [${ROW}]}`), [[1n, 0.5, "a"]]);
  }
});

test("the rows of a document may be larger than any one row, and their lines and keys are kept", async () => {
  const rows = Array.from({ length: 200 }, () => ROW.replace('"a"', `"${"é".repeat(50_000)}"`));
  const { places } = await readBytes(TQueue, `{"data":\n[${rows.join(",\n")}]}`, {}, 65_537, "x.json");
  deepStrictEqual([places.length, places.at(-1)], [200, 201]);
  const keyed = '{"L1": {"rate": 1, "loan_id": 1}, "L\\u0032": {"rate": 2, "loan_id": 2}}';
  deepStrictEqual(await read(keyed, "x.json", { columns: "who_name=key" }), [
    [1n, 1, "L1"],
    [2n, 2, "L2"],
  ]);
});

test("keys that a table tells apart by case may come in any order", async () => {
  const text = '[{"t": 1, "T": 2, "who_name": "a"}, {"T": 4, "t": 3}, {"T": 5}]';
  deepStrictEqual(await read(text, "x.json", { columns: "loan_id=t#1, rate=T#2" }), [
    [1n, 2, "a"],
    [3n, 4, null],
    [null, 5, null],
  ]);
});

test("na= names numbers too", async () => {
  deepStrictEqual(
    await read('[{"loan_id": -999, "rate": -999, "who_name": "-999"}]', "x.json", { na: "-999" }),
    [[null, null, "-999"]],
  );
});

test.run();
