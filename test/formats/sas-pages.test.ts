import { deepStrictEqual, ok } from "node:assert";
import { test } from "uvu";
import { expandRdc, expandRle } from "../../runtime/connectors/sas/decompress.js";
import { sas as sasFormat } from "../../runtime/connectors/sas/connector.js";
import { assertHas, messageOf } from "../support/playpen.js";
import { readSas, sasSource } from "../support/read-sas.js";
import { sasHeader, sasPage, sasRow, sasSubheaders, writeSas } from "../support/sas.js";

const hex = (digits: string) => Buffer.from(digits, "hex");
const COLUMNS = [{ name: "n" }, { name: "m" }];
const row = (n: number | Buffer) => sasRow(COLUMNS, [n, 0]);
const compressed = (n: number) => Buffer.concat([hex("87"), row(n).subarray(0, 8), hex("f6")]);
const file = (...pages: Buffer[]) => sasSource([sasHeader(pages.length), ...pages]);
const numbersOf = async (source) => (await readSas(source, [["n", "num"]])).flat();

function checkExpands(expand: typeof expandRle, input: Buffer, wanted: string) {
  const output = Buffer.alloc(wanted.length, "?");
  ok(expand(input, output), input.toString("hex", 0, 4));
  deepStrictEqual(output.toString(), wanted);
  ok(!expand(input, Buffer.alloc(wanted.length + 1)) && !expand(input, Buffer.alloc(wanted.length - 1)));
  ok(!expand(input.subarray(0, -1), output));
}

test("every RLE command", () => {
  for (const [command, size] of [
    ["0102", 322],
    ["1102", 4418],
    ["21", 97],
    ["81", 2],
    ["91", 18],
    ["a1", 34],
    ["b1", 50],
  ] as const) {
    const text = "abc".repeat(size).slice(0, size);
    checkExpands(expandRle, Buffer.concat([hex(command), Buffer.from(text)]), text);
  }
  const runs = [
    ["410278", "x", 276],
    ["5102", "@", 275],
    ["6102", " ", 275],
    ["7102", "\0", 275],
    ["c178", "x", 4],
    ["d1", "@", 3],
    ["e1", " ", 3],
    ["f1", "\0", 3],
  ] as const;
  for (const [command, filler, size] of runs) checkExpands(expandRle, hex(command), filler.repeat(size));
  ok(!expandRle(hex("30"), Buffer.alloc(0)));
});

test("every RDC command", () => {
  checkExpands(expandRdc, hex("80000178"), "xxxx");
  checkExpands(expandRdc, hex("8000110278"), "x".repeat(52));
  checkExpands(expandRdc, hex("1000616263200002"), "abc".repeat(7));
  checkExpands(expandRdc, hex("10006162635000"), "abcabcab");
  ok(!expandRdc(hex("80003000"), Buffer.alloc(3)));
});

test("compressed, plain, deleted and moved rows keep their order", async () => {
  const subheaders = sasSubheaders(COLUMNS, 6);
  subheaders[0].bytes[56] = 1;
  const likeSubheader = hex("ffffffffffffef3f");
  const none = Buffer.alloc(0);
  const source = file(
    sasPage(0, [
      ...subheaders,
      { bytes: row(likeSubheader) },
      { bytes: none, stored: 3, to: [2, 3] },
      { bytes: compressed(99), stored: 5 },
      { bytes: none, stored: 3, to: [2, 2] },
      { bytes: compressed(4), stored: 4 },
    ]),
    sasPage(0x4000, [{ bytes: row(5) }, { bytes: row(3), stored: 2 }, { bytes: compressed(2), stored: 6 }]),
  );
  deepStrictEqual(await numbersOf(source), [likeSubheader.readDoubleLE(), 2, 3, 4, 5]);
});

test("rows deleted from a data page are left out", async () => {
  const subheaders = sasSubheaders(COLUMNS, 10);
  subheaders[0].bytes[56] = 2;
  const page = sasPage(0x180, [], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(row));
  page[24] = 100;
  page.set([0x40, 0x80], 40 + 160 + 100);
  deepStrictEqual(await numbersOf(file(sasPage(0, subheaders), page)), [0, 2, 3, 4, 5, 6, 7, 9]);
});

test("names may follow the rows, which takes a second pass only in a long file", async () => {
  for (const [pages, passes] of [
    [2, 1],
    [80, 2],
  ]) {
    const subheaders = sasSubheaders(COLUMNS, pages + 1);
    const text = subheaders.splice(2, 1);
    const data = Array.from({ length: pages }, (_, at) => sasPage(0x100, [], [row(at + 1)]));
    const source = file(sasPage(0x200, subheaders, [row(0)]), ...data, sasPage(0x400, text));
    deepStrictEqual(await numbersOf(source), [...Array(pages + 1).keys()]);
    deepStrictEqual([source.passes, source.open], [passes, 0]);
  }
});

test("columns may be described over many pages", async () => {
  const columns = Array.from({ length: 9000 }, (_, at) => ({ name: `x${at + 1}` }));
  const values = [...columns.keys()];
  deepStrictEqual(await readSas(sasSource(writeSas(columns, [values, values])), [["x", "array"]]), [
    [values],
    [values],
  ]);
});

test("the number of rows must be the one that the file states", async () => {
  for (const [stated, message] of [
    [3, "should have 3 rows, but has 2"],
    [1, "should have 1 row, but has more"],
  ] as const) {
    const source = file(sasPage(0x200, sasSubheaders(COLUMNS, stated), [row(1), row(2)]));
    assertHas(await messageOf(() => numbersOf(source)), message);
  }
});

test("limits", async () => {
  for (const [subheader, at, message] of [
    [0, 44, "longer than 16 MiB"],
    [1, 10, "more than 16,384 columns"],
  ] as const) {
    const subheaders = sasSubheaders(COLUMNS, 0);
    subheaders[subheader].bytes[at] = 1;
    assertHas(
      await messageOf(() => sasFormat.reader.columns(file(sasPage(0, subheaders)), {}, undefined as never)),
      message,
    );
  }
});

test.run();
