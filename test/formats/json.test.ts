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
  [`[${ROW},\n{"rate": 1, "rate": 2}]`, "the same key twice"],
  [`[${ROW},\n{"rate": 1, "Rate": 2}]`, "a column is doubled"],
  ['[{"loan_id": 1, "rat": 2, "who_name": ""}]', 'no column "rate" (did you mean "rat"?)'],
  [`{"data": [${ROW}]}`, 'the columns are "data"'],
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

test.run();
