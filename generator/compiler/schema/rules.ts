// The `values`, `min` and `max` cells of `dictionary.csv`.
import {
  attempt,
  COMMA_FORM,
  compilePattern,
  Decimal,
  digitCounts,
  excessOf,
  instantOf,
  isInt,
  parseClear,
  parseDecimal,
  parseOrdered,
  parseWith,
  POINT_FORM,
  quote,
  typeName,
  withoutPercent,
  type Field,
} from "../../../runtime/entries/basics.js";
import { SourceError, type Diagnostics, type Word } from "../diagnostics.js";
import type { SheetRow } from "./sheet.js";
import { SPELLINGS } from "./spellings.js";

type Rules = Pick<Field, "values" | "min" | "max">;

/** Reads the rules of a field whose type and format are known. */
export function readRules(row: SheetRow<keyof Rules>, field: Field, diagnostics: Diagnostics): Rules {
  const read = <Value>(column: keyof Rules, parse: (cell: Word) => Value): Value | undefined =>
    row.cell(column).text === "" ? undefined : diagnostics.attempt(() => parse(row.cell(column)));
  const values = read("values", (cell) => readValues(cell, field));
  const [min, max] = (["min", "max"] as const).map((column) =>
    read(column, (cell) => readBound(column, cell, field, row.delimiter)),
  );
  if (min !== undefined && max !== undefined && !isOrdered(field, min, max))
    diagnostics.error("bad-rule", row.cell("min").place, `min is ${min}, which is above the max of ${max}`);
  return { ...(values && { values }), ...(min !== undefined && { min }), ...(max !== undefined && { max }) };
}

function readValues({ text, place }: Word, field: Field): string[] {
  if (field.type !== "char")
    throw new SourceError(
      "bad-rule",
      place,
      `values is only for char fields, and this is a ${typeName(field)} field; numbers and dates take min and max`,
    );
  const values = text.split("|").map((value) => value.trim());
  if (values.length === 1 && /[,;\n]/.test(text))
    throw new SourceError("bad-rule", place, `put | between the values, as in a|b|c, got ${quote(text)}`);
  if (values.includes(""))
    throw new SourceError(
      "bad-rule",
      place,
      "one of the values is empty; a field that is not required may be missing anyway",
    );
  const seen = new Set<string>();
  const twice = values.find((value) => seen.size === seen.add(value).size);
  if (twice !== undefined)
    throw new SourceError("duplicate", place, `the value ${quote(twice)} is listed twice`);
  return values;
}

/** A bound as its type writes it, from any form in which a spreadsheet may have saved it. */
function readBound(column: string, { text, place }: Word, field: Field, delimiter: string): string {
  const { type } = field;
  const refuse = (problem: string): never => {
    throw new SourceError("bad-rule", place, `${column} ${problem}`);
  };
  const isDate = type === "date" || type === "datetime";
  if (!isDate && SPELLINGS[type].where !== "number" && type !== "decimal")
    return refuse(`is only for numbers and dates, and this is a ${type} field`);
  const [reading, other] = new Set(isDate ? instantsIn(text, field) : numbersIn(text, delimiter));
  const example = isDate ? "a date such as 2025-03-31" : "a number such as 1234.5";
  if (reading === undefined) return refuse(`must be ${example}, got ${quote(text)}`);
  if (other !== undefined)
    return refuse(`is ${quote(text)}, which can be read in two ways; write it as ${example}`);
  if (type === "datetime") return reading;
  if (isDate)
    return reading.endsWith("T00:00:00.000000Z")
      ? reading.slice(0, 10)
      : refuse(`must be a date with no time, got ${quote(text)}`);
  const number = Decimal.from(reading);
  if (type === "num")
    return Number.isFinite(number.toNumber()) ? String(number.toNumber()) : refuse("is too large for a num");
  if (type === "int")
    return number.places === 0 && isInt(BigInt(number.units))
      ? reading
      : refuse(`must be a whole number that fits in 64 bits, got ${quote(text)}`);
  const excess = excessOf(field, number);
  return excess === undefined ? reading : refuse(excess);
}

function instantsIn(text: string, { format }: Field): string[] {
  const clear =
    (format === undefined ? undefined : attempt(() => parseWith(compilePattern(format), text))) ??
    parseClear(text);
  const moments = clear ? [clear] : [parseOrdered(text, "day-first"), parseOrdered(text, "month-first")];
  return moments.flatMap((moment) => (moment && !moment.tooFine && instantOf(moment)) || []);
}

function numbersIn(text: string, delimiter: string): string[] {
  const bare = withoutPercent(text);
  const forms = delimiter === "," && !text.includes(",") ? [POINT_FORM] : [POINT_FORM, COMMA_FORM];
  return forms.flatMap((form) => {
    const written = parseDecimal(bare, form);
    const number = written && { ...written, exponent: written.exponent - (bare === text ? 0 : 2) };
    const exact =
      number &&
      attempt(() => Decimal.from(`${number.negative ? "-" : ""}${number.digits}e${number.exponent}`));
    return number && exact ? exact.round(Math.max(0, digitCounts(number).fraction)).toString() : [];
  });
}

function isOrdered({ type }: Field, min: string, max: string): boolean {
  return type.startsWith("date") ? min <= max : Decimal.from(min).compare(max) <= 0;
}

/** A field's rules in words, for comments and pages. */
export function describeRules({ required, key, arraylen, values, min, max }: Field): string[] {
  const range =
    min === undefined ? max && `at most ${max}` : max === undefined ? `at least ${min}` : `${min} to ${max}`;
  return [
    key ? "key" : required && "required",
    arraylen && `at most ${arraylen} long`,
    values && `one of ${values.join("|")}`,
    range,
  ].filter((part) => typeof part === "string");
}
