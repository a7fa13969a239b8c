import { stat } from "node:fs/promises";
import { readFrames } from "../../batch/frames.js";
import { rowReader, rowsOf } from "../../batch/rows.js";
import type { Doomed, Load, Loading } from "../../connect/database/database.js";
import { bulkInsert, definitions, hintsOf } from "./bulk.js";
import type { Client } from "./client.js";
import { bracket, type MsColumn } from "./columns.js";
import type { WireRow } from "./encode.js";
import { rowEncoder } from "./rows.js";

const KEYS = "#playpen_keys";
const REMEMBERED_KEYS = 10_000;

/** Loads the staged rows straight into the target, so that every hint applies. */
export function bulkLoading(client: Client, load: Load): Loading {
  const { path, target, replaces } = load;
  const hints = hintsOf(load);
  const hasRows = async (): Promise<boolean> => (await stat(path)).size > 0;
  return {
    async remove(guard): Promise<number> {
      if (typeof replaces !== "string")
        return (await hasRows()) ? deleteByKey(client, load, [...new Set(replaces)], guard) : 0;
      await guard(undefined);
      return (await client.all(`delete from ${target.sql}`)).count;
    },
    async insert(): Promise<void> {
      if (await hasRows())
        await bulkInsert(client, target.sql, load.columns as readonly MsColumn[], hints, wireRows(load));
    },
  };
}

async function* wireRows({ path, table, columns, options }: Load): AsyncGenerator<WireRow> {
  const encode = rowEncoder(table, columns as readonly MsColumn[], options);
  const reader = rowReader(table);
  for (const batch of readFrames(path)) for (const row of rowsOf(reader, batch)) yield encode(row);
}

async function deleteByKey(
  client: Client,
  load: Load,
  fields: readonly number[],
  guard: (doomed: Doomed) => Promise<void>,
): Promise<number> {
  const keys = fields.map((at) => load.columns[at] as MsColumn);
  const nullable = keys.map((key) => ({ ...key, isNullable: true }));
  const doomed: Doomed = (alias) => {
    const matches = keys.map(({ name, isNullable }) => {
      const [old, arriving] = [`${alias}.${bracket(name)}`, `k.${bracket(name)}`];
      return `(${old} = ${arriving}${isNullable ? ` or (${old} is null and ${arriving} is null)` : ""})`;
    });
    return `exists (select 1 from ${KEYS} as k where ${matches.join(" and ")})`;
  };
  await client.all(
    `create table ${KEYS} (${nullable.map((key) => `${definitions([key])} null`).join(", ")})`,
  );
  await bulkInsert(client, KEYS, nullable, ["KEEP_NULLS"], keyRows(load, fields));
  await guard(doomed);
  const { count } = await client.all(`delete t from ${load.target.sql} as t where ${doomed("t")}`);
  await client.all(`drop table ${KEYS}`);
  return count;
}

/** The staged rows' keys. Most repeats are left out; any that remain do no harm. */
async function* keyRows(load: Load, fields: readonly number[]): AsyncGenerator<WireRow> {
  const seen = new Set<string>();
  for await (const row of wireRows(load)) {
    const key = fields.map((at) => row[at] ?? null);
    const text = key.map((bytes) => bytes?.toString("hex") ?? "-").join();
    if (seen.has(text)) continue;
    if (seen.size >= REMEMBERED_KEYS) seen.clear();
    seen.add(text);
    yield key;
  }
}
