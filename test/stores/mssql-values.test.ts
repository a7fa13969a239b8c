import { test } from "uvu";
import * as assert from "uvu/assert";
import { testWithProgram } from "../support/servers.js";
import { execute, server, TablePen } from "../support/tds/fixture.js";

const NINES = "99999999999999999999.999999999999999999";

/** A column's type, a field's type, a value, and how FreeTDS shows it where that differs. */
const HELD: Array<[string, string, string, string?]> = [
  ["bigint", "int", "9007199254740993"],
  ["tinyint", "int", "255"],
  ["smallint", "num", "-32768"],
  ["int", "int", "-2147483648"],
  ["bit", "bool", "true", "1"],
  ["float", "num", "-1.5"],
  ["real", "num", "0.1", "0.100000001"],
  ["decimal(38,18)", "char", `-${NINES}`],
  ["decimal(38,18)", "num", "100", "100.000000000000000000"],
  ["numeric(19,0)", "int", "9223372036854775807"],
  ["decimal(28,2)", "num", "0.07"],
  ["decimal(5,2)", "num", "-999.99"],
  ["money", "char", "-922337203685477.5808"],
  ["money", "char", "922337203685477.5807"],
  ["smallmoney", "num", "-214748.3648"],
  ["date", "date", "0001-01-01", "Jan  1 1 12:00AM"],
  ["datetime", "datetime", "1753-01-01T23:59:59.997Z", "Jan  1 1753 11:59PM"],
  ["smalldatetime", "datetime", "2079-06-06T23:59:00Z", "Jun  6 2079 11:59PM"],
  ["datetime2(7)", "datetime", "2025-03-30T02:30:00.123456Z", "Mar 30 2025 02:30AM"],
  ["datetime2(0)", "date", "2025-03-01", "Mar  1 2025 12:00AM"],
  ["datetimeoffset(3)", "datetime", "1969-12-31T23:59:59.999Z", "Dec 31 1969 11:59PM"],
  ["time(6)", "datetime", "1970-01-01T13:14:15.000001Z", "Jan  1 1900 01:14PM"],
  ["uniqueidentifier", "char", "01234567-89AB-CDEF-0123-456789ABCDEF"],
  ["nvarchar(max)", "char", "Łódź 😀"],
  ["nchar(2)", "char", "東京"],
  ["char(3)", "char", "é€?"],
  ["varchar(max)", "char", "café"],
  ["varchar(4) collate Japanese_CI_AS", "char", "東京"],
  ["varchar(4) collate Latin1_General_100_CI_AS_SC_UTF8", "char", "😀"],
];

async function everyType() {
  const pen = await TablePen.of(
    HELD.map(([column], at) => `c${at} ${column}`).join(", "),
    HELD.map(([, field], at) => `c${at}:${field}`).join(" "),
  );
  const rows = `${HELD.map(([, , value]) => value).join()}\n1${",".repeat(HELD.length - 1)}`;
  pen.env.TZ = "Asia/Tokyo";
  return { pen: await pen.load(rows), rows };
}

test("every column type gives back what was written, in any time zone", async () => {
  const { pen, rows } = await everyType();
  for (const zone of ["America/Denver", "Europe/Berlin"]) {
    pen.env.TZ = zone;
    assert.fixture(await pen.rows(), rows);
  }
});

testWithProgram("tsql", "apt-get install freetds-bin")(
  "FreeTDS reads the same from the bytes written",
  async () => {
    const { pen } = await everyType();
    assert.equal(
      server.tsql(`select * from ${pen.name}`).map((line) => line.split("|")),
      [HELD.map(([, , value, shown = value]) => shown), HELD.map((_, at) => (at === 0 ? "1" : "NULL"))],
    );
  },
);

/** A column's type, a field's type, a value, the error, and what the truncate flag stores. */
const REFUSED: Array<[string, string, string, string, string?]> = [
  ["real", "num", "-Infinity", "real cannot hold -Infinity"],
  ["decimal(9,2)", "num", "NaN", "decimal(9,2) cannot hold NaN"],
  ["decimal(9,2)", "char", "-1.005", "decimal(9,2) would round", "-1.01"],
  ["money", "char", "922337203685477.5808", "money cannot hold"],
  ["tinyint", "int", "-1", "tinyint cannot hold -1"],
  ["datetime", "date", "1752-12-31", "datetime cannot hold"],
  [
    "datetime",
    "datetime",
    "9999-12-31T23:59:59.999Z",
    "datetime counts in 1/300 s",
    "9999-12-31T23:59:59.997Z",
  ],
  ["smalldatetime", "date", "2079-06-07", "smalldatetime cannot hold"],
  [
    "smalldatetime",
    "datetime",
    "2025-01-01T00:00:30Z",
    "smalldatetime would drop the seconds",
    "2025-01-01T00:00:00Z",
  ],
  ["nvarchar(2)", "char", "a😀", "nvarchar(2) would cut the 3 UTF-16 units", "a"],
  ["varchar(3) collate Japanese_CI_AS", "char", "東京", "varchar(3) would cut the 4 bytes", "東"],
  ["varchar(9)", "char", "東京", 'varchar(9) cannot hold "東京": its code page, CP1252'],
  ["uniqueidentifier", "char", "abc", "uniqueidentifier cannot hold"],
  ["int not null", "int", "", "the value is missing, but the column is not null"],
];

for (const [column, field, value, message, cut] of REFUSED) {
  test(`${column} refuses ${value || "a missing value"}`, async () => {
    const pen = await TablePen.of(`k int, v ${column}`, `k:int v:${field}`);
    await pen.loading(`1,${value}`).runFails(`row 1, column "v": ${message}`, "write");
    if (cut !== undefined) assert.is(await (await pen.load(`1,${value}`, "truncate")).rows(), `1,${cut}`);
    else assert.not.match(JSON.stringify(server.log()), "begin transaction", "it was refused late");
  });
}

test("rounding under truncate cannot overflow a decimal", async () => {
  const pen = await TablePen.of("v decimal(3,2)", "v:num");
  await pen
    .loading("1\n9.999", "truncate")
    .runFails('row 2, column "v": decimal(3,2) cannot hold 9.999', "write");
});

test("a value that its field would round is not read", async () => {
  const decimals = await TablePen.of("v decimal(38,0)", "v:int");
  await execute([`insert into ${decimals.name} values (0x01${"00".repeat(8)}01${"00".repeat(7)})`]);
  await decimals.reading().runFails(/row 1, column "v".*18446744073709551616/, "read");
  // 100 ns after midnight UTC on 0001-01-02, at +01:00.
  const times = await TablePen.of("v datetimeoffset(7)", "v:datetime");
  await execute([`insert into ${times.name} values (0x01000000000100003c00)`]);
  await times.reading().runFails('row 1, column "v"', "read");
  assert.is(await times.rows("truncate"), "0001-01-02T00:00:00Z");
});

test.run();
