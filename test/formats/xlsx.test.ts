import { deepStrictEqual } from "node:assert";
import readExcel from "read-excel-file/node";
import { test } from "uvu";
import { assertHas, messageOf, Playpen, schema } from "../support/playpen.js";
import { readBytes } from "../support/read.js";
import { row, STYLE, styled, workbook, type Extras } from "../support/workbook.js";

const FIELDS = { n: "num", i: "int", c: "char", d: "date", t: "datetime" };
const queues = await new Playpen(
  schema(
    Object.fromEntries(Object.entries(FIELDS).map(([name, type]) => [`t${name}`, `k:int ${name}:${type}`])),
  ),
).queues();

async function read(field: string, sheets: Record<string, string>, extras?: Extras, options = {}) {
  const { rows } = await readBytes(
    queues[`T${field}Queue`],
    await workbook(sheets, extras),
    options,
    999,
    "x.xlsx",
  );
  return rows.map((each) => each[field]);
}

const column = (field: string, ...cells: Array<string | number>) => ({
  Data: row("k", field) + cells.map((cell) => row(1, cell)).join(""),
});

test("serial numbers are dates in the workbook's own system", async () => {
  const cells = column(
    "d",
    styled(STYLE.date, 43_830),
    styled(STYLE.custom, 43_830),
    43_830,
    20_240_101,
    "1 Jan 2024",
  );
  deepStrictEqual(
    await read("d", cells, { is1904: true }),
    Array.from({ length: 5 }, () => "2024-01-01"),
  );
  deepStrictEqual(
    await read("d", column("d", ...[43_830, 59, 61].map((serial) => styled(STYLE.date, serial)))),
    ["2019-12-31", "1900-02-28", "1900-03-01"],
  );
  const times = column(
    "t",
    styled(STYLE.date, "45746.104166666664"),
    styled(STYLE.time, 0.5),
    '<c t="d"><v>2025-03-30T02:30:00</v></c>',
  );
  deepStrictEqual(await read("t", times), [
    "2025-03-30T02:30:00.000000Z",
    "1970-01-01T12:00:00.000000Z",
    "2025-03-30T02:30:00.000000Z",
  ]);
});

test("text comes whole: shared, in runs, escaped, or shown with leading zeros", async () => {
  const strings = [
    '<r><t xml:space="preserve"> 東</t></r><r><t>京 </t></r><rPh><t>トウキョウ</t></rPh>',
    "<t>a_x000D_\n&amp;_x005F_x0041_</t>",
  ];
  const cells = [
    '<c t="s"><v>0</v></c>',
    '<c t="s"><v>1</v></c>',
    styled(STYLE.padded, 731),
    12.5,
    '<c t="str"><f>A1</f><v></v></c>',
    "<c/>",
  ];
  deepStrictEqual(await read("c", column("c", ...cells), { strings }), [
    " 東京 ",
    "a\r\n&_x0041_",
    "00731",
    "12.5",
    "",
    null,
  ]);
});

test("numbers come as stored, whatever their format, and text is read as in CSV", async () => {
  const cells = [
    styled(STYLE.percent, 0.125),
    styled(STYLE.money, 30),
    "<c><f>1+1</f><v>2</v></c>",
    '<c t="e"><v>#N/A</v></c>',
    "1.234,5",
    "(3)",
  ];
  deepStrictEqual(await read("n", column("n", ...cells)), [0.125, 30, 2, null, 1234.5, -3]);
  deepStrictEqual(await read("i", column("i", styled(0, "9007199254740993"), "9007199254740993")), [
    9007199254740993n,
    9007199254740993n,
  ]);
});

test("the sheet is the visible one that has the fields, under any title", async () => {
  const data = `${row("Report")}<row r="3"><c r="C3" t="inlineStr"><is><t>N</t></is></c><c t="inlineStr"><is><t> K </t></is></c></row><row r="6"><c r="C6"><v>7</v></c></row>`;
  const sheets = { Notes: row("About"), "(Old)": column("n", 1).Data, Data: data };
  deepStrictEqual(await read("n", sheets), [7]);
  deepStrictEqual(await read("n", sheets, {}, { keep_empty: "true" }), [null, null, 7]);
  deepStrictEqual(
    [await read("n", sheets, {}, { sheet: "(old)" }), await read("n", sheets, {}, { sheet: "3" })],
    [[1], [7]],
  );
  deepStrictEqual(await read("n", { Data: row(1, 2) }, {}, { header: "false" }), [2]);
});

const REFUSALS: Array<[string, () => Promise<unknown>]> = [
  [
    'x.xlsx, sheet Data, cell B3: column "n": expected a number, got the error #DIV/0!',
    () => read("n", column("n", 1, '<c t="e"><v>#DIV/0!</v></c>')),
  ],
  ["a formula with no result", () => read("n", column("n", "<c><f>1+1</f></c>"))],
  ["expected a number, got the date 2019-12-31", () => read("n", column("n", styled(STYLE.date, 43_830)))],
  ["expected a date, got 2024", () => read("d", column("d", 2024))],
  ["the impossible date 0", () => read("d", column("d", styled(STYLE.date, 0)))],
  ["expected a date, got 10325", () => read("d", column("d", 10_325), {}, { dateformat: "ddmmyy" })],
  ["the impossible date 60", () => read("d", column("d", styled(STYLE.date, 60)))],
  ["use a datetime field", () => read("d", column("d", styled(STYLE.date, 43_830.5)))],
  ["cannot hold to the last digit", () => read("i", column("i", styled(0, "9.0071992547409904E+17")))],
  [
    "the sheets A, B could each be tn; choose one with sheet=",
    () => read("n", { A: column("n", 1).Data, B: column("n", 2).Data }),
  ],
  ['there is no sheet "Dta"; did you mean "Data"?', () => read("n", column("n", 1), {}, { sheet: "Dta" })],
  ['sheet Data, row 1: no column "n"', () => read("n", column("m", 1))],
  [
    "the cells B2:B3 are merged",
    () => read("n", column("n", 1, "<c/>"), { after: '<mergeCells><mergeCell ref="B2:B3"/></mergeCells>' }),
  ],
  ["the workbook is damaged", () => read("n", { Data: `${row("k", "n")}<row><c>` })],
  ["not a whole .xlsx workbook", () => readBytes(queues.TnQueue, "k,n\n1,2\n", {}, 9, "x.xlsx")],
];

for (const [message, call] of REFUSALS)
  test(`refuses with ${message}`, async () => assertHas(await messageOf(call), message));

test("percent=points scales plain numbers of any format, but not cells shown as percentages", async () => {
  const { PQueue } = await new Playpen({
    "src/dictionary.csv": "name,type,format\np,num,percent",
    "src/tables.csv": "name,descr\np,P\np",
  }).queues();
  const book = await workbook(column("p", 12.5, styled(STYLE.percent, 0.125), "12.5%"));
  const points = async (bytes, name) =>
    (await readBytes(PQueue, bytes, { percent: "points" }, 999, name)).rows.map(({ p }) => p);
  deepStrictEqual(
    [await points(book, "x.xlsx"), await points('[{"p": 12.5}]', "x.json")],
    [[0.125, 0.125, 0.125], [0.125]],
  );
  assertHas(await messageOf(() => readBytes(PQueue, book, {}, 999, "x.xlsx")), "percent=points");
});

const FILES = {
  ...schema({ a: "c:char n:num d:date b:bool", other: "c:char" }),
  "input/x.csv": "c,n,d,b\n=1+1,0.1,2025-03-01,true\n00731,,,\n",
};

test("several outputs fill the sheets of one workbook, which another library reads", async () => {
  const pen = new Playpen({
    ...FILES,
    "src/p.strm": 'in x -> a\nin x -> other\nout a -> book.xlsx sheet="P&L <1>"\nout other -> book.xlsx',
  });
  await pen.runs();
  deepStrictEqual(await readExcel(pen.path("output/p/book.xlsx")), [
    {
      sheet: "P&L <1>",
      data: [
        ["c", "n", "d", "b"],
        ["=1+1", 0.1, new Date("2025-03-01"), true],
        ["00731", null, null, null],
      ],
    },
    { sheet: "other", data: [["c"], ["=1+1"], ["00731"]] },
  ]);
});

test("outputs cannot share a sheet, or publish half a workbook", async () => {
  const run = (statements: string) => new Playpen({ ...FILES, "src/p.strm": `in x -> a\n${statements}` });
  await run("out a -> b.xlsx sheet=S\nout a -> b.xlsx sheet=s").runFails("give each output its own sheet=");
  await run("out a -> b.xlsx sheet=S name=s\nout a -> b.xlsx\nout a -> y getsig=s").runFails("wait for both");
  run("out a -> b.xlsx sheet=a/b").fails("must be 1 to 31 characters", "queues");
  run("out a -> b.xls").fails(".xls files are not supported", "queues");
  await run("out a -> b.xlsx")
    .write({ "input/x.csv": `c,n,d,b\n${"x".repeat(32_768)},,,\n` })
    .runFails("a cell holds 32,767");
});

test("an array formula with no result, and an error value, are refused for any field", async () => {
  const cells = `${row("k", "n")}<row r="2"><c r="A2"><v>1</v></c><c r="B2"><f t="array" ref="B2:B3">X</f></c></row><row r="3"><c r="A3"><v>1</v></c><c r="B3"><v>0</v></c></row>`;
  const pen = new Playpen({
    ...schema({ a: "k:int n:num" }),
    "src/p.strm": "in x.xlsx -> a on_error=reject\nout a -> y",
    "x.xlsx": await workbook({ Data: cells + row(1, 5) }),
  });
  await pen.runs();
  deepStrictEqual(pen.read("output/p/y.csv"), "k,n\n1,5\n");
  const broken = column("c", '<c t="e"><v>#REF!</v></c>');
  assertHas(await messageOf(() => read("c", broken)), /cell B2.*the error #REF!.*na="#REF!"/);
  deepStrictEqual(await read("c", broken, {}, { na: "#REF!" }), [null]);
});

test("a strict workbook's dates, times and durations are read to the millisecond", async () => {
  const iso = (text: string, style = 0) => `<c t="d" s="${style}"><v>${text}</v></c>`;
  const times = [
    iso("2009-01-01T11:00:00.00000020954757600"),
    iso("2009-01-01T23:59:59.9999998"),
    iso("10:30:00"),
    iso("PT0H17M0.000S", STYLE.time),
  ];
  deepStrictEqual(
    await read("t", column("t", ...times)),
    ["2009-01-01T11:00", "2009-01-02T00:00", "1970-01-01T10:30", "1970-01-01T00:17"].map(
      (start) => `${start}:00.000000Z`,
    ),
  );
  deepStrictEqual(await read("n", column("n", iso("PT36H"))), [1.5]);
});

test.run();
