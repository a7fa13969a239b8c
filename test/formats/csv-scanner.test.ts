import { deepStrictEqual } from "node:assert";
import { readdirSync, readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { random } from "../bench/loans.js";
import { ALL_TYPES, rowsOf, VALUES } from "../support/arbitraries.js";
import { testWithData } from "../support/needs.js";
import { assertHas, DATA, messageOf, Playpen, schema } from "../support/playpen.js";
import { readBytes } from "../support/read.js";

const pen = new Playpen(schema({ text: "x:char y:char z:char", all: ALL_TYPES, one: "n:num" }));
const { TextQueue, AllQueue, OneQueue } = await pen.queues();

const bare = fc.string({ unit: fc.constantFrom("a", "é", "😀", " ", "1", "'"), maxLength: 16 });
const quoted = fc
  .string({ unit: fc.constantFrom("a", "Ł", " ", '""', ",", ";", "\n", "\r\n", "\r"), maxLength: 16 })
  .map((text) => `"${text}"`);
const line = fc.array(fc.oneof(bare, quoted), { minLength: 3, maxLength: 3 });
const file = fc.record({
  lines: fc.array(fc.tuple(line, fc.constantFrom("\n", "\r\n", "\r")), { maxLength: 5 }),
  delimiter: fc.constantFrom(",", ";", "\t", "|"),
  trim: fc.boolean(),
  bom: fc.constantFrom("", "\ufeff"),
  endsOpen: fc.boolean(),
});

test("the reader agrees with csv-parse at every chunk size", async () => {
  const property = fc.asyncProperty(file, async ({ lines, delimiter, trim, bom, endsOpen }) => {
    const body = lines.map(
      ([cells, end], at) => cells.join(delimiter) + (endsOpen && at === lines.length - 1 ? "" : end),
    );
    const text = `${bom}x${delimiter}y${delimiter}z\n${body.join("")}`;
    const cast = (value, { quoting }) => (value === "" && !quoting ? null : value);
    const expected = parse(text, {
      bom: true,
      columns: true,
      delimiter,
      trim,
      cast,
      record_delimiter: ["\r\n", "\n", "\r"],
    });
    const starts = body.map((_, at) => 1 + `x\n${body.slice(0, at).join("")}`.split(/\r\n|\n|\r/).length - 1);
    for (let size = 1; size <= Buffer.byteLength(text); size++) {
      const { rows, places } = await readBytes(
        TextQueue,
        text,
        { trim: String(trim), keep_empty: "true" },
        size,
      );
      deepStrictEqual(rows, expected);
      deepStrictEqual(places, starts);
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
});

test("past the opening rows too, the chunk size changes nothing", async () => {
  const lines = fc.sample(line, { seed: 5, numRuns: 2500 }).map((cells) => `${cells.join(",")}\r\n`);
  const text = `x,y,z\r\n${lines.join("")}`;
  const cast = (value, { quoting }) => (value === "" && !quoting ? null : value);
  const expected = parse(text, { columns: true, trim: true, cast, record_delimiter: "\r\n" });
  for (const size of [1, 2, 3, 5, 7, 64, 1000])
    deepStrictEqual((await readBytes(TextQueue, text, { keep_empty: "true" }, size)).rows, expected);
});

test("what writeCsv writes, readCsv reads back exactly", async () => {
  const property = fc.asyncProperty(
    rowsOf(ALL_TYPES),
    fc.constantFrom("a.csv", "a.csv.gz"),
    async (rows, name) => {
      await AllQueue.writeCsv(pen.path(name), rows);
      const again: unknown[] = [];
      for await (const row of AllQueue.readCsv(pen.path(name))) again.push(row);
      deepStrictEqual(again, rows);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 200 });
});

test("numbers are written in their shortest form, and read to the nearest double", async () => {
  const next = random(6);
  const ordinary = Array.from({ length: 100_000 }, (_, at) => {
    const value = (next() + next() / 2 ** 31) * 10 ** ((at % 23) - 6);
    return at % 3 === 0 ? Number(value.toPrecision(1 + (at % 17))) : value;
  });
  const edges = Array.from({ length: 120 }, (_, at) => [2 ** (at - 60), 10 ** ((at % 24) - 7)]).flat();
  const values = [
    ...fc.sample(VALUES.num, { seed: 6, numRuns: 20_000 }),
    ...ordinary,
    ...edges.flatMap((edge) => [edge, edge * (1 + 2 ** -52), edge * (1 - 2 ** -53)]),
  ];
  await OneQueue.writeCsv(
    pen.path("n.csv"),
    values.map((n) => ({ n })),
  );
  deepStrictEqual(
    pen.read("n.csv").split("\n").slice(1, -1),
    values.map((n) => (Object.is(n, -0) ? "-0" : String(n))),
  );
  const digits = (most: number) =>
    Array.from({ length: 1 + Math.floor(next() * most) }, () => Math.floor(next() * 10)).join("");
  const texts = [
    ...Array.from(
      { length: 60_000 },
      (_, at) => `${at % 2 ? "-" : ""}${at % 3 ? digits(12) : 0}.${digits(24)}`,
    ),
    ...ordinary.map(String),
    // Each of these lies half-way between two doubles, or just beside that.
    ...["03125", "031251", "09375", "093749"].map((fraction) => `${2 ** 48}.${fraction}`),
  ];
  deepStrictEqual(
    (await readBytes(OneQueue, `n\n${texts.join("\n")}`, { truncate: "true" })).rows,
    texts.map((text) => ({ n: Number(text) })),
  );
});

test("days, times and whole numbers of any size, are written as JavaScript writes them", async () => {
  const { EachQueue } = await new Playpen(schema({ each: "d:date t:datetime i:int" })).queues();
  const next = random(7);
  const rows = Array.from({ length: 50_000 }, (_, at) => {
    const time = new Date(Date.parse("0001-01-01") + (at * 72 + next()) * 86_400_000).toISOString();
    const whole = BigInt(Number((next() * 10 ** (at % 19)).toPrecision(1 + (at % 17))).toFixed(0));
    return { d: time.slice(0, 10), t: time.replace("Z", `${101 + (at % 899)}Z`), i: at % 2 ? whole : -whole };
  });
  await EachQueue.writeCsv(pen.path("each.csv"), rows);
  const lines = pen.read("each.csv").split("\n").slice(1, -1);
  deepStrictEqual(
    lines,
    rows.map((row) => Object.values(row).join()),
  );
  deepStrictEqual((await readBytes(EachQueue, pen.read("each.csv"))).rows, rows);
});

test("writeCsv leaves the old file when a row is bad", async () => {
  pen.write({ "keep/old.csv": "old" });
  assertHas(
    await messageOf(() => OneQueue.writeCsv(pen.path("keep/old.csv"), [{ n: 1 }, { n: "2" }])),
    /row 2 of .*field "n"/,
  );
  assert.equal(pen.tree("keep"), { "old.csv": "old" });
});

testWithData("csv-spectrum", async () => {
  const names = readdirSync(`${DATA}/csv-spectrum/csvs`).map((name) => name.replace(".csv", ""));
  const expected = names.map((name) =>
    JSON.parse(readFileSync(`${DATA}/csv-spectrum/json/${name}.json`, "utf8")),
  );
  const tables = expected.map(([row], at) => [
    `t${at}`,
    Object.keys(row)
      .map((key) => `${key}:char`)
      .join(" "),
  ]);
  const queues = await new Playpen(schema(Object.fromEntries(tables))).queues();
  assert.ok(names.length > 10);
  for (const [at, name] of names.entries()) {
    const bytes = readFileSync(`${DATA}/csv-spectrum/csvs/${name}.csv`);
    for (const size of [1, 65_536])
      deepStrictEqual((await readBytes(queues[`T${at}Queue`], bytes, {}, size)).rows, expected[at], name);
  }
});

test.run();
