import { deepStrictEqual } from "node:assert";
import { duck } from "../support/duckdb.js";
import type { Playpen } from "../support/playpen.js";
import { timeNode } from "./measure.js";

/** A contender that runs SQL in a DuckDB process of its own. */
export function duckPeer(sql: string, pen: Playpen) {
  return () => timeNode([`${import.meta.dirname}/peers/duckdb.mjs`, sql], pen.root);
}

/** Checks that two CSV files hold the same values, however they spell them. */
export async function assertSameRows(a: string, b: string) {
  const digest = (path: string) =>
    duck(
      `set TimeZone = 'UTC'; select count(*), sum(hash(t)) from read_csv('${path}', auto_type_candidates = [bool, bigint, double, date, timestamptz]) t`,
    );
  deepStrictEqual(await digest(a), await digest(b));
}
