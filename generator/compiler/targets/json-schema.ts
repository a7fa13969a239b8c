import type { Field } from "../../../runtime/entries/basics.js";
import { SCHEMA_HEADER } from "../emit/header.js";
import { textFor } from "../emit/per-table.js";
import type { TableDef } from "../schema/model.js";
import { nonFiniteWords, patternOf, wholeRange } from "./json-patterns.js";

/** A JSON Schema for each table, which takes the rows that `fromJson` does. */
export function emitJsonSchemas(tables: readonly TableDef[], out: string): Array<[string, string]> {
  return tables.map((table) => [
    `${out}/${table.name.toLowerCase()}.schema.json`,
    textFor(table, "json-schema", () => `${JSON.stringify(schemaOf(table), undefined, 2)}\n`),
  ]);
}

function schemaOf({ name, descr, fields }: TableDef): object {
  const properties = fields.map((field) => {
    const forms = [...formsOf(field), ...(field.required ? [] : [{ type: "null" }])];
    return [
      field.name,
      {
        ...(field.descr && { description: field.descr }),
        ...(forms.length === 1 ? forms[0] : { anyOf: forms }),
      },
    ] as const;
  });
  return {
    $comment: SCHEMA_HEADER,
    $schema: "https://json-schema.org/draft/2020-12/schema",
    title: name,
    ...(descr && { description: descr }),
    type: "object",
    properties: Object.fromEntries(properties),
    required: fields.flatMap((field) => (field.required ? field.name : [])),
    additionalProperties: false,
  };
}

function formsOf(field: Field): object[] {
  const { type, values, min, max, arraylen } = field;
  if (type === "char") return [{ type: "string", enum: values }];
  if (type === "bool") return [{ type: "boolean" }];
  if (type !== "num" && type !== "array")
    return [
      { type: "string", pattern: patternOf(field) },
      ...(type === "int" ? [{ type: "integer", ...wholeRange(field) }] : []),
    ];
  const words = nonFiniteWords(field);
  const numbers = [
    { type: "number", minimum: min && Number(min), maximum: max && Number(max) },
    ...(words.length > 0 ? [{ type: "string", enum: words }] : []),
  ];
  return type === "num" ? numbers : [{ type: "array", items: { anyOf: numbers }, maxItems: arraylen }];
}
