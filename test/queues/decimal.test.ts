import { deepStrictEqual, notDeepStrictEqual } from "node:assert";
import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { Decimal } from "playpen-gen/runtime";
import protobuf from "protobufjs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, messageOf, Playpen } from "../support/playpen.js";
import { testWithProgram } from "../support/servers.js";

const MODES = ["half-up", "half-even", "down", "floor", "ceiling"] as const;

const units = (digits: number) =>
  fc.oneof(
    fc
      .integer({ min: 1, max: digits })
      .chain((size) => fc.bigInt(1n - 10n ** BigInt(size), 10n ** BigInt(size) - 1n)),
    fc
      .constantFrom(
        0n,
        5n,
        -5n,
        25n,
        2n,
        2n ** 53n - 1n,
        2n ** 53n,
        -(2n ** 53n) - 1n,
        2n ** 49n,
        2n ** 63n,
        -(2n ** 64n),
      )
      .filter((each) => String(each).length <= digits),
  );
const text = fc
  .tuple(units(38), fc.oneof(fc.nat(4), fc.nat(38)))
  .map(([digits, places]) => `${digits}e-${places}`);
const double = fc.oneof(
  fc.double({ noNaN: true, min: -1e25, max: 1e25 }),
  fc.tuple(fc.integer(), fc.nat(6)).map(([digits, places]) => (digits * 10 + 5) / 10 ** places),
);

const ORACLE = `
import json, sys
from decimal import *
getcontext().prec = 500
getcontext().rounding = ROUND_05UP
modes = dict(zip(${JSON.stringify(MODES)}, [ROUND_HALF_UP, ROUND_HALF_EVEN, ROUND_DOWN, ROUND_FLOOR, ROUND_CEILING]))
shown = lambda value: f"{value if value else abs(value):f}"
def answers(a, b, x, places, mode):
    a, b = Decimal(a), Decimal(b)
    rounded = lambda value: shown(value.quantize(Decimal(1).scaleb(-places), modes[mode]))
    return [shown(a + b), shown(a - b), shown(a * b), rounded(a / b) if b else None, rounded(a), rounded(Decimal(x)), int(a.compare(b)), float(a)]
json.dump([answers(*case) for case in json.load(sys.stdin)], sys.stdout)`;

testWithProgram("python3", "apt-get install python3")(
  "arithmetic and rounding are those of Python's decimal",
  () => {
    const cases = fc.sample(
      fc.tuple(text, text, double.map(String), fc.oneof(fc.nat(4), fc.nat(38)), fc.constantFrom(...MODES)),
      { seed: 16, numRuns: 20_000 },
    );
    const { stdout } = spawnSync("python3", ["-c", ORACLE], {
      input: JSON.stringify(cases),
      encoding: "utf8",
      maxBuffer: 1 << 28,
    });
    const expected = JSON.parse(stdout);
    for (const [at, [first, second, x, places, mode]] of cases.entries()) {
      const [a, b] = [Decimal.from(first), Decimal.from(second)];
      const results = [
        a.plus(b),
        a.minus(b),
        a.times(b),
        b.equals(0n) ? null : a.dividedBy(b, places, mode),
        a.round(places, mode),
        Decimal.fromNumber(Number(x), places, mode),
      ];
      deepStrictEqual(
        [...results.map((each) => each && each.toString()), a.compare(b), a.toNumber()],
        expected[at],
        JSON.stringify(cases[at]),
      );
      for (const each of results) if (each) deepStrictEqual(each, Decimal.from(each.toString()));
    }
  },
);

test("a Decimal is never taken for a primitive, nor made from a number by accident", async () => {
  const [a, b] = [Decimal.from("1.50"), Decimal.from("2.00")] as never[] as number[];
  for (const misuse of [() => a + b, () => a < b, () => Number(a), () => Math.max(a, b)])
    assertHas(await messageOf(misuse), "the Decimal 1.50 cannot be used as a number");
  assertHas(await messageOf(() => Decimal.from(0.1 as never)), "(see Decimal.fromNumber), got 0.1");
  for (const bad of ["", ".", "1,5", "NaN", "1e99999999999", " 1"])
    assertHas(await messageOf(() => Decimal.from(bad)), "expected a decimal number");
  assertHas(await messageOf(() => Decimal.from("1").dividedBy("0.0", 2)), "cannot divide 1 by zero");
  assertHas(await messageOf(() => Decimal.fromNumber(NaN, 2)), "expected a finite number, got NaN");
  assertHas(await messageOf(() => Decimal.from("1.25").round(1, "up" as never)), "expected half-up");
  assert.is(JSON.stringify([a, Decimal.fromNumber(1.005, 2)]), '["1.50","1.01"]');
  notDeepStrictEqual(a, b);
});

const SIZES = [
  [1, 0],
  [4, 4],
  [9, 2],
  [15, 8],
  [18, 0],
  [18, 2],
  [18, 9],
  [19, 4],
  [38, 0],
  [38, 2],
  [38, 20],
  [38, 38],
];
const pen = new Playpen({
  "src/dictionary.csv": `name,type,values,min,max\n${SIZES.map(([p, s], at) => `f${at},decimal(${p},${s})\n`).join("")}m,decimal(6,2),,0\ngrade,char,A|B\npd,num,,0,1\nn,int,,-1,9007199254740993\nday,date,,2020-01-01\n`,
  "src/tables.csv": `name\nall\n${SIZES.map((_, at) => `f${at}\n`).join("")}\nruled\nm\ngrade\npd\nn\nday\n`,
});
const { AllQueue, RuledQueue } = await pen.queues();

test("any value of any size comes back from bytes and from CSV", async () => {
  const row = fc.record(
    Object.fromEntries(
      SIZES.map(([p, s], at) => [
        `f${at}`,
        fc.option(units(p).map((digits) => Decimal.fromUnits(digits, s))),
      ]),
    ),
    { noNullPrototype: true },
  );
  const rows = fc.sample(row, { seed: 3, numRuns: 3000 });
  deepStrictEqual(AllQueue.unmarshal(AllQueue.marshal(rows)), rows);
  await AllQueue.writeCsv(pen.path("all.csv"), rows);
  assert.is(
    pen.read("all.csv").replace(/.*\n/, ""),
    rows.map((each) => `${Object.values(each).join(",")}\n`).join(""),
  );
  let at = 0;
  for await (const each of AllQueue.readCsv(pen.path("all.csv"))) deepStrictEqual(each, rows[at++]);
  assert.is(at, rows.length);
});

const good = { m: Decimal.from("0.00"), grade: "A", pd: 1, n: 9007199254740993n, day: "2020-01-01" };
const BREACHES: Array<[string, unknown, string]> = [
  ["m", Decimal.from("1.005"), "is 1.005, but decimal(6,2) has only 2 places"],
  ["m", Decimal.from("10000.00"), "is 10000.00, but decimal(6,2) has only 4 digits before the point"],
  ["m", Decimal.from("-0.01"), "is -0.01, but its min is 0"],
  ["grade", "a", 'is "a", which is not among its values: A, B'],
  ["pd", 1.0000000000000002, "is 1.0000000000000002, but its max is 1"],
  ["pd", NaN, "is NaN, but its min is 0"],
  ["n", 9007199254740994n, "is 9007199254740994, but its max is 9007199254740993"],
  ["day", "2019-12-31", "is 2019-12-31, but its min is 2020-01-01"],
];

test("rules hold both ways, also for bytes that another library has written", async () => {
  const { root } = protobuf.parse(pen.read("src/queues/queues.proto"));
  const Batch = root.lookupType("RuledBatch");
  const theirs = (row) =>
    Batch.encode(
      Batch.fromObject({
        rows: [{ ...row, m: String(row.m), n: String(row.n) }],
        schema: String(RuledQueue.table.id),
      }),
    ).finish();
  deepStrictEqual(RuledQueue.unmarshal(theirs({ ...good, m: "0E-8" })), [good]);
  for (const [field, value, problem] of BREACHES) {
    const row = { ...good, [field]: value };
    assertHas(
      await messageOf(() => RuledQueue.marshal([good, row])),
      `row 2 of ruled: field "${field}" ${problem}`,
    );
    assertHas(await messageOf(() => RuledQueue.unmarshal(theirs(row))), `row 1: field "${field}" ${problem}`);
    assertHas(await messageOf(() => RuledQueue.writeCsv(pen.path("x.csv"), [row])), problem);
  }
  assertHas(
    await messageOf(() => RuledQueue.unmarshal(theirs({ ...good, m: "1,5" }))),
    'must be a Decimal, or its digits as a string in JSON, got "1,5"',
  );
  assertHas(await messageOf(() => RuledQueue.marshal([{ ...good, m: 1.5 }])), "must be a Decimal");
});

test.run();
