import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { test } from "uvu";
import { ALL_TYPES } from "../support/arbitraries.js";
import { contract } from "../support/contract.js";
import { assertHas, messageOf, Playpen, schema } from "../support/playpen.js";
import { readBytes } from "../support/read.js";

const ENDINGS = ["csv", "tsv", "csv.gz", "json", "jsonl", "jsonl.gz", "parquet", "xlsx"];

const notForExcel = {
  picks: (field: string, value: string) =>
    field === "w"
      ? value.length > 15
      : field !== "a" && field !== "c" && /NaN|Inf|e[+-]3|^-?\d{16}|^0001|\.\d{6}Z/.test(value),
  message: /row 1, field "[nidtmw]": Excel/,
};

for (const ending of ENDINGS) {
  contract(ending, {
    target: (name) => `${name}.${ending}`,
    source: (name) => [`output/write/${name}.${ending}`, ending === "tsv" ? "decimal=." : ""],
    ...(ending === "parquet" && { many: 130_000 }),
    ...(ending === "xlsx" && { refuses: notForExcel }),
  });
}

const pen = new Playpen({
  ...schema({ a: ALL_TYPES }),
  "input/x.csv": 'k,n,i,c,b,d,t,a\n1,0.5,2,"Łódź\r\n",true,2025-03-01,2025-03-30T02:30:00Z,[1]\n2,,,,,,,\n',
  "src/p.strm": `in x -> a\n${ENDINGS.map((ending) => `out a -> y.${ending}`).join("\n")}`,
});
await pen.runs();
const { AQueue } = await pen.queues();
const { rows } = await readBytes(AQueue, pen.read("input/x.csv"));

for (const name of ENDINGS.map((ending) => `y.${ending}`)) {
  const bytes = readFileSync(pen.path(`output/p/${name}`));

  test(`${name}: tiny chunks give the same rows`, async () => {
    for (const size of [1, 2, 7])
      deepStrictEqual((await readBytes(AQueue, bytes, {}, size, name)).rows, rows);
  });

  test(`${name}: a file that is cut off is an error that names it`, async () => {
    assertHas(await messageOf(() => readBytes(AQueue, bytes.subarray(0, -5), {}, 64, name)), name);
  });
}

test.run();
