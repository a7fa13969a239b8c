import { strictEqual } from "node:assert";
import { rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { writeSas } from "../support/sas.js";
import { loan, loanPlaypen, random, ROWS, untypedNode } from "./loans.js";
import { timeGen } from "./measure.js";

const pen = loanPlaypen(
  {
    "src/write.strm": "node make()(loans)\nout loans -> loans.${var.ending} db=${var.db}",
    "src/read.strm": "in output/write/loans.${var.ending} -> loans db=${var.db}\nnode count(loans)()",
    ...untypedNode("count", "worker() {}"),
    ...untypedNode(
      "make",
      `async init() {
        const next = (${random.toString()})();
        for (let at = 0, rows = Number(this.param("var.rows")); at < rows; at++) {
          this.out.loans.post((${loan.toString()})(at, next));
          if (at % 1000 === 0) await this.drain();
        }
      }`,
    ),
  },
  1,
);

function sasFile(length: number) {
  const columns = Object.entries(loan(0, random())).map(([name, value]) =>
    typeof value === "string" ? { name, text: true, width: 10 } : { name },
  );
  function* rows(next: () => number) {
    for (let at = 0; at < length; at++) yield Object.values(loan(at, next));
  }
  return writeFile(
    pen.path("output/write/loans.sas7bdat"),
    writeSas(columns, Object.assign(rows(random()), { length })),
  );
}

console.log(`\nSeconds and peak MB to write and to read ${ROWS} rows, and then ten times as many`);
for (const [ending, db] of Object.entries({
  csv: "csv",
  "csv.gz": "csv",
  jsonl: "jsonl",
  parquet: "parquet",
  sas7bdat: "sas",
})) {
  const figures: string[] = [];
  for (const rows of [ROWS, ROWS * 10]) {
    const vars = [`ending=${ending}`, `db=${db}`, `rows=${rows}`].flatMap((pair) => ["--var", pair]);
    const written = db === "sas" ? await sasFile(rows) : timeGen(["run", "write", ...vars], pen.root);
    const read = timeGen(["run", "read", ...vars], pen.root);
    strictEqual(pen.record("read").nodes.count.rowsIn, rows);
    rmSync(pen.path(`output/write/loans.${ending}`));
    figures.push(
      ...[written, read].map((sample) =>
        (sample ? `${sample.seconds.toFixed(1)} s ${sample.megabytes?.toFixed(0)} MB` : "").padStart(16),
      ),
    );
  }
  console.log(`  ${ending.padEnd(10)}${figures.join("")}`);
}
