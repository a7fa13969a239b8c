import { deepStrictEqual, ok } from "node:assert";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import { PlaypenError } from "../../runtime/core/errors.js";
import { sas as sasFormat } from "../../runtime/connectors/sas/connector.js";
import { testWithData } from "../support/needs.js";
import { assertHas, DATA, messageOf, Playpen, schema } from "../support/playpen.js";
import { readSas, sasSource } from "../support/read-sas.js";
import { writeSas } from "../support/sas.js";

const sasColumns = (source) => sasFormat.reader.columns(source, { truncate: false }, undefined as never);

const publicFile = (name: string) => readFileSync(join(DATA ?? "", "sas", name));
const publicNames = () => readdirSync(join(DATA ?? "", "sas")).filter((name) => name.endsWith(".sas7bdat"));
const fieldsOf = async (bytes: Buffer) =>
  (await sasColumns(sasSource(bytes))).map(({ header, type }) => [header, type === "char" ? "char" : "num"]);

/** Writes the values as a column, and reads them into a field of the given type. */
async function valuesOf(column, values: unknown[], type: string, options = {}, code = 20) {
  const rows = values.map((value) => [value]);
  const bytes = Buffer.concat([...writeSas([{ name: "v", ...column }], rows)]);
  bytes[70] = code;
  return (await readSas(sasSource(bytes), [["v", type]], options)).map(([value]) => value);
}
const refuses = async (wanted: string | RegExp, ...args: Parameters<typeof valuesOf>) =>
  assertHas(await messageOf(() => valuesOf(...args)), wanted);
const hex = (digits: string) => Buffer.from(digits, "hex");
const TEXT = { text: true, width: 12 };

testWithData("every public file gives its expected rows, whole and in tiny chunks", async () => {
  ok(publicNames().length > 0);
  for (const name of publicNames()) {
    const bytes = publicFile(name);
    const [header, ...expected] = parse(publicFile(name.replace("sas7bdat", "csv")));
    const fields = await fieldsOf(bytes);
    deepStrictEqual(
      fields.map(([field]) => field),
      header,
      name,
    );
    const rows = await readSas(sasSource(bytes, bytes.length), fields);
    deepStrictEqual(await readSas(sasSource(bytes, bytes.length < 20_000 ? 1 : 13), fields), rows, name);
    const wanted = expected.map((cells, row) =>
      cells.map((cell, at) => {
        if (cell === "" || fields[at][1] === "char") return cell || null;
        // The expected values of the files with deleted rows are rounded.
        const isNear = name.includes("deleted") && Math.abs(Number(rows[row]?.[at]) - Number(cell)) < 1e-13;
        return isNear ? rows[row][at] : Number(cell);
      }),
    );
    deepStrictEqual(rows, wanted, name);
  }
});

testWithData("dates written by SAS are read", async () => {
  const fields = [
    ["mydate", "date"],
    ["dtime", "datetime"],
    ["mytime", "datetime"],
  ];
  deepStrictEqual((await readSas(sasSource(publicFile("sample.sas7bdat")), fields)).slice(0, 2), [
    ["2018-05-06", "2018-05-06T10:10:10.000000Z", "1970-01-01T10:10:10.000000Z"],
    ["1880-05-06", "1880-05-06T10:10:10.000000Z", "1970-01-01T23:10:10.000000Z"],
  ]);
});

test("numbers, missing values, ints and bools", async () => {
  const special = ["0000000000beffff", "0000000000d1ffff", "000000000000ffff"].map(hex);
  deepStrictEqual(await valuesOf({}, [0.1, null, ...special], "num"), [0.1, null, null, null, null]);
  deepStrictEqual(await valuesOf({ width: 3 }, [8192, -1.5, null], "num"), [8192, -1.5, null]);
  deepStrictEqual(await valuesOf({}, [0, -0, 1, -2.5, null], "bool"), [false, false, true, true, null]);
  deepStrictEqual(await valuesOf({ format: "DATE" }, [21_310], "int"), [21_310n]);
  deepStrictEqual(await valuesOf({}, [-2.5], "int", { truncate: "true" }), [-2n]);
  await refuses(/^x.sas7bdat, row 2: column "v".*truncate/, {}, [1, 2.5], "int");
  deepStrictEqual(await valuesOf({}, [], "num"), []);
});

test("dates need a format, text or eight digits", async () => {
  deepStrictEqual(await valuesOf({ format: "YYMMDDN" }, [0, -1, 2_936_547, null], "date"), [
    "1960-01-01",
    "1959-12-31",
    "9999-12-31",
    null,
  ]);
  deepStrictEqual(await valuesOf({ format: "E8601DT" }, [1_841_220_610.1, -0.25, 59.9999999], "datetime"), [
    "2018-05-06T10:10:10.100000Z",
    "1959-12-31T23:59:59.750000Z",
    "1960-01-01T00:01:00.000000Z",
  ]);
  deepStrictEqual(await valuesOf({ format: "DATETIME" }, [86_400], "date"), ["1960-01-02"]);
  deepStrictEqual(await valuesOf({ format: "DATE9." }, [1], "char"), ["1960-01-02"]);
  deepStrictEqual(await valuesOf({}, [20_250_331], "date"), ["2025-03-31"]);
  deepStrictEqual(await valuesOf(TEXT, ["31MAR2025"], "date"), ["2025-03-31"]);
  await refuses("no SAS date or datetime format", { format: "BEST" }, [21_310], "date");
  await refuses("truncate", { format: "DATETIME" }, [1], "date");
  await refuses("truncate", { format: "DATE" }, [1.5], "date");
  await refuses("no time of day", { format: "TOD" }, [1_841_220_610], "datetime");
  for (const format of ["DATE", "DATETIME"])
    for (const value of [1e300, -1e15, Infinity])
      await refuses("years 1 to 9999", { format }, [value], "datetime");
});

test("the columns have their names, labels and types", async () => {
  const kinds = {
    date: "MMDDYYS YYQRC NLDATEYM EURDFDE B8601DA weekdatx",
    datetime: "DATEAMPM DTDATE NLDATMAP EURDFDT E8601DN IS8601DZ",
    time: "TIME8.2 HHMM E8601TM NLTIMAP",
    number: "BEST DOLLAR DATEGRP YEARS",
  };
  const wanted = Object.entries(kinds).flatMap(([kind, formats]) =>
    formats.split(" ").map((name) => ({ name, label: `Größe ${name}`, kind })),
  );
  const columns = wanted.map((column) => ({ ...column, format: column.name }));
  deepStrictEqual(await sasColumns(sasSource(writeSas([...columns, { name: "c", ...TEXT }], []))), [
    ...wanted.map(({ name, label, kind }) => ({
      header: name,
      label,
      type: { time: "datetime", number: "num" }[kind] ?? kind,
      ...(kind === "time" && { otherwise: "num" }),
    })),
    { header: "c", label: "", type: "char" },
  ]);
});

test("text loses its padding, and must be valid in its encoding", async () => {
  deepStrictEqual(await valuesOf(TEXT, [" a b ", "", "é日本", "."], "char"), [" a b", null, "é日本", "."]);
  deepStrictEqual(await valuesOf(TEXT, [hex("80e9"), hex("93")], "char", {}, 62), ["€é", "“"]);
  deepStrictEqual(await valuesOf(TEXT, [hex("93fa967b")], "char", {}, 138), ["日本"]);
  deepStrictEqual(await valuesOf(TEXT, [hex("80")], "char", { encoding: "windows-1252" }), ["€"]);
  deepStrictEqual(await valuesOf(TEXT, ["plain"], "char", {}, 42), ["plain"]);
  for (const code of [20, 28, 42, 142])
    await refuses(/row 1: column "v" is not valid .*encoding=/, TEXT, [hex("8141")], "char", {}, code);
  await refuses("not valid utf-8", TEXT, [hex("e697")], "char");
  await refuses("no known encoding", TEXT, [], "char", { encoding: "utf-16le" });
});

test("arrays come from numbered columns, and one column can feed two fields", async () => {
  const source = sasSource(writeSas([{ name: "X2" }, { name: "X1", format: "DATE" }], [[null, 1]]));
  const fields = [
    ["x", "array"],
    ["d", "date"],
    ["b", "bool"],
  ];
  deepStrictEqual(await readSas(source, fields, { columns: "d=x1, b=x1" }), [[[1, NaN], "1960-01-02", true]]);
  assertHas(await messageOf(() => readSas(source, [["y", "num"]])), 'x.sas7bdat: no column "y"');
  deepStrictEqual(source.open, 0);
});

test("a run reads a gzipped file, and rejects a bad row", async () => {
  const columns = [
    { name: "ID", ...TEXT },
    { name: "Day", format: "DATE" },
    { name: "N" },
    { name: "Spare", ...TEXT },
  ];
  const rows = [
    ["a", 23_831, 1, ""],
    ["b", 0, 1.5, hex("ff")],
    ["", null, null, ""],
  ];
  const playpen = new Playpen({
    ...schema({ loans: "id:char day:date n:int" }),
    "input/loans.sas7bdat.gz": gzipSync(Buffer.concat([...writeSas(columns, rows)])),
    "src/p.strm": "in loans.sas7bdat.gz -> loans name=src on_error=reject\nout loans -> loans.csv\n",
  });
  await playpen.runs();
  deepStrictEqual(playpen.read("output/p/loans.csv"), "id,day,n\na,2025-03-31,1\n,,\n");
  assertHas(playpen.read("output/p/_run/src.rejects.jsonl"), '"N":1.5');
});

/** Every cut must be refused. A changed byte may change a value, but never the number of rows. */
async function checkDamage(bytes: Buffer, rounds: number) {
  let seed = bytes.length;
  const random = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  const fields = (await fieldsOf(bytes)).slice(0, 4);
  const { length } = await readSas(sasSource(bytes), fields);
  const used = [...bytes.keys()].filter((at) => bytes[at] || bytes[at - 1] || bytes[at + 1]);
  for (let round = 0; round < rounds; round++) {
    const isCut = round % 8 === 0;
    const copy = Buffer.from(bytes.subarray(0, isCut ? random(bytes.length) : undefined));
    if (!isCut) copy[used[random(used.length)]] = [0, 255, random(256)][random(3)];
    const source = sasSource(copy);
    const result = await readSas(source, fields).catch((error) => error);
    if (Array.isArray(result)) ok(!isCut && result.length === length, `round ${round}`);
    else ok(result instanceof PlaypenError && result.message.startsWith("x.sas7bdat"), result);
    deepStrictEqual(source.open, 0);
  }
}

test("a damaged file gets a clear error", async () => {
  await checkDamage(Buffer.concat([...writeSas([{ name: "n" }, { name: "c", ...TEXT }], [[1, "a"]])]), 1000);
  assertHas(await messageOf(() => sasColumns(sasSource(Buffer.from("a,b\n")))), "not a SAS data set");
});

testWithData("a damaged public file gets a clear error", async () => {
  for (const name of publicNames()) await checkDamage(publicFile(name), 120);
});

test.run();
