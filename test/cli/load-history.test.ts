// What `gen load` remembers of a table from one command to the next.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { duck } from "../support/duckdb.js";
import { assertHas, Playpen } from "../support/playpen.js";

const LONG = "expected credit loss on the retail mortgage book at the month end";

class Loads extends Playpen {
  append(file: string, text: string, ...flags: string[]) {
    return this.write({ [file]: text }).gen("load", file, "--mode", "append", ...flags).stdout;
  }

  async sql(text: string) {
    return (await duck(text, this.path("tables.duckdb"))).map((row) => row.map(String).join(",")).join(" ");
  }

  rows(table: string) {
    return this.sql(
      `select columns(lambda name: name not like '\\_\\_%' escape '\\') from ${table} order by id`,
    );
  }
}

test("a column is tied to its header, for good", async () => {
  const pen = new Loads();
  pen.append("s.csv", `id,${LONG} stage 1,${LONG} stage 2\n1,10,20\n`);
  pen.append("s.csv", `id,${LONG} stage 2,${LONG} Stage 3\n2,21,31\n`);
  pen.append("s.csv", `ID,${LONG} stage_3\n3,32\n`);
  assert.is(await pen.rows("s"), "1,10,20,null 2,null,21,31 3,null,null,32");
  pen.append("r.csv", "id,rate,shock 1\n1,0.1,5\n");
  pen.append("r.csv", "id,Rate,rate,shock -1\n2,0.9,0.2,6\n");
  assert.is(await pen.rows("r"), "1,0.1,5,null,null 2,0.2,null,0.9,6");
  assertHas(pen.append("r.csv", "id,RATE\n3,1\n"), "cannot be told how the headers");
  pen.write({ "r.csv": "id,Rate\n4,0.8\n" }).ok("load", "r.csv", "--mode", "replace");
  assert.is(await pen.rows("r"), "4,null,null,0.8,null");
});

test("files whose long names start alike get a table each, in any command", async () => {
  const pen = new Loads({ [`${LONG} a.csv`]: "id\n1\n", [`${LONG} b.csv`]: "id\n2\n" });
  const tables = ["a", "b", "a", "b"].map(
    (end) => / (\w+): 1 row/.exec(pen.ok("load", `${LONG} ${end}.csv`, "--mode", "replace").stdout)[1],
  );
  assert.equal(
    [await pen.rows(tables[0]), await pen.rows(tables[1]), ...tables.slice(2)],
    ["1", "2", ...tables.slice(0, 2)],
  );
});

test("a changed file that repeats its last load is refused, until --on-change says what is meant", async () => {
  const pen = new Loads();
  pen.append("t.csv", "id,n\n1,5\n2,\n");
  pen.append("other.csv", "id,n\n1,5\n", "--table", "t");
  assertHas(
    pen.append("t.csv", "id,n,more\n1,6,x\n2,,y\n"),
    /repeats 1 row.*--on-change replace.*--on-change append/,
  );
  assert.is(await pen.rows("t"), "1,5 1,5 2,null");
  assertHas(
    pen.append("t.csv", "id,n\n2,\n3,7\n", "--on-change", "replace"),
    "replaced the rows of the last t.csv",
  );
  assertHas(pen.append("t.csv", "id,n\n4,8\n"), "t: 1 row");
  pen.append("t.csv", "id,n\n4,8\n5,9\n", "--on-change", "append");
  pen.append("t.csv", "id,n\n6,1\n", "--on-change", "replace");
  assertHas(pen.append("t.csv", "id,n\n", "--on-change", "replace"), "allow_empty=true");
  assert.equal(
    [await pen.rows("t"), await pen.sql("select sum(rows) from _load_meta")],
    ["1,5 2,null 3,7 4,8 6,1", "5"],
  );
});

test("percentages and bare numbers do not mix in a column", async () => {
  const pen = new Loads();
  pen.append("a.csv", "id,pd\n1,2.5%\n");
  assertHas(pen.append("a.csv", "id,pd\n2,2.5\n"), /"2.5" has no % sign; add percent=points/);
  assertHas(pen.append("a.csv", "id,pd\n2,3\n"), "has no % sign");
  pen.append("a.csv", "id,pd\n2,3\n", "percent=points");
  assert.is(await pen.rows("a"), "1,0.025 2,0.03");
  pen.append("b.csv", "id,pd\n1,2.5\n");
  assertHas(pen.append("b.csv", "id,pd\n2,2.5%\n"), /failed: .*percent=fraction/);
});

test("a column that came empty takes the type of its first values, and a minus stays in a name", async () => {
  const pen = new Loads();
  pen.append("e.csv", "id,amt,shock -1,shock 1\n1,,2,3\n");
  assertHas(pen.append("e.csv", 'id,amt\n2,"1,200.50"\n3,900\n'), "amt had no values, and is now num");
  assert.is(await pen.sql("select max(amt), max(shock_minus_1), max(shock_1) from e"), "1200.5,2,3");
  pen.append("t.csv", "id,at\n1,2025-03-31 10:00:00.1234567\n", "truncate=true");
  assert.is(await pen.sql('select "at" from t'), "2025-03-31 10:00:00.123456");
});

test("a table that someone else made is not widened, even after it has been loaded", async () => {
  const pen = new Loads();
  await pen.sql("create table own (id int, stage smallint)");
  assertHas(pen.append("own.csv", "id,stage\n1,2\n"), "own: 1 row");
  assertHas(pen.append("own.csv", "id,stage\n2,2.5\n"), "Only a table that gen load has made");
});

/** The file that version 1 wrote, from a `stages.csv`, `rates.csv` and `plain.csv` that are gone. */
const version1 = () =>
  new Loads({
    "tables.duckdb": gunzipSync(readFileSync(new URL("../stored/tables-v1.duckdb.gz", import.meta.url))),
  });

test("tables of version 1 take appends into the right columns", async () => {
  const pen = version1();
  assertHas(
    pen.append("stages.csv", `${LONG} stage 2,id,${LONG} stage 1\n21,2,11\n`),
    "has no record of its headers",
  );
  pen.append("stages.csv", `id,${LONG} stage 2,${LONG} stage 3\n3,22,32\n`);
  assert.is(await pen.rows("stages"), "1,10,20,null 2,11,21,null 3,null,22,32");
  pen.append("rates.csv", "id,Rate,rate\n2,0.4,0.3\n");
  assert.is(await pen.rows("rates"), "1,0.1,0.2 2,0.3,0.4");
  assertHas(pen.append("plain.csv", "id,Rate,Amount %\n1,0.1,5\n2,0.2,6\n"), "repeats 1 row");
  assertHas(
    pen.append("plain.csv", "id,Rate\n2,0.2\n", "--on-change", "replace"),
    "stored by an older release",
  );
  assertHas(pen.append("plain.csv", "Amount %,id,rate\n6,2,0.2\n"), /plain: 1 row\n/);
  assert.is(await pen.rows("plain"), "1,0.1,5 2,0.2,6");
});

test("where one of its headers could be either column of a version 1 table, the file is refused", async () => {
  const pen = version1();
  assertHas(pen.append("stages.csv", `id,${LONG} stage 2\n2,21\n`), "cannot be told");
  assertHas(pen.append("rates.csv", "id,rate\n2,0.3\n"), "cannot be told");
});

test("a version 1 table's headers are taken from its file, if that is still there", async () => {
  const first = `id,${LONG} stage 1,${LONG} stage 2\n1,10,20\n`;
  const pen = version1().write({ "old/stages.csv": first });
  const hash = createHash("sha256").update(first).digest("hex");
  await pen.sql(`update _load_meta set file = '${pen.path("old/stages.csv")}' where hash = '${hash}'`);
  pen.append("stages.csv", `id,${LONG} stage 2,${LONG} stage 3\n2,21,31\n`);
  assert.is(await pen.rows("stages"), "1,10,20,null 2,null,21,31");
});

test.run();
