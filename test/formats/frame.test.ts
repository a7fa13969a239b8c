// Where a table begins and ends. Each case is tried as CSV and as a workbook, through inference and the reader alike.
import { deepStrictEqual } from "node:assert";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { infer, numberedFields } from "../../generator/tools/infer/infer.js";
import { tableOf } from "../../generator/tools/infer/probe.js";
import { parseOptions, textOptions } from "../../runtime/connect/options.js";
import { assertHas, messageOf, node, numbers, Playpen, schema } from "../support/playpen.js";
import { readBytes, sourceOf } from "../support/read.js";
import { row, workbook } from "../support/workbook.js";

type Options = Record<string, string>;

async function filesOf(text: string): Promise<Array<[string, Uint8Array | string, number]>> {
  const cell = (written: string) =>
    written === "" ? "<c/>" : String(Number(written)) === written ? Number(written) : written;
  const sheet = text.split("\n").map((line) => row(...line.split(",").map(cell)));
  return [
    ["x.csv", text, 65_536],
    ["x.csv", text.replaceAll("\n", "\r\n"), 1],
    ["x.xlsx", await workbook({ Data: sheet.join("") }), 999],
  ];
}

/** The headers that inference finds and the number of rows, which the reader must agree with. */
async function inferred([name, bytes, size]: [string, Uint8Array | string, number], options: Options) {
  const open = async (table) => sourceOf(table, bytes, options, size, name);
  const { columns, rows } = await infer(
    Object.assign(open, { options: parseOptions(textOptions, options) }),
    () => {},
  );
  const read = await readBytes({ table: tableOf(numberedFields(columns)) }, bytes, options, size, name);
  deepStrictEqual(read.rows.length, rows);
  return `${columns.map(({ header, type }) => `${header}:${type}`).join(" ")} ${rows}`;
}

const DAYS = "2025-01-02,4.17\n2025-01-03,4.18\n2025-01-06,4.2";
const SALES = "id,amt\na,5\nb,6";

const READS: Array<[string, string, Options?]> = [
  [`${SALES}\nc,11`, "id:char amt:int 3"],
  [`${SALES}\nTotal,12`, "id:char amt:int 3", { footer: "0" }],
  [`${SALES}\nALL,12`, "id:char amt:int 3"],
  ["id,cur,amt\na,EUR,5\nb,USD,6\nc,All,12", "id:char cur:char amt:int 3"],
  ["q1,q2\na1,b2\nc3,d4", "q1:char q2:char 2"],
  [`${SALES}\nTotalEnergies,11`, "id:char amt:int 3"],
  ["id,name,amt\n1,a,5\n2,b,9\n3,,7", "id:int name:char amt:int 3"],
  [
    "year,sex,n\n2024,m,1\n2024,f,2\n2024,Total,3\n2025,m,2\n2025,f,2\n2025,Total,4",
    "year:int sex:char n:int 6",
  ],
  [`${SALES}\nTotal,11`, "id:char amt:int 3", { footer: "0" }],
  [`${SALES}\nTotal,11\n\nSource: the ledger,\n\n`, "id:char amt:int 2", { footer: "2" }],
  [`${SALES}\nALLES,11`, "id:char amt:int 2", { footer: "1" }],
  [`001,7\n\n${SALES}`, "id:char amt:int 2", { skip: "1" }],
  [`Sales,\nMarch,\n\n${SALES}`, "id:char amt:int 2"],
  [`Unit:,1\n${SALES}`, "Unit::char 1:char 3", { header: "true" }],
  ["region,2023,2024\nn,1,2\ns,3,4", "region:char 2023:int 2024:int 2"],
  ["region,2024\nn,1\ns,3", "region:char 2024:int 2"],
  ["region,2025-01,202502\nn,1,2\ns,3,4", "region:char 2025-01:int 202502:int 2"],
  ["day,1,2,5\n2025-01-02,4.1,4.2,4.3", "day:date 1:num 2:num 5:num 1"],
  ["risk,5%,95%\nn,1,2\ns,3,4", "risk:char 5%:int 95%:int 2"],
  ["a,1\nb,2", "a:char 1:int 1", { header: "true" }],
  [`id,amt\na,pending\nb,6\nc,7`, "id:char amt:char 3"],
  [`day,rate\n2025-01-01,ND\n${DAYS}`, "day:date rate:num 4", { na: "ND" }],
  [`Series,Yield\nUnit:,Percent\nPeriod,Y01\n${DAYS}`, "Period:date Y01:num 3", { skip: "2" }],
  [",Stock,,Flow,\nid,a,b,c,d\nx,1,2,3,4\ny,5,6,7,8", "id:char a:int b:int c:int d:int 2"],
  ["id,amt,\na,5\nb,6", "id:char amt:int 2"],
  ["id,amt\na,5,\nb,6,", "id:char amt:int 2"],
  [` \n${SALES}\n \nc,7`, "id:char amt:int 3"],
  ["n\n\n1\n\n2\n\n", "n:int 4"],
  ["n\n1\n\n2", "n:int 2", { keep_empty: "false" }],
  ["bank,cet1,rwa\n,%,EUR m\n\nA,14.5,1200\nB,13.1,900", "bank:char cet1:num rwa:int 2", { units: "1" }],
  ["As of,2025-03-31\n\nseg,ead\nR,1\nC,5", "seg:char ead:int 2"],
  [`${SALES}\nTotal,11\nPrior month,9`, "id:char amt:int 2", { footer: "2" }],
  [`${SALES}\nc,12\nTotal EUR,11\nTotal USD,12`, "id:char amt:int 3", { footer: "2" }],
  ["id,grade\nx,2-\ny,3", "id:char grade:char 2"],
  ["id,amt\nx,(2.5)\ny,3", "id:char amt:num 2"],
  [`${SALES}\nLump sum,11`, "id:char amt:int 3"],
  ["id,amt\na,5\nTotal,5\nb,1", "id:char amt:int 3"],
  ["Open loans\n\nid\n1\n2", "id:int 2"],
  ["id,code,name\n1,L0,Ann\n2,L1,Bo\n3,L2,Total SA", "id:int code:char name:char 3"],
  ["acct,rating\n9B,BB+\n456,2\n123,1", "acct:char rating:char 3"],
  ["word\nword\na", "word:char 2"],
];

for (const [text, result, options = {}] of READS) {
  test(`reads ${JSON.stringify([text, options])}`, async () => {
    for (const file of await filesOf(text))
      deepStrictEqual(await inferred(file, options), result, `${file[0]}: ${await inferred(file, options)}`);
  });
}

const REFUSALS: Array<[string, RegExp, Options?]> = [
  [`${SALES}\nTotal,11`, /4: this row is the total.*footer=1.*footer=0/],
  [`${SALES}\n,11\n\n`, /4: this row is the total/],
  ["id,cur,amt,rate\n1,EUR,0.1,2\n2,EUR,0.2,3\n3,EUR,0.3,3\n,EUR,0.6,2.7", /5: this row is the total/],
  [`id,amt\na,5\nb,-5\nSumme:,0\nSource: the ledger,`, /4: this row is the total.*footer=2/],
  [`${SALES}\nTotal,11\n\nPrinted on Monday,`, /4: this row is the total.*footer=2/, { footer: "1" }],
  [`${SALES}\nSubtotal,11\nc,1\nSubtotal,1\nTotal,12`, /line 4 a subtotal/, { footer: "1" }],
  [`${SALES}\n\nSource: the ledger,`, /5: this row looks like a note.*footer=1/],
  [`${SALES}\nc,7`, /4: footer=1 would leave out this row, which reads as ordinary data/, { footer: "1" }],
  ["id,name,amt\na,x,1\nb,y,2 USD\nc,z,4\nTotal,x,7", /5: this row looks like a total.*footer=1/],
  ["id,name,amt\na,x,1\nb,y,2 USD\nc,z,4\n,,7", /5: this row looks like a total/],
  ["id,name,amt\na,x,1\nb,y,2\nc,z,4\nTotal,,8", /5: this row looks like a total/],
  ["id,name,amt\na,x,1\nb,y,2\nc,z,40 USD", /4: footer=1 would leave out this row/, { footer: "1" }],
  [SALES, /footer=3 is more than the 2 rows/, { footer: "3" }],
  ["2025-01-31,rent,-500.5\n2025-02-01,pay,900", /1: this row holds "2025-01-31".*header=false/],
  ["31/01/25,rent,£500,\n01/02/25,pay,,£900", /header=false/],
  [`${SALES}\nTotal,11\nPrior month,9`, /4: this row is the total.*footer=2/],
  [`${SALES}\nc,12\nTotal EUR,11\nTotal USD,12`, /5: the rows from here on are totals.*footer=2/],
  [`${SALES}\nSubtotal,11\nc,1\nd,2\nSubtotal,3`, /line 4 a subtotal/],
  ["bank,cet1,rwa\n,%,EUR m\nA,14.5,1200\nB,13.1,900", /units=1 if line 1 has/],
  ["bank,cet1\n,-\nA,14.5\nB,13.1", /units=1/],
  [`${SALES}\nc,7`, /2: units=1 would leave out this row/, { units: "1" }],
  ["Pending,SHOP,,\n2025-03-01,FUEL,-12.5,100\n2025-03-02,RENT,-50,50", /header=false/],
  ["Series,Yield\nUnit:,Percent\nPeriod,Y01\n2025-01-02,4.17", /skip=2/],
  ["id,day,amt\na,2025-01-01,5\nb,2025-01-02,6\nTotal assets,,11", /4: this row is the total/],
  ["rent,2000\npay,900", /header=false/],
  [`${SALES}\nTotal,12`, /4: this row looks like a total.*footer=1.*footer=0/],
  ["Ann,Leeds\nBob,York\nCy,Leeds", /1: this row holds "Leeds".*header=false/],
  ["L001,Ann\nL002,Bob\nK113,Cy", /1: this row holds "L001".*header=false/],
  ["Ann,ann@example.org\nBob,b@example.org", /header=false/],
  ["Ann,2020\nBob,2021", /header=false/],
  ["001,A,5\nid,grade,bal\n003,A,7", /header=false|several rows/],
  [
    `Series,Yield\nUnit:,Percent\nMultiplier:,1\nPeriod,Y01\n${DAYS}`,
    /4: the header seems to take several rows.*skip=3/,
  ],
  [",amt,\n,sum,max\nid,,\na,1,2\nb,3,4", /several rows/],
  ["id,name\na,x\nID,Name\nb,y", /3: this row repeats the header, as/],
  ["id,name\na,x\nname,id\ny,b", /3: this row repeats the header in another order/],
];

for (const [text, message, options = {}] of REFUSALS) {
  test(`refuses ${JSON.stringify([text, options])}`, async () => {
    for (const file of await filesOf(text))
      assertHas(await messageOf(() => inferred(file, options)), message);
  });
}

test("a ragged row is no header, a .tsv is split on tabs, and rows may be long", async () => {
  const csv = (text: string, name = "x.csv") => inferred([name, text, 65_536], {});
  assertHas(
    await messageOf(() => csv("acct,owner\nA1,Ann\nA2,Bob,x\nA3,Cy,closed\nA4,Di,open")),
    "line 3 has 3 cells, expected 2",
  );
  assertHas(await messageOf(() => csv("id,amt\na,5\nb,6,\nc,7")), "line 3 has 3 cells, expected 2");
  assertHas(await messageOf(() => csv(`${SALES}\nc,7\nEnd`)), "if the table ends above this, add footer=1");
  assertHas(
    await messageOf(() => csv(`${SALES}\nc,1\n\nday,n,m\n2025-01-02,1,2`)),
    "or skip=5 to read the table",
  );
  deepStrictEqual(await csv('k,volume,rate\nn,12.500,"2,5"'), "k:char volume:char rate:num 1");
  assertHas(await messageOf(() => csv('"id","name"\na,x\n\ufeff"id","name"\nb,y')), "repeats the header");
  deepStrictEqual(await csv("a,b,c\tn\nx,y,z\t1", "x.tsv"), "a,b,c:char n:int 1");
  deepStrictEqual(await csv(`k,text\n${`1,${"x".repeat(400_000)}\n`.repeat(100)}`), "k:int text:char 100");
});

const { AQueue, TextsQueue, OneQueue, WordQueue } = await new Playpen(
  schema({ a: "id:char grade:char bal:num", texts: "id:char grade:char", one: "bal:num", word: "id:char" }),
).queues();

test("a row that reads as data is never a title", async () => {
  for (const [queue, text] of [
    [AQueue, "001,A,5\nid,grade,bal\n003,A,7"],
    [AQueue, "001,A,5\n\nid,grade,bal"],
    [TextsQueue, "x,A\nid,grade\ny,B"],
  ]) {
    for (const [name, bytes, size] of await filesOf(text))
      assertHas(
        await messageOf(() => readBytes(queue, bytes, {}, size, name)),
        /1: this row reads as data.*skip=/,
      );
  }
  for (const title of ["Loans,,", "As of,March,EUR", "Rows:,,2"])
    deepStrictEqual((await readBytes(AQueue, `${title}\nid,grade,bal\n003,A,7`)).rows.length, 1);
});

test("a file of one column keeps its missing values, or is refused", async () => {
  const path = new Playpen().path("x.csv");
  for (const values of [[null, 1, null, 2], [1, null, null], [null]]) {
    const rows = values.map((bal) => ({ bal }));
    await OneQueue.writeCsv(path, rows);
    const read = [];
    for await (const each of OneQueue.readCsv(path)) read.push(each);
    deepStrictEqual(read, rows);
  }
  assertHas(
    await messageOf(() => WordQueue.writeCsv(path, [{ id: "a" }, { id: null }])),
    "that row would be lost",
  );
});

test("a long file's total and footer are found on one thread and on several, and the summary counts them", async () => {
  const body = numbers(60_000).replace("n", "id,n").replaceAll(/^\d+/gm, '"a\nb",$&');
  for (const threads of ["", "threads=2"]) {
    const pen = new Playpen({
      ...schema({ a: "n:num", b: "n:num" }),
      ...node("copy", "worker() { this.out.b.post({}); }"),
      "src/p.strm": `in x -> a\nnode copy(a)(b) ${threads}\nout b -> y`,
      "input/x.csv": `${body}Total,${30_000 * 60_001}\nend\n`,
    });
    await pen.runFails(/x.csv:120002: this row is the total.*footer=2/);
    pen.write({ "src/p.strm": pen.read("src/p.strm").replace("-> a", "-> a footer=2") });
    assertHas(pen.ok("run", "p").stdout, "passed over 2 rows in its footer");
    deepStrictEqual(pen.read("output/p/y.csv"), numbers(60_000));
  }
});

test("a row with a cell too many neither hides a total nor passes for a footer", async () => {
  const rows = "id,name,amt\na,x,100\nc,z,400\nb,Smith, John,200\n";
  const pen = new Playpen({
    ...schema({ a: "id:char name:char amt:num" }),
    "input/x.csv": `${rows}Total,y,700\n`,
  });
  await pen
    .write({ "src/p.strm": "in x -> a on_error=reject\nout a -> y" })
    .runFails("x.csv:5: this row looks like a total");
  await pen.write({ "src/p.strm": "in x -> a on_error=reject footer=1\nout a -> y" }).runs();
  assert.is(pen.rejects("in_a").length, 1);
  await pen.write({ "input/x.csv": rows }).runFails("x.csv:4: footer=1 would leave out this row");
});

test("a labelled total is found above a long run of notes", async () => {
  const notes = "see the terms of the loan,,\n".repeat(12);
  for (const file of await filesOf(`name,id,rate\na,1,10.5\nb,2,20.25\nc,3,4\nTotal,,34.75\n${notes}`))
    assertHas(await messageOf(() => inferred(file, {})), "the total of those above it; add footer=13");
});

test.run();
