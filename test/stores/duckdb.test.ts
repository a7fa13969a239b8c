import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { contract } from "../support/contract.js";
import { databasePlaypen, databaseSuite } from "../support/database-suite.js";
import { duck } from "../support/duckdb.js";
import { tempFolder } from "../support/playpen.js";

const file = join(tempFolder(), "it's.duckdb");
const subject = {
  test,
  db: `db=duckdb(file="${file}")`,
  prepare() {},
  sql: (text: string) => duck(text, file),
};

contract("DuckDB", {
  target: (name) => `${name} db=duckdb(file="data/x.duckdb") create mode=replace`,
  source: (name) => [`main.${name}`, 'db=duckdb(file="data/x.duckdb")'],
});

databaseSuite("DuckDB", subject);

test("a missing file is neither read nor made, and one that is no database is left alone", async () => {
  const pen = databasePlaypen(
    { ...subject, db: 'db=duckdb(file="x.duckdb")' },
    "in t -> a DB\nout a -> u DB create",
  );
  await pen.runFails("there is no DuckDB file x.duckdb");
  assert.not(pen.has("x.duckdb"));
  await pen.write({ "x.duckdb": "my notes" }).runFails("cannot open x.duckdb");
  assert.is(pen.read("x.duckdb"), "my notes");
});

test.run();
