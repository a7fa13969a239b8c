// Reading a workbook and a SAS file. Each contender only counts the rows.
import { writeFileSync } from "node:fs";
import { node, Playpen, schema } from "../support/playpen.js";
import { writeSas } from "../support/sas.js";
import { random, writeRows } from "./loans.js";
import { race, report, timeGen, timeNode } from "./measure.js";
import { pythonPeer } from "./peers.js";
import { TAPE_FIELDS, TAPE_ROWS, tapeRow } from "./tape-rows.js";

const [SHEET_ROWS, SAS_EPOCH] = [TAPE_ROWS / 10, Date.UTC(1960, 0, 1)];
const pen = new Playpen({
  ...schema({ tape: TAPE_FIELDS }),
  ...node(
    "tally",
    "rows = 0; override worker() { this.rows++; } override term() { if (this.rows !== Number(this.param('var.rows'))) throw new Error('rows are missing'); }",
  ),
  "src/make.strm": "in tape.csv -> tape\nout tape -> tape.xlsx",
  "src/p.strm": "in ${var.file} -> tape\nnode tally(tape)()",
});
const reading = (file: string, rows: number) => () =>
  timeGen(["run", "p", "--var", `file=${file}`, "--var", `rows=${rows}`], pen.root);

writeRows(pen.path("input/tape.csv"), SHEET_ROWS, tapeRow);
await pen.runs("make");
const peer = `import read from "${import.meta.resolve("read-excel-file/node")}";
  process.exitCode = Number((await read("output/make/tape.xlsx"))[0].data.length !== ${SHEET_ROWS + 1});`;
report(
  `${SHEET_ROWS} rows of the tape in a workbook`,
  await race({
    playpen: reading("output/make/tape.xlsx", SHEET_ROWS),
    "read-excel-file": () => timeNode(["--input-type=module", "-e", peer], pen.root),
  }),
);

const FORMATS = { date: "DATE", datetime: "DATETIME" };
const fields = TAPE_FIELDS.split(" ").map((field) => field.split(":"));
const columns = fields.map(([name, type]) =>
  type === "char" ? { name, text: true, width: 24 } : { name, format: FORMATS[type] },
);
function* stored(next = random()) {
  for (let index = 0; index < TAPE_ROWS; index++) {
    const row = tapeRow(index, next);
    yield fields.map(([name, type]) => {
      if (type in FORMATS)
        return (Date.parse(`${row[name]}Z`) - SAS_EPOCH) / (type === "date" ? 86_400_000 : 1000);
      return type === "char" ? row[name] : row[name] === "" ? null : Number(row[name]);
    });
  }
}
writeFileSync(
  pen.path("input/tape.sas7bdat"),
  Buffer.concat([...writeSas(columns, Object.assign(stored(), { length: TAPE_ROWS }))]),
);
report(
  `${TAPE_ROWS} rows of the tape in a SAS file`,
  await race({
    playpen: reading("tape.sas7bdat", TAPE_ROWS),
    ...pythonPeer(
      "pandas",
      `import pandas; assert len(pandas.read_sas('input/tape.sas7bdat', encoding='utf-8')) == ${TAPE_ROWS}`,
      pen,
    ),
  }),
);
