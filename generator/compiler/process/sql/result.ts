import { didYouMean, list, quote, typeName } from "../../../../runtime/entries/basics.js";
import { NameMap } from "../../name-map.js";
import type { TableDef } from "../../schema/model.js";
import { SPELLINGS } from "../../schema/spellings.js";

/** A column of a query's result, as DuckDB describes it. */
export interface ResultColumn {
  readonly name: string;
  readonly type: string;
}

/** Says what keeps a result's columns from going to a table's fields. */
export function resultProblems(columns: readonly ResultColumn[], table: TableDef): string[] {
  const fields = new NameMap(table.fields.map((field) => [field.name, field]));
  const seen = new NameMap<true>();
  const problems = columns.flatMap(({ name, type }) => {
    const field = fields.get(name);
    if (seen.claim(name, true)) return [`the result has two columns named ${quote(name)}`];
    if (field === undefined) {
      const hint = /^\p{XIDC}+$/u.test(name) ? didYouMean(name, fields.names()) : '; name it with "as"';
      return [`the result column ${quote(name)} is not a field of ${table.name}${hint}`];
    }
    if (type === '"NULL"' || SPELLINGS[field.type].results.test(type)) return [];
    return [
      `the result column ${quote(name)} is ${type}, which does not fit the ${typeName(field)} field; cast it`,
    ];
  });
  const absent = table.fields
    .filter(({ name, required }) => required && !seen.has(name))
    .map(({ name }) => name);
  if (absent.length > 0 && problems.length === 0)
    problems.push(`the result lacks the required fields ${list(absent)} of ${table.name}`);
  return problems;
}
