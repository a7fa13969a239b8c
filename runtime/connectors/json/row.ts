import { looseName } from "../../connect/columns.js";
import { reasonOf } from "../../connect/errors.js";
import { isPlainObject } from "../../connect/values/json.js";
import { parseNonFinite } from "../../connect/values/number-text.js";
import { AN_OBJECT, Exact, Unusable, type Value } from "../../connect/values/source-value.js";
import { quote, ValueError } from "../../core/errors.js";
import { walk, type JsonText } from "./split.js";

// `JSON.parse` rounds long whole numbers and amounts, turns huge ones into Infinity, and refuses Python's NaN.
const MAY_BE_ALTERED = /(?<![\d.])(?:\d{16}|\d{12,15}\.\d)|\d[eE][+-]?\d{3}|NaN|Infinity/;
/** It also rounds a long fraction, unless that is just how its double prints. */
const MAY_BE_LONG = /[\d.]{17}/;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?(?:Infinity|NaN|(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)/g;

/** Marks a number that is kept as its digits. */
export const DIGITS_KEY = "\0digits";
const MARKED = /\{"\\u0000digits":"([^"]*)"\}/g;

/** A row's keys and values. The key `b` of an object under `a` is called `a_b`. */
export interface JsonRow {
  readonly keys: string[];
  readonly values: Value[];
}

/** Parses and flattens one row. */
export function parseRow({ bytes, start, end, line, key }: JsonText, name: string): JsonRow {
  // `JSON.parse` would hide a doubled key.
  const [{ keys }, text] = [walk(bytes, start, end, `${name}:${line}`), bytes.toString("utf8", start, end)];
  const marked = withMarks(text);
  let parsed: unknown;
  try {
    parsed = JSON.parse(marked);
  } catch (error) {
    throw new ValueError(`the row is not JSON: ${marked === text ? reasonOf(error) : quote(text)}`);
  }
  if (!isPlainObject(parsed) || DIGITS_KEY in parsed)
    throw new ValueError(`expected an object for each row, got ${quote(text)}`);
  const row: JsonRow = { keys: [], values: [] };
  if (flatten(parsed, "", row) !== keys)
    throw new ValueError(`the row has the key ${quote(repeatedKey(text))} twice`);
  if (key !== undefined) {
    row.keys.unshift(row.keys.some((own) => looseName(own) === "key") ? "row_key" : "key");
    row.values.unshift(unquoted(key));
  }
  return row;
}

/** Parses a value that is known to be JSON, and is no object. */
export function parseValue(text: string): Value {
  return valueOf(JSON.parse(withMarks(text)));
}

/** The first key that comes twice in one object of some JSON. */
function repeatedKey(text: string): string {
  const open: Array<Set<string>> = [];
  for (const [token, name, colon] of text.matchAll(/("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/g)) {
    if (token === "{") open.push(new Set());
    if (token === "}") open.pop();
    if (name === undefined || colon === undefined) continue;
    if (open.at(-1)?.has(unquoted(name))) return unquoted(name);
    open.at(-1)?.add(unquoted(name));
  }
  return "";
}

function unquoted(key: string): string {
  try {
    return JSON.parse(key) as string;
  } catch {
    throw new ValueError(`its key is not JSON: ${quote(key)}`);
  }
}

function withMarks(text: string): string {
  return MAY_BE_ALTERED.test(text) || MAY_BE_LONG.test(text) ? text.replaceAll(TOKEN, mark) : text;
}

function mark(token: string): string {
  const isAltered =
    MAY_BE_ALTERED.test(token) || (MAY_BE_LONG.test(token) && String(Number(token)) !== token);
  return token.startsWith('"') || !isAltered ? token : JSON.stringify({ [DIGITS_KEY]: token });
}

function isObject(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(DIGITS_KEY in value);
}

/** Adds an object's values to a row, and gives how many keys it has at any depth. */
function flatten(object: Readonly<Record<string, unknown>>, prefix: string, row: JsonRow): number {
  let keys = 0;
  for (const key in object) {
    const value = object[key];
    if (isObject(value)) {
      keys += 1 + flatten(value, `${prefix}${key}_`, row);
      // A field of this very name must see the object, or it would pass for missing.
      row.keys.push(prefix + key);
      row.values.push(valueOf(value));
    } else {
      keys += 1 + keysIn(value);
      row.keys.push(prefix === "" ? key : prefix + key);
      row.values.push(valueOf(value));
    }
  }
  return keys;
}

function keysIn(value: unknown): number {
  if (Array.isArray(value)) return value.reduce((sum: number, item) => sum + keysIn(item), 0);
  return isObject(value) ? Object.keys(value).length + keysIn(Object.values(value)) : 0;
}

function valueOf(value: unknown): Value {
  if (typeof value !== "object" || value === null) return value as Value;
  if (Array.isArray(value)) return value.map(valueOf);
  if (isObject(value)) return new Unusable(AN_OBJECT, () => JSON.stringify(value).replaceAll(MARKED, "$1"));
  const digits = String(Reflect.get(value, DIGITS_KEY));
  return parseNonFinite(digits) ?? new Exact(digits);
}
