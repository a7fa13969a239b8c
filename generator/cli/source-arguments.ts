import { resolve } from "node:path";
import { quote } from "../../runtime/entries/basics.js";
import type { RawOptions } from "../../runtime/entries/connectors.js";
import { UsageError } from "../api/usage-error.js";

/** The options of `infer` and `load` that name a database. */
export interface DatabaseArguments {
  readonly db?: string;
  readonly connection?: string;
  readonly file?: string;
}

/** The same as a statement's options. */
export function databaseOptions({ db, connection, file }: DatabaseArguments): RawOptions {
  const kind = db ?? (file !== undefined ? "duckdb" : connection !== undefined ? "pg" : undefined);
  return {
    ...(kind && { db: kind }),
    ...(connection && { connection }),
    ...(file && { file: resolve(file) }),
  };
}

/** Reads arguments such as `sheet=March` or `truncate` as the options of an `in` statement. */
export function readPairs(pairs: readonly string[]): RawOptions {
  const entries = pairs.map((pair): [string, string] => {
    const [, name, value = "true"] = /^(\w+)(?:=(.*))?$/s.exec(pair) ?? [];
    if (name === undefined)
      throw new UsageError(`expected an option such as sheet=March, got ${quote(pair)}`);
    if (/^(?:columns|on_error|max_rejects)$/i.test(name))
      throw new UsageError(`${name}= has no use here: every column and row is read whole`);
    return [name.toLowerCase(), value];
  });
  return Object.fromEntries(entries);
}
