import { didYouMean, list, quote, type FieldType } from "../../../../runtime/entries/basics.js";
import { NameMap } from "../../name-map.js";
import type { TableDef } from "../../schema/model.js";

/** A column of a query's result, as DuckDB describes it. */
export interface ResultColumn {
  readonly name: string;
  readonly type: string;
}

const NUMBER = String.raw`(?:U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\))`;
const TIME = /^(?:DATE|TIMESTAMP.*|VARCHAR)$/;

/** The result types that each field type can take. Whether each value fits is seen in the run. */
const FITS: Readonly<Record<FieldType, RegExp>> = {
  num: new RegExp(`^${NUMBER}$`),
  int: new RegExp(`^${NUMBER}$`),
  char: /^(?:VARCHAR|UUID|JSON|ENUM\(.*\))$/s,
  bool: /^BOOLEAN$/,
  date: TIME,
  datetime: TIME,
  array: new RegExp(String.raw`^(?:${NUMBER}|"NULL")\[\d*\]$`),
};

/** Says what keeps a result's columns from going to a table's fields. */
export function resultProblems(columns: readonly ResultColumn[], table: TableDef): string[] {
  const fields = new NameMap(table.fields.map((field) => [field.name, field]));
  const seen = new NameMap<true>();
  const problems = columns.flatMap(({ name, type }) => {
    const field = fields.get(name);
    if (seen.claim(name, true)) return [`the result has two columns named ${quote(name)}`];
    if (field === undefined) {
      const hint = /^\w+$/.test(name) ? didYouMean(name, fields.names()) : '; name it with "as"';
      return [`the result column ${quote(name)} is not a field of ${table.name}${hint}`];
    }
    if (type === '"NULL"' || FITS[field.type].test(type)) return [];
    return [
      `the result column ${quote(name)} is ${type}, which does not fit the ${field.type} field; cast it`,
    ];
  });
  const absent = table.fields
    .filter(({ name, required }) => required && !seen.has(name))
    .map(({ name }) => name);
  if (absent.length > 0 && problems.length === 0)
    problems.push(`the result lacks the required fields ${list(absent)} of ${table.name}`);
  return problems;
}
