import { cpSync, readdirSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { duck } from "../support/duckdb.js";
import { assertHas, node, Playpen, schema, tempFolder, until } from "../support/playpen.js";

function compare(a: string, b: string, ...args: string[]) {
  const { status, stdout, stderr } = new Playpen({ "a.csv": a, "b.csv": b }).gen(
    "diff",
    "a.csv",
    "b.csv",
    "--json",
    ...args,
  );
  const { comparisons: [result] = [], error } = JSON.parse(stdout);
  assert.is(status, error ? 2 : result.isSame ? 0 : 1, stderr);
  return { ...result, error };
}

const moves = ({ movers }) => movers.map(({ key, old, new: now, change }) => [...key, old, now, change]);

test("it counts rows, changes and totals, lists the largest movers, and writes every difference", () => {
  const pen = new Playpen({
    "a.csv": "id,amount,grade,gone\n1,100.10,A,x\n2,0.1,B,x\n3,7,C,x\n4,1,D,x\n",
    "b.csv": "Report\n\nGRADE;Amount;ID;fresh\nA;100,11;1;y\nE;0,3;2;y\nD;1;4;y\nF;1000,5;5;y\n",
  });
  const { status, stdout } = pen.gen("diff", "a.csv", "b.csv", "--key", "id", "--out", "all.csv");
  assert.is(status, 1);
  assert.is(
    stdout,
    `a.csv -> b.csv, by id
  4 rows -> 4: 1 added, 1 removed, 2 changed, 1 the same
  Only a.csv has the column gone
  Only b.csv has the column fresh
  Added: 5
  Removed: 3

  column  changes  old total  new total   change
  amount        2      108.2   1,101.91  +993.71
  grade         1

  Largest changes in amount
    id    old     new  change
    2     0.1     0.3    +0.2
    1   100.1  100.11   +0.01

  First changes in grade
    id  old  new
    2   B    E
all.csv has the differences, except any in the column gone, the column fresh
`,
  );
  assert.is(
    pen.read("all.csv"),
    `difference,id,column,old,new,change
changed,1,amount,100.1,100.11,0.01
changed,2,amount,0.1,0.3,0.2
changed,2,grade,B,E,
removed,3,amount,7,,
removed,3,grade,C,,
added,5,amount,,1000.5,
added,5,grade,,F,
`,
  );
  assertHas(pen.gen("diff", "a.csv", "b.csv", "--out", "a.csv").stderr, "--out would replace a.csv");
  assert.is(pen.gen("diff", "a.csv", "a.csv", "--key", "id").status, 0);
});

test("it is exact for whole numbers and decimals, whatever the other side's type", () => {
  const { columns } = compare(
    "id,n,d,mixed\n9007199254740993,9223372036854775807,12345678901234567890.01,0.5\n9007199254740992,9007199254740993,1,9007199254740992\n",
    "id,n,d,mixed\n9007199254740993,-9223372036854775807,12345678901234567890.015,1\n9007199254740992,9007199254740992,1.000,9007199254740993\n",
    "--key=id",
  );
  assert.equal(
    columns.map(({ changes, total }) => [changes, total.change]),
    [
      [2, "-18446744073709551615"],
      [1, "0.005"],
      [2, "1.5"],
    ],
  );
});

/** A file with a row for each of some values, which are set apart by spaces. */
const numbered = (values: string) =>
  `id,x\n${values
    .split(" ")
    .map((value, at) => `${at},${value}\n`)
    .join("")}`;

test("changes to NaN leave room for the largest changes of numbers", () => {
  const listed = (values: string) =>
    moves(compare(numbered("0.5 1 1 1 1 1 1 1 1 1 1"), numbered(values), "--key", "id").columns[0])
      .map((move) => move.at(-1))
      .join(" ");
  assert.is(listed("NaN NaN NaN NaN NaN NaN 2 3 4 5 6"), "NaN 5 4 3 2");
  assert.is(listed("NaN NaN NaN NaN NaN NaN 2 1 1 1 1"), "NaN NaN NaN NaN 1");
});

test("a total has the digits that its terms are sure of, and a note gives it without NaN", () => {
  const totals = (a: string, b: string) => compare(numbered(a), numbered(b), "--key=id");
  assert.equal(totals("1e+13 -1e+13 0.04", "0.1 0.2 -0.3").columns[0].total.old, "0.04");
  assert.equal(totals("1e+13 -1e+13 0.04", "0.1 0.2 -0.3").columns[0].total.new, "0");
  const { columns, notes } = totals("1.5 NaN 2", "2.5 NaN 2");
  assert.equal(columns[0].total, { old: "NaN", new: "NaN", change: "1" });
  assert.equal(notes, ["the finite values of x add up to 3.5 before, and 4.5 after"]);
});

test("a column of nothing but missing values takes the other side's type, and NA may still be a code", () => {
  const changes = (old: string, now: string, ...options: string[]) => {
    const [a = "", b = ""] = [old, now].map((cells) => `id,v\n1,${cells.replace("|", "\n2,")}\n`);
    const [{ changes: found, total }] = compare(a, b, "--key=id", ...options).columns;
    return [found, total?.change].join();
  };
  assert.is(changes("ND|ND", "|", "na=ND"), "0,");
  assert.is(changes("ND|ND", "|5.5", "na=ND"), "1,5.5");
  assert.is(changes("|5.5", "NA|NULL"), "1,-5.5");
  assert.is(changes("NA|NA", "|2025-01-31"), "1,");
  assert.is(changes("NA|NA", "|", "na=ND"), "2,");
  assert.is(changes("NA|NA", "NA|EU"), "1,");
  assert.is(changes("ND|A", "|A", "a.na=ND,it's"), "0,");
  assert.is(changes("ND|A", "|A", "b.na=ND"), "1,");
});

/** Two rows, in which each column holds its own number, plus some change in every hundredth. */
function wide(columns: number, change: number) {
  const all = [...Array(columns).keys()];
  const row = all.map((at) => at + (at % 2) / 2 + (at % 100 === 99 ? change : 0)).join();
  return `id,${all.map((at) => `x${at}`).join()}\na,${row}\nb,${row}\n`;
}

test("each column of a wide file has its own count and totals", () => {
  const { columns } = compare(wide(600, 0), wide(600, 3), "--key=id");
  assert.equal(
    columns.map(({ changes, total }) => [changes, Number(total.old), Number(total.change)]),
    [...Array(600).keys()].map((at) => [at % 100 === 99 ? 2 : 0, 2 * at + (at % 2), at % 100 === 99 ? 6 : 0]),
  );
});

test("Ctrl-C stops the comparison itself, and leaves nothing behind", async () => {
  const pen = new Playpen({ "a.csv": wide(2000, 0), "b.csv": wide(2000, 1) });
  const TMPDIR = tempFolder();
  pen.env = { TMPDIR };
  const diff = pen.start("diff", "a.csv", "b.csv", "--key=id");
  await until("it has started", () => readdirSync(TMPDIR).length > 0);
  await setTimeout(1000);
  diff.child.kill("SIGINT");
  assert.equal([await diff.ended, diff.stdout, readdirSync(TMPDIR)], [2, "", []]);
  assertHas(diff.stderr, "interrupted");
});

test("--out has its rows in the order of the key, however many they are", () => {
  const ids = [...Array(400_000).keys()];
  const file = (value: number) =>
    `id,x\n${ids.map((id) => `${(id * 7919) % ids.length},${value}\n`).join("")}`;
  const pen = new Playpen({ "a.csv": file(1), "b.csv": file(2) });
  pen.gen("diff", "a.csv", "b.csv", "--key=id", "--out=all.csv");
  const lines = pen.read("all.csv").split("\n").slice(1, -1);
  assert.equal(
    [lines.length, lines.findIndex((line, id) => line !== `changed,${id},x,1,2,1`)],
    [ids.length, -1],
  );
});

test("--ignore leaves columns out, and says so", () => {
  const [a, b] = [
    "id,as of,x,old\n1,2025-03-31,1,a\n2,2025-03-31,2,b\n",
    "id,as of,x\n1,2025-04-30,1\n2,2025-04-30,2\n",
  ];
  for (const key of [["--key=id"], []]) {
    const { isSame, notes } = compare(a, b, ...key, "--ignore=as_of,old");
    assert.equal([isSame, notes], [true, ["as_of is ignored", "old is ignored"]]);
  }
  assert.is(compare(a, b.replace(",2\n", ",3\n"), "--key=id", "--ignore=as_of").rows.changed, 1);
  assertHas(compare(a, b, "--ignore=asoff").error, /no column "asoff" for --ignore.*as of/);
  assertHas(compare(a, b, "--key=id", "--ignore=id").error, '"id" is in the key');
  assertHas(compare(a, b, "--ignore=id,x,as_of").error, "leaves no column");
});

test("it says where a tolerance or an option does not apply", () => {
  const [note] = compare(
    "id,x\n1,1.5\n2,1e8\n",
    "id,x\n1,1.501\n2,3\n",
    "--key=id",
    "--tolerance=0.01",
  ).notes;
  assert.match(note, /^x is compared as text: .*\. The tolerance does not apply to it$/);
  const pen = new Playpen({ "a.csv": "id\n1\n", "b.jsonl": '{"id":1}\n' });
  assertHas(
    pen.gen("diff", "a.csv", "b.jsonl", "trim=false").stderr,
    "For one file alone, write a.trim= or b.trim=",
  );
});

test("it tells missing from zero, from NaN and from empty text, whatever the tolerance", () => {
  const { columns, rows } = compare(
    'id,x,t\na,,\nb,0,""\nc,NaN,x\nd,NaN,x\ne,1.5,x\n,1,x\n',
    'id,x,t\na,0,""\nb,NaN,""\nc,,x\nd,NaN,x\ne,1.51,x\n,1,x\n',
    "--key=id",
    "--tolerance=0.01",
  );
  assert.equal(rows, { old: 6, new: 6, added: 0, removed: 0, changed: 3 });
  assert.equal(moves(columns[0]), [
    ["b", "0", "NaN", "NaN"],
    ["c", "NaN", null, null],
    ["a", null, "0", null],
  ]);
  assert.equal(moves(columns[1]), [["a", null, "", null]]);
});

test("a key that repeats or is absent, and a bad argument, are named", () => {
  const good = "id,x\n1,1\n2,2\n";
  assert.is(
    compare(good, "id,x\n1,1\n2,2\n1,3\n", "--key=id").error,
    "the key id=1 is in b.csv twice: at b.csv:2, and at b.csv:4",
  );
  for (const [rows, key] of [
    ["1,1\n2,2\n1,1", 1],
    ["3,1\n2,2\n3,1", 3],
    [",1\n2,2\n,1", "missing"],
  ]) {
    assertHas(
      compare(`id,x\n${rows}\n`, good, "--key=id").error,
      `id=${key} is in a.csv twice: at a.csv:2, and at a.csv:4`,
    );
    assertHas(compare(`id,x\n${rows}\n`, `id,x\n${rows}\n`, "--key=id").error, `id=${key} is in`);
  }
  assertHas(compare(good, "code,x\n1,1\n", "--key=id").error, 'b.csv has no column "id"');
  assertHas(compare("id,x,y\n1,1,1\n2,2,2\n3,3,3\n4,4", good).error, "may have been cut short");
  assertHas(compare(good, "p,q\n1,1\n").error, "no column in common");
  assertHas(compare(good, good, "--tolerance=-1").error, "--tolerance takes a number");
  assertHas(compare(good, "id,x\n1,1,1\n2,2\n3,3\n").error, "b.csv:2");
});

test("Parquet files give what their CSV copies do, and a bad value or a repeated key is named by its row", async () => {
  const pen = new Playpen();
  const save = (name: string, select: string) => duck(`copy (${select}) to '${pen.path(name)}'`);
  const rows = (
    n: number,
  ) => `select i::int as id, 'é' || i % ${n} as t, i % ${n} = 0 as b, date '2025-01-01' + (i % ${n})::int as d,
    timestamp '2025-01-01 10:00:00' + to_seconds(i % ${n}) as s, nullif(i % ${n}, 1) / 4 as x, i % ${n} as n from range(${n}, ${n + 9}) t(i)`;
  const differences = async (ending: string) => {
    await save(`a.${ending}`, rows(3));
    await save(`b.${ending}`, rows(4));
    const { stdout } = pen.gen("diff", `a.${ending}`, `b.${ending}`, "--key=id", "--out=all.csv");
    return stdout.replace(/.*/, "") + pen.read("all.csv");
  };
  assert.is(await differences("parquet"), await differences("csv"));
  assertHas(pen.read("all.csv"), "changed,5,x,0.5,,");

  await save("far.parquet", `select * replace (if(id = 5, date '12000-01-01', d) as d) from (${rows(3)})`);
  await save("twice.parquet", `${rows(3)} union all ${rows(4)}`);
  const refusal = (name: string) => pen.gen("diff", name, "a.parquet", "--key=id").stderr;
  assertHas(refusal("far.parquet"), 'far.parquet, row 3: column "d"');
  assertHas(refusal("twice.parquet"), "id=4 is in twice.parquet twice");
});

test("a change that no decimal holds is refused, with its column and values", async () => {
  const [pen, most] = [new Playpen(), `${"9".repeat(36)}.99`];
  for (const [name, sign] of [
    ["a", ""],
    ["b", "-"],
  ])
    await duck(
      `copy (select 1 as id, '${sign}${most}'::decimal(38, 2) as "it's") to '${pen.path(`${name}.parquet`)}'`,
    );
  const { status, stderr } = pen.gen("diff", "a.parquet", "b.parquet", "--key=id");
  assert.is(status, 2);
  assertHas(stderr, `"it's" changes from ${most} to -${most}, by more than the 38 digits`);
});

test("a num beside a decimal counts as its shortest text, whatever the decimal's places", async () => {
  const pen = new Playpen();
  const changes = async (type: string, exact: string, doubles: string, ...args: string[]) => {
    for (const [name, list] of [
      ["a", `[${exact}]::${type}[]`],
      ["b", `[${doubles}]::double[]`],
    ])
      await duck(
        `copy (select unnest([1, 2]) as id, unnest(${list}) as v) to '${pen.path(`${name}.parquet`)}'`,
      );
    const { stdout } = pen.gen("diff", "a.parquet", "b.parquet", "--key=id", "--json", ...args);
    return moves(JSON.parse(stdout).comparisons[0].columns[0]).map(([id, , , change]) => [
      id,
      Number(change),
    ]);
  };
  for (const type of ["decimal(12, 2)", "decimal(38, 10)"])
    assert.equal(await changes(type, "0.3, 0.1", "'0.30000000000000004', '0.1'"), [["1", 4e-17]]);
  const large = "1234567890123456.78, 0.10";
  assert.equal(await changes("decimal(38, 2)", large, large), [["1", 0.02]]);
  assert.equal(await changes("decimal(38, 2)", large, large, "--tolerance=1"), []);
  assert.equal(await changes("decimal(12, 2)", "1, 0.1", "'NaN', '0.1'"), [["1", NaN]]);
  for (const type of ["decimal(18, 2)", "bigint"])
    assert.equal(await changes(type, "900000, 0", "'900000', '1.2345678901234566e-18'"), [
      ["2", 1.23456789012346e-18],
    ]);
  assert.equal(await changes("decimal(38, 2)", large, "'1234567890123456.8', '1e-20'"), [
    ["2", -0.1],
    ["1", 0.02],
  ]);
  assert.equal(await changes("double", "1, 1.2345e-14", "1, 1.2e-14"), [["2", -3.45e-16]]);
});

test("totals of many places are exact, and floats of 32 bits and unlisted columns are pointed out", async () => {
  const long = (last: string) =>
    `id,x\n${[1, 2, 3].map((id) => `${id},${id < 3 ? "9000" : last}.${"0".repeat(33)}${id}\n`).join("")}`;
  assert.equal(compare(long("9000"), long("-0"), "--key=id").columns[0].total, {
    old: `27000.${"0".repeat(33)}6`,
    new: `18000.${"0".repeat(34)}`,
    change: `-9000.${"0".repeat(33)}6`,
  });
  const names = Array.from({ length: 14 }, (_, at) => `c${at + 1}`);
  const pen = new Playpen({
    "a.csv": `id,${names.join()},span\n1,${names.map(() => 0.45).join()},2 days 13:59:38\n`,
  });
  await duck(
    `copy (select 1 id, ${names.map((name) => `0.45::float ${name}`).join()}, 'x' span) to '${pen.path("b.parquet")}'`,
  );
  const { stdout } = pen.gen("diff", "a.csv", "b.parquet", "--key=id");
  assertHas(stdout, "c1 holds 32-bit floats in b.parquet");
  assertHas(stdout, "lists the changes in c13, c14, span too");
  assert.not.match(stdout, "two-digit");
});

test("times finer than a microsecond are compared once truncate is given", async () => {
  const pen = new Playpen();
  await duck(
    `copy (select 1 id, '2025-01-01 00:00:00.000000001'::timestamp_ns t) to '${pen.path("a.parquet")}'`,
  );
  assertHas(pen.gen("diff", "a.parquet", "a.parquet").stderr, "the truncate flag");
  assertHas(pen.ok("diff", "a.parquet", "a.parquet", "truncate").stdout, "no differences");
});

test("a large file has the types of all its values, however late one comes", () => {
  const filler = "x".repeat(200);
  const rows = Array.from(
    { length: 80_000 },
    (_, at) => `${at},${at % 90},${at}.50,2025-01-01,true,${filler}\n`,
  ).join("");
  const late = (old: string, now: string) => {
    const [a = "", b = ""] = [old, now].map((cells) => `id,n,x,d,b,t\n${rows}-1,${cells},t\n`);
    const { columns, error } = compare(a, b, "--key=id", "footer=0");
    return (
      error ??
      columns.flatMap(({ type, movers }) => movers.map((each) => `${type} ${each.old} ${each.new}`)).join()
    );
  };
  assert.is(late("7,1.50,2025-01-01,true", "8,1.5,2025-01-01,true"), "int 7 8");
  assert.is(late("7,1.5,2025-01-01,true", "007,1.5,2025-01-01,true"), "char 7 007");
  assert.is(late("7,01.50,2025-01-01,true", "7,1.50,2025-01-01,true"), "char 01.50 1.50");
  assert.is(late("7,1.5,2025-01-01,t", "7.5,1.5,2025-01-01,true"), "num 7 7.5,char t true");
  const numbers = (old: string, now: string) => late(`7,${old},2025-01-01,true`, `7,${now},2025-01-01,true`);
  assert.is(numbers("1e-05", "0.30000000000000004"), "num 0.00001 0.30000000000000004");
  assertHas(
    numbers("0.1", "0.10000000000000000001"),
    "decimal(38,20) 0.10000000000000000000 0.10000000000000000001",
  );
  assert.is(numbers("12e3", "12000"), "char 12e3 12000");
  const coded = compare(`id,n,x,d,b,t\n${rows}-1,007,1,,,t\n`, "id,n\n1,A\n", "--key=id", "footer=0");
  assert.equal(coded.notes, []);
  assertHas(late("7,1.5,2025-01-01,true", "7,1.5,2025-01-01,true,,,x"), "b.csv:80002");
});

test("a key that only a late row of a large JSON file has is a column", () => {
  for (const value of ["1", '"x"']) {
    const rows = `{"a":${value},"t":"${"x".repeat(200)}"}\n`.repeat(80_000);
    const pen = new Playpen({
      "a.jsonl": `${rows}{"a":${value}}\n`,
      "b.jsonl": `${rows}{"a":${value},"late":null}\n`,
    });
    const [{ addedColumns }] = JSON.parse(pen.gen("diff", "a.jsonl", "b.jsonl", "--json").stdout).comparisons;
    assert.equal(addedColumns, ["late"]);
  }
  const rows = Array.from({ length: 80_000 }, (_, at) => `{"a":${at},"t":"${"x".repeat(200)}"}\n`).join("");
  const pen = new Playpen({ "a.jsonl": `${rows}{"a":0,"p":1}\n`, "b.jsonl": `${rows}{"a":0,"q":2}\n` });
  const counts = (...args: string[]) =>
    JSON.parse(pen.gen("diff", ...args, "--json").stdout).comparisons[0].rows;
  assert.is(counts("a.jsonl", "b.jsonl", "columns=p=q").added, 1);
  assert.is(counts("a.jsonl", "a.jsonl", "--key=a,p").old, 80_001);
});

test("codes keep their zeros, a stray word is told, and with no key whole rows are compared", () => {
  assert.equal(compare("id,x\n007,1\n8,1\n", "id,x\n7,1\n8,1\n", "--key=id").rows, {
    old: 2,
    new: 2,
    added: 1,
    removed: 1,
    changed: 0,
  });
  assertHas(
    compare("id,x\n1,1\n2,2\n3,3\n", "id,x\n1,1\n2,2\n3,oops\n", "--key=id").notes[0],
    "x is compared as text",
  );
  const { rows, examples } = compare("k,x\na,1\na,1\nb,2\n", "k,x\nb,2\na,1\nc,\n");
  assert.equal([rows.added, rows.removed, examples], [1, 1, { added: [["c", null]], removed: [["a", "1"]] }]);
  const copies = compare("k,x\na,NaN\na,NaN\na,NaN\nb,\nc,0\n", "k,x\nb,\nb,\na,NaN\nb,\nb,\nc,-0.0\n");
  assert.equal([copies.rows.added, copies.rows.removed], [3, 2]);
  assert.is(compare("id,x\n", "id,x\n1,2.5\n", "--key=id").columns[0].total.change, "2.5");
});

test("it agrees with a model, and the same rows in another format are no change", async () => {
  const table = fc.uniqueArray(fc.tuple(fc.nat(400), fc.nat(2), fc.option(fc.integer({ min: -3, max: 3 }))), {
    selector: ([a, b]) => `${a} ${b}`,
    minLength: 500,
    maxLength: 700,
  });
  for (const [a, b] of fc.sample(fc.tuple(table, table), { seed: 19, numRuns: 3 })) {
    const text = (rows) =>
      `a,b,x\n${rows.map(([p, q, cents]) => `${p},${q},${cents === null ? "" : (100_000 + cents) / 100}\n`).join("")}`;
    const [old, now] = [a, b].map((rows) => new Map(rows.map(([p, q, cents]) => [`${p} ${q}`, cents])));
    const shared = [...old].filter(([key]) => now.has(key)).map(([key, cents]) => [cents, now.get(key)]);
    const sum = (rows) =>
      rows.reduce((total, [, , cents]) => total + (cents === null ? 0 : 100_000 + cents), 0);
    const { rows, columns } = compare(text(a), text(b), "--key=a,b", "--tolerance=0.01");
    const changed = shared.filter(
      ([x, y]) => x !== y && (x === null || y === null || Math.abs(x - y) > 1),
    ).length;
    assert.equal(rows, {
      old: a.length,
      new: b.length,
      added: b.length - shared.length,
      removed: a.length - shared.length,
      changed,
    });
    assert.equal(columns[0].total, {
      old: `${sum(a) / 100}`,
      new: `${sum(b) / 100}`,
      change: `${(sum(b) - sum(a)) / 100}`,
    });
  }
  const pen = new Playpen({
    "a.csv": "id,amount,rate,day,at,ok,code\n1,10.10,0.1,31/03/2025,2025-03-31,true,7\n",
  });
  const select =
    "select 1 id, 10.1::decimal(9, 2) amount, 0.1::double rate, date '2025-03-31' as day, timestamp '2025-03-31' as \"at\", true ok, '7' code";
  await duck(`copy (${select}) to '${pen.path("b.parquet")}'; copy (${select}) to '${pen.path("b.jsonl")}'`);
  for (const other of ["b.parquet", "b.jsonl"])
    assertHas(pen.ok("diff", "a.csv", other, "--key", "id").stdout, "no differences");
});

test("two runs are compared by their tables' keys, with what they were given", async () => {
  const pen = new Playpen({
    "src/dictionary.csv": 'name,type,column\nid,char,Loan\nbook,char\namount,"decimal(18,2)"\n',
    "src/tables.csv": "name,type\nloans\nid key\nbook\namount\n\nscored\nid key\nbook\namount\n",
    "src/p.strm": `in x -> loans footer=0\nnode scale(loans)(scored)\nout loans -> same.csv name=same\nout scored -> "by/{book}.parquet" name=parts
      out scored -> bare.csv header=false delim=";" name=bare\nout loans -> w.xlsx name=first\nout scored -> w.xlsx name=second
      out scored -> t db=duckdb(file="o.duckdb") create name=table\nout scored -> extra name=extra exec_when=more`,
    ...node(
      "scale",
      'worker({ amount }) { this.out.scored.post({ amount: amount.times(this.param("var.by", "1")) }); }',
    ),
    "input/x.csv": "Loan,book,amount\n001,a,0.10\n2,b,0.20\nTotal,b,0.30\n",
  });
  await pen.runs("p", { name: "march" });
  await pen.runs("p", { name: "april", vars: { by: "3" }, execWhen: ["more"] });
  await pen.write({ "input/x.csv": "bad" }).runFails("no column", "p", { name: "april" });
  const { status, stdout, stderr } = pen.gen("diff", "march", "april", "--json", "--out", "all.jsonl");
  assert.is(status, 1, stderr);
  const { causes, comparisons } = JSON.parse(stdout);
  assert.equal(causes, [
    { kind: "parameter", name: "var.by", old: '"1"', new: '"3"' },
    { kind: "parameter", name: "exec_when", old: '""', new: '"more"' },
  ]);
  const results = comparisons.map(({ output, verdict, key, columns }) => [
    output,
    verdict?.replace(/,.*/, "") ?? `${key} ${columns[1].total.change}`,
  ]);
  assert.equal(Object.fromEntries(results), {
    table: "other rows went to t",
    same: "the same bytes",
    parts: "Loan 1.20",
    bare: "Loan 1.20",
    first: "Loan 0.00",
    second: "Loan 1.20",
    extra: "only april has published it",
  });
  assertHas(
    pen.read("all.jsonl"),
    '{"output":"parts","difference":"changed","Loan":"001","column":"amount","old":"0.10","new":"0.30","change":"0.20"}',
  );
  assertHas(
    pen.gen("diff", "output/march/same.csv", "output/april/extra.csv", "footer=0").stdout,
    ", by Loan",
  );
  cpSync(pen.path("output/march"), pen.path("output/copy"), { recursive: true });
  assertHas(pen.ok("diff", "march", "copy").stdout, "table: the same 3 rows went to t");
  pen.write({ "output/copy/same.csv": "edited" });
  assertHas(
    pen.gen("diff", "march", "copy").stderr,
    "output/copy/same.csv is no longer what the run copy wrote",
  );
  assertHas(pen.gen("verify", "copy").stdout, /output\/copy\/same.csv +changed/);

  const edited = pen.write({ "output/april/bare.csv": "1;a;2\n" }).gen("diff", "march", "april");
  assertHas(edited.stderr, "output/april/bare.csv is no longer what the run april wrote");
  assert.is(edited.status, 2);
});

test("each file can have its own options, and a column another name", async () => {
  const { rows, error } = compare(
    "code;amt\n1;1,250\n2;2,500\nTotal;3,750\n",
    "id,amt\n1,1.250\n2,2.500\n",
    "a.decimal=,",
    "a.footer=1",
    "columns=code=id",
    "--key=id",
  );
  assert.equal([rows, error], [{ old: 2, new: 2, added: 0, removed: 0, changed: 0 }, undefined]);
  assertHas(
    compare("k,x\na,1\nb,2\nTotal,3\n", "k,x\na,1\n").error,
    "For one file alone, write a.footer= or b.footer=",
  );

  const pen = new Playpen({ "a.csv": "id,x\n1,90071992547409.93\n2,12345678901234567.89\n" });
  await duck(`copy (select 1 id, 90071992547409.94::double x) to '${pen.path("b.parquet")}'`);
  assertHas(
    pen.gen("diff", "a.csv", "b.parquet", "--key=id").stdout,
    /90071992547409.93 +90071992547409.94 +\+0.01/,
  );
});

test("the seed is a cause, the environment is an unknown, and a renamed step is known by its file", async () => {
  const pen = new Playpen({
    ...schema({ a: "n:int" }),
    "src/p.strm": "in x_${env.MONTH} -> a\nout a -> y",
    "input/x_2025-03.csv": "n\n1\n",
    "input/x_2025-04.csv": "n\n2\n",
  });
  await pen.runs("p", { name: "2025-03", env: { ...process.env, MONTH: "2025-03" } });
  pen.write({
    "src/p.strm": `${pen.read("src/p.strm")} name=other`,
    "input/joboptions.json": '{ "system": { "seed": 5 } }',
  });
  await pen.runs("p", { name: "2025-04", env: { ...process.env, MONTH: "2025-04" } });
  assertHas(
    pen.gen("diff", "2025-03", "2025-04").stdout,
    /system.seed +0 -> 5[^]*were the same: env.MONTH[^]*other: .*\n.*1 added, 1 removed/,
  );
});

test("a key that repeats in one output of two runs leaves the others to be compared", () => {
  const pen = new Playpen({
    ...schema({ a: "id:int x:int", b: "id:int x:int" }),
    "src/p.strm": "in a -> a\nin b -> b\nout a -> ledger\nout b -> accounts",
  });
  for (const x of ["1", "2"]) {
    pen.write({ "input/a.csv": `id,x\n1,0\n1,${x}\n`, "input/b.csv": `id,x\n1,${x}\n` });
    pen.ok("run", "p", "--name", `m${x}`);
  }
  const [ledger, accounts] = JSON.parse(pen.gen("diff", "m1", "m2", "--key=id", "--json").stdout).comparisons;
  assertHas(ledger.verdict, "not compared, since the key id=1 is in output/m1/ledger.csv twice");
  assert.equal(moves(accounts.columns[0]), [["1", "1", "2", "1"]]);
  assertHas(
    pen.gen("diff", "m1", "m2", "--key=id", "--out=d.csv").stdout,
    "d.csv has the differences, except any in out_a",
  );
});

test.run();
