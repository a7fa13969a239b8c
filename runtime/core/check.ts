import { count, show, ValueError } from "../connect/errors.js";
import { isDate, isDateTime } from "./calendar.js";
import type { Field, FieldType, Table, TableShape, Unchecked } from "./table.js";

/** Whether a value fits a `num` field. */
export function isNum(value: unknown): value is number {
  return typeof value === "number";
}

/** Whether a value fits a required `num` field, which refuses NaN. */
export function isKnownNum(value: unknown): value is number {
  return typeof value === "number" && !Number.isNaN(value);
}

/** Whether a value fits an `int` field. */
export function isInt(value: unknown): value is bigint {
  return typeof value === "bigint" && BigInt.asIntN(64, value) === value;
}

/** Whether a value fits a `char` field. */
export function isChar(value: unknown): value is string {
  return typeof value === "string";
}

/** Whether a value fits a `bool` field. */
export function isBool(value: unknown): value is boolean {
  return typeof value === "boolean";
}

/** Whether a value fits an `array` field of at most `arraylen` numbers. */
export function isArray(value: unknown, arraylen = Infinity): value is readonly number[] {
  if (!Array.isArray(value) || value.length > arraylen) return false;
  for (const element of value as unknown[]) if (typeof element !== "number") return false;
  return true;
}

const TYPES: Record<FieldType, { fits: (value: unknown) => boolean; wanted: string }> = {
  num: { fits: isNum, wanted: "a number" },
  int: { fits: isInt, wanted: "a bigint that fits in 64 bits, such as 42n" },
  char: { fits: isChar, wanted: "a string" },
  bool: { fits: isBool, wanted: "true or false" },
  date: { fits: isDate, wanted: "a date as YYYY-MM-DD (see isoDate)" },
  datetime: { fits: isDateTime, wanted: "a time as YYYY-MM-DDThh:mm:ss.ffffffZ (see isoDateTime)" },
  array: { fits: isArray, wanted: "an array of numbers" },
};

/** Says why a value does not fit a field, or nothing if it does. */
function misfit(field: Field, value: unknown): string | undefined {
  if (value === undefined) return "is undefined; use null for a missing value";
  if (value === null) return field.required ? "is required, but is missing" : undefined;
  const { fits, wanted } = TYPES[field.type];
  if (!fits(value)) return `must be ${wanted}, got ${show(value)}`;
  if (field.required && Number.isNaN(value)) return "is required, but is NaN";
  if (Array.isArray(value) && value.length > (field.arraylen ?? Infinity)) {
    return `has ${count(value.length, "element")}, but its arraylen is ${field.arraylen}`;
  }
  return undefined;
}

/** Returns the row if every value fits its field, and otherwise throws, naming the field. */
export function checkRow<Row extends object>(table: Table<Row>, row: Unchecked<Row>): Row {
  if (typeof row !== "object" || row === null) throw new ValueError(`expected a row, got ${show(row)}`);
  if (table.accepts(row)) return row as Row;
  throw new ValueError(misfits(table, row));
}

/** Says which of a row's values do not fit their fields. */
export function misfits({ fields }: TableShape, row: object): string {
  const problems = fields.flatMap((field) => {
    const problem = misfit(field, Reflect.get(row, field.name));
    return problem === undefined ? [] : [`field "${field.name}" ${problem}`];
  });
  return problems.slice(0, 3).join("; ");
}

/** Whether a value is missing or has the JavaScript type of a field type, in range or not. */
export function hasKindOf(type: FieldType, value: unknown): boolean {
  const kinds = {
    num: "number",
    int: "bigint",
    char: "string",
    bool: "boolean",
    date: "string",
    datetime: "string",
  };
  return value === null || (type === "array" ? Array.isArray(value) : typeof value === kinds[type]);
}

/** Adds a row's place to a `ValueError`, and leaves any other error as it is. */
export function atPlace(place: string, error: unknown): unknown {
  return error instanceof ValueError ? new ValueError(`${place}: ${error.message}`) : error;
}
