import { instantIn, isDate } from "./calendar.js";
import { expected, show, ValueError, type ErrorCode } from "./errors.js";
import { breach } from "./rules.js";
import type { Field, Table, TableShape, Unchecked } from "./table.js";
import { RULES } from "./types.js";

/** One reason why a value is not a row. */
export interface Fault {
  /** Nothing if the value is no object at all. */
  readonly field: string | undefined;
  readonly code: ErrorCode;
  readonly message: string;
}

/** Says why a value does not fit a field, or nothing if it does. */
export function misfit(field: Field, value: unknown): [ErrorCode, string] | undefined {
  const [is, wanted] = RULES[field.type];
  if (value === undefined) return ["wrong_type", "is undefined; use null for a missing value"];
  if (value !== null && !is(value)) {
    const [day] =
      (field.type.startsWith("date") && typeof value === "string" && /^\d{4}-\d\d-\d\d/.exec(value)) || [];
    const cause = day === undefined || isDate(day) ? "" : ", and there is no such day";
    return ["wrong_type", `must be ${wanted}, got ${show(value)}${cause}`];
  }
  if (field.required && (value === null || value !== value))
    return ["required", `is required, but is ${value === null ? "missing" : "NaN"}`];
  return value === null ? undefined : breach(field, value);
}

/** Lists the values of a row that do not fit their fields. */
export function faultsOf({ fields }: TableShape, row: object): Fault[] {
  return fields.flatMap((field) => {
    const [code, problem] = misfit(field, Reflect.get(row, field.name)) ?? [];
    return code ? { field: field.name, code, message: `field "${field.name}" ${problem}` } : [];
  });
}

/** The error for some faults, which has the code of the first. */
export function refusal(faults: readonly Fault[]): ValueError {
  return new ValueError(
    faults
      .slice(0, 3)
      .map(({ message }) => message)
      .join("; "),
    faults[0]?.code,
  );
}

/** A value in the form that a row has it, if it is a `datetime` in another ISO form. */
export function normalized({ type }: Field, value: unknown): unknown {
  return (type === "datetime" && instantIn(value)) || value;
}

/** Gives the row if every value fits its field, and otherwise throws, naming the field. */
export function checkRow<Row extends object>(table: Table<Row>, row: Unchecked<Row>): Row {
  if (typeof row !== "object" || row === null) throw expected("a row", row);
  if (table.accepts(row)) return row as Row;
  const mended = mapFields(table, (field) => normalized(field, Reflect.get(row, field.name))) as Row;
  if (table.accepts(mended)) return mended;
  throw refusal(faultsOf(table, mended));
}

/** An object with a value for each of a table's fields. */
export function mapFields({ fields }: TableShape, valueOf: (field: Field) => unknown): object {
  const made: Record<string, unknown> = {};
  for (const field of fields) made[field.name] = valueOf(field);
  return made;
}
