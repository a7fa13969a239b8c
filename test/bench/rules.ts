// What decimals, rules and a key cost, on the tape.
import { node, Playpen, schema } from "../support/playpen.js";
import { writeRows } from "./loans.js";
import { race, report, timeGen } from "./measure.js";
import { assertSameRows } from "./peers.js";
import { TAPE_FIELDS, TAPE_ROWS, tapeRow } from "./tape-rows.js";

const RULES = {
  grade: "char,,A|B|C|D|E",
  region: "char,,north|south|east|west",
  pd: "num,,,0,1",
  score: "int,,,300,850",
  balance: "decimal(18,2),,,0",
};
const MONEY = { collateral: "decimal(18,2)", loss: "decimal(18,2)", cover: "decimal(18,2)" };
const KEYS = Number(process.env.BENCH_KEYS ?? 20_000_000);

function playpen(declared: Record<string, string>, marker: string, changes: string) {
  const files = schema({ tape: TAPE_FIELDS, scored: `${TAPE_FIELDS} loss:num cover:num` });
  const pen = new Playpen({
    "src/dictionary.csv": files["src/dictionary.csv"]
      .replace("required", "required,values,min,max")
      .replaceAll(/^(\w+),.*/gm, (line, name) => (declared[name] ? `${name},${declared[name]}` : line)),
    "src/tables.csv": files["src/tables.csv"].replace("\nid\n", `\nid ${marker}\n`),
    "src/p.strm": "in tape -> tape\nnode score(tape)(scored) threads=2\nout scored -> scored",
    ...node(
      "score",
      `override worker(row: Input) { this.out.scored.post({ ${changes} }); }`,
      'import { Decimal } from "playpen-gen/runtime";',
    ),
  });
  writeRows(pen.path("input/tape.csv"), TAPE_ROWS, tapeRow);
  return pen;
}

const exact =
  "loss: Decimal.fromNumber(row.balance!.toNumber() * row.pd! * row.lgd!, 2), cover: row.collateral && row.collateral.minus(row.balance!)";
const pens = {
  "doubles and no rules": playpen(
    {},
    "",
    "loss: Math.round(row.balance! * row.pd! * row.lgd! * 100) / 100, cover: row.collateral && Math.round((row.collateral - row.balance!) * 100) / 100",
  ),
  "decimals, and rules on five fields": playpen({ ...RULES, ...MONEY }, "", exact),
  "the same with a key": playpen({ ...RULES, ...MONEY }, "key", exact),
};
const contenders = Object.fromEntries(
  Object.entries(pens).map(([name, pen]) => [name, () => timeGen(["run", "p"], pen.root)]),
);
for (const contender of Object.values(contenders)) contender();
const [plain, ...others] = Object.values(pens).map((pen) => pen.path("output/p/scored.csv"));
for (const other of others) await assertSameRows(plain, other);
report(`${TAPE_ROWS} rows of the tape -> node -> CSV, with threads=2`, await race(contenders));

const many = new Playpen({
  "src/dictionary.csv": "name,type\nid,char\nn,int\n",
  "src/tables.csv": "name\nt\nid key\nn\n",
  "src/p.strm": "in x -> t\nout t -> y",
});
writeRows(many.path("input/x.csv"), KEYS, (n) => ({ id: `L${(n * 7919) % KEYS}`, n }));
report(
  `Checking ${KEYS} keys in no order`,
  await race({ playpen: () => timeGen(["run", "p"], many.root) }, 1),
);
