import { execFileSync } from "node:child_process";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { duck } from "../support/duckdb.js";
import { FRAMES_PATH, testWithFrames } from "../support/frames.js";
import { assertHas, Playpen, schema } from "../support/playpen.js";

async function playpen(fields: string, select: string, options = "") {
  const pen = new Playpen({
    ...schema({ a: fields }),
    "src/p.strm": `in "k=1/x[1].parquet" -> a ${options}\nout a -> y\nout a -> y.parquet`,
    "k=1/x1.parquet": "",
  });
  await duck(`copy (${select}) to '${pen.path("made.parquet")}'`);
  renameSync(pen.path("made.parquet"), pen.path("k=1/x[1].parquet"));
  return pen;
}

test("other programs' types go to the fields that can hold them", async () => {
  const pen = await playpen(
    "k:int money:num exact:char big:int t:datetime ns:datetime d:date xs:array id:char",
    `select 7::tinyint K, 12.30::decimal(9,2) money, 12345678901234567890.10::decimal(38,2) exact, 5::ubigint big, {'a': 1} unused,
      timestamptz '2025-03-30 04:30:00+02' t, '1969-12-31 23:59:59.5'::timestamp_ns ns, timestamp '2025-03-01' d, [1, null] xs, uuid '00000000-0000-0000-0000-000000000001' id`,
  );
  await pen.runs();
  assert.is(
    pen.read("output/p/y.csv").split("\n")[1],
    '7,12.3,12345678901234567890.10,5,2025-03-30T02:30:00Z,1969-12-31T23:59:59.500Z,2025-03-01,"[1,NaN]",00000000-0000-0000-0000-000000000001',
  );
  const types = await duck(`select column_type from (describe from '${pen.path("output/p/y.parquet")}')`);
  assert.equal(
    types.flat(),
    "BIGINT DOUBLE VARCHAR BIGINT TIMESTAMP TIMESTAMP DATE DOUBLE[] VARCHAR".split(" "),
  );
});

test("narrow numbers and nanoseconds are read alike by a run and by a comparison", async () => {
  const columns = "-7::tinyint a, 255::utinyint b, -300::smallint c, 4294967295::uinteger d, 0.1::float e";
  const times =
    "'1969-12-31 23:59:59.999999'::timestamp_ns t, '2025-03-30 04:30:00+02'::timestamptz_ns z, null::timestamp_ns n";
  const pen = await playpen(
    "a:int b:num c:int d:int e:num t:datetime z:datetime n:datetime",
    `select ${columns}, ${times}`,
  );
  await pen.runs();
  assert.is(
    pen.read("output/p/y.csv").split("\n")[1],
    "-7,255,-300,4294967295,0.10000000149011612,1969-12-31T23:59:59.999999Z,2025-03-30T02:30:00Z,",
  );
  pen.ok("diff", "k=1/x[1].parquet", "output/p/y.csv");
  await duck(
    `copy (select '2025-01-01 00:00:00.000000001'::timestamp_ns t) to '${pen.path("fine.parquet")}'`,
  );
  assertHas(pen.gen("diff", "fine.parquet", "fine.parquet").stderr, "finer than a microsecond");
});

test("a value that does not fit names its row, and a missing column its name", async () => {
  await (
    await playpen("k:int", "from (values (1::ubigint), (18446744073709551615)) t(k)")
  ).runFails('x[1].parquet, row 2: column "k": "18446744073709551615" does not fit');
  await (
    await playpen("t:datetime", "select '2025-01-01 00:00:00.000000001'::timestamp_ns t")
  ).runFails("finer than a microsecond");
  await (await playpen("d:date", "select 'infinity'::date d")).runFails("outside the years");
  await (await playpen("k:int", "select 1 other")).runFails('no column "k"');
});

test("two columns whose names differ only in case are not taken for one", async () => {
  const pen = await playpen("rate:num", "select [{'a': 1}] unused, 1 rate, 2 twin");
  const path = pen.path("k=1/x[1].parquet");
  writeFileSync(path, readFileSync(path, "latin1").replaceAll("twin", "RATE"), "latin1");
  await pen.runFails('"rate" is in columns 2, 3');
});

test("structs are flattened, bytes that are text are read as text, and nanoseconds are read", async () => {
  const pen = await playpen(
    "who_name:char who_home_zip:int who:char raw:char t:datetime at:datetime",
    `select {'name': 'a', 'home': {'zip': 7}} who, encode('Müller') raw, '2025-03-30 04:30:00.5+02'::timestamptz_ns t, '10:30:00'::time_ns "at"`,
  );
  await pen.runs();
  assert.is(
    pen.read("output/p/y.csv").split("\n")[1],
    'a,7,"{""name"":""a"",""home"":{""zip"":7}}",Müller,2025-03-30T02:30:00.500Z,1970-01-01T10:30:00Z',
  );
  assertHas(pen.ok("infer", "k=1/x[1].parquet").stdout, "who_name,char\nwho_home_zip,int\nraw,char");
  await (await playpen("raw:char", "select '\\xFF'::blob raw")).runFails("binary data that is not UTF-8");
});

test("a decimal that is too long to read exactly is refused, where it is used", async () => {
  const pen = await playpen("k:int", "select 1 k, 0.07::decimal(38,2) long");
  const path = pen.path("k=1/x[1].parquet");
  // The footer has the precision as a zigzag varint, after the scale.
  writeFileSync(
    path,
    readFileSync(path, "latin1").replaceAll("\x15\x04\x15\x4c", "\x15\x04\x15\x4e"),
    "latin1",
  );
  await pen.runs();
  pen.fails('"long" is a decimal of 39 digits', "infer", "k=1/x[1].parquet");
});

test("a file of many row groups has its texts and its missing values whole, and can be searched by their statistics and filters", async () => {
  const rows = `select i::int as k, 'g' || i // 1000 as g, repeat('é' || i, (i * 7919) % if(i % 97 = 0, 2000, 9)) as c,
    nullif(i, 200000) as late, nullif(i, 5) as early, if(i > 130000, [i::double], null) as list from range(270000) as r(i)`;
  const pen = await playpen("k:int g:char c:char late:int early:int list:array", rows);
  await pen.runs();
  const file = `'${pen.path("output/p/y.parquet")}'`;
  assert.equal(
    await duck(`select (select count(*) from ((${rows}) except all from ${file}))::int, (select count(*) from ${file} where g = 'g269')::int,
      (select count(distinct row_group_id) > 2 from parquet_metadata(${file})), (select num_rows::int from parquet_file_metadata(${file})),
      (select count(*)::int from parquet_bloom_probe(${file}, 'g', 'g269') where not bloom_filter_excludes)`),
    [[0, 1000, true, 270_000, 1]],
  );
});

testWithFrames("durations in different units are never taken for each other", async () => {
  const pen = new Playpen({
    ...schema({ a: "id:int wait:int", ids: "id:int" }),
    "src/p.strm": "in *.parquet -> a\nout a -> y",
    "src/q.strm": "in *.parquet -> ids\nout ids -> y",
  });
  const save = (file: string, wait: string, type: string) =>
    `pl.DataFrame({'id': [1, 2], 'wait': pl.Series(${wait}).cast(${type}), 'kind': pl.Series(['a', 'b'], dtype=pl.Categorical)}).write_parquet('${file}')`;
  const saves = [
    save("ms.parquet", "[2, 3]", "pl.Duration('ms')"),
    save("us.parquet", "[2, 3000]", "pl.Duration('us')"),
    save("ns.parquet", "[2 * 10**6, 3 * 10**6]", "pl.Duration('ns')"),
    save("src/bare.parquet", "[2, 3]", "pl.Int64"),
    ...["ms", "us"].map((unit) =>
      save(`src/${unit}.parquet`, "[[2], [3]]", `pl.List(pl.Duration('${unit}'))`),
    ),
  ];
  execFileSync("python3", ["-c", ["import polars as pl", ...saves].join("\n")], {
    cwd: pen.root,
    env: { PATH: FRAMES_PATH },
  });
  const compared = (a: string, b: string) =>
    JSON.parse(pen.gen("diff", a, b, "--key", "id", "--json").stdout).comparisons[0];
  const changed = compared("ms.parquet", "us.parquet");
  assert.equal(changed.columns[0].movers, [{ key: ["1"], old: "2000", new: "2", change: "-1998" }]);
  assertHas(
    changed.notes[0],
    "wait is in milliseconds in ms.parquet, and in microseconds in us.parquet, so it is compared in microseconds",
  );
  assert.is(compared("ns.parquet", "ms.parquet").isSame, true);
  assertHas(
    compared("ms.parquet", "src/bare.parquet").notes[0],
    "wait counts milliseconds in ms.parquet, while src/bare.parquet gives no unit",
  );
  assertHas(pen.gen("diff", "src/ms.parquet", "src/us.parquet").stderr, "save them in one unit");
  await pen.runFails(
    'ns.parquet: the column "wait" counts nanoseconds, but in ms.parquet it counts milliseconds',
  );
  pen.ok("run", "q");
});

test.run();
