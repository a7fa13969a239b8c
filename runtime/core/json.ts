// Rows as JSON values. Whatever a JSON number would change is a string.
import { checkRow, faultsOf, mapFields, normalized, refusal, type Fault } from "./check.js";
import { atScale, Decimal } from "./decimal.js";
import { quote, show } from "./errors.js";
import type { Field, Table } from "./table.js";

/** A row as JSON has it. */
export type Json<Row> = { [Name in keyof Row]: JsonOf<Row[Name]> };

type JsonOf<Value> = Value extends bigint | Decimal
  ? string
  : Value extends number
    ? number | "NaN" | "Infinity" | "-Infinity"
    : Value extends readonly number[]
      ? Array<JsonOf<number>>
      : Value;

/** Checks a row, and gives it as a value that `JSON.stringify` keeps whole. */
export function toJson<Row extends object>(table: Table<Row>, row: Row): Json<Row> {
  const checked = checkRow(table, row);
  return mapFields(table, ({ name, scale }) => spelt(Reflect.get(checked, name), scale)) as Json<Row>;
}

/** The row that a JSON value stands for. Throws if it has any fault. */
export function fromJson<Row extends object>(table: Table<Row>, value: unknown): Row {
  const [faults, row] = read(table, value);
  if (faults.length > 0) throw refusal(faults);
  return row as Row;
}

/** Every fault for which `fromJson` would throw. */
export function validate<Row extends object>(table: Table<Row>, value: unknown): Fault[] {
  return read(table, value)[0];
}

function spelt(value: unknown, scale = 0): unknown {
  if (Array.isArray(value)) return value.map((element) => spelt(element));
  if (value instanceof Decimal) return value.round(scale).toString();
  return typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))
    ? String(value)
    : value;
}

function read<Row extends object>(table: Table<Row>, value: unknown): [Fault[], object?] {
  if (Object.prototype.toString.call(value) !== "[object Object]")
    return [[{ field: undefined, code: "wrong_type", message: `expected a row, got ${show(value)}` }]];
  const given = new Map(Object.entries(value as object));
  const row = mapFields(table, (field) => {
    const own: unknown = given.get(field.name) ?? null;
    given.delete(field.name);
    return valueOf(field, own);
  });
  const faults = table.accepts(row as Row) ? [] : faultsOf(table, row);
  for (const [field] of given)
    faults.push({ field, code: "unknown_field", message: `${table.name} has no field ${quote(field)}` });
  return [faults, row];
}

/** A field's value, or else what was given. */
function valueOf(field: Field, value: unknown): unknown {
  const { type, scale = 0 } = field;
  const isDigits = typeof value === "string" && /^-?(?:0|[1-9]\d{0,98})(?:\.\d{1,99})?$/.test(value);
  if (type === "int" && (Number.isSafeInteger(value) || (isDigits && !value.includes("."))))
    return BigInt(value as string);
  if (type === "decimal" && (isDigits || value instanceof Decimal))
    return atScale(Decimal.from(value), scale);
  if (type === "array" && Array.isArray(value)) return value.map(numberOf);
  return type === "num" ? numberOf(value) : normalized(field, value);
}

function numberOf(value: unknown): unknown {
  return typeof value === "string" && /^(?:NaN|-?Infinity)$/.test(value) ? Number(value) : value;
}
