import { typeName, type Field } from "../../../runtime/entries/basics.js";
import { docText, literal, literals } from "../emit/escape.js";
import { SCHEMA_HEADER } from "../emit/header.js";
import { tableNames } from "../emit/names.js";
import { inOrder, textFor } from "../emit/per-table.js";
import { render } from "../emit/render.js";
import type { TableDef } from "../schema/model.js";
import { describeRules } from "../schema/rules.js";
import { nonFiniteWords, patternOf, wholeRange } from "./json-patterns.js";

/** A zod schema for each table, which takes the rows that `fromJson` does, and their index. */
export function emitZod(tables: readonly TableDef[], out: string, ending: string): Array<[string, string]> {
  const sorted = inOrder(tables);
  const index = render("zod-index.ts", {
    header: SCHEMA_HEADER,
    ending,
    tables: sorted.map(({ name }) => tableNames(name)),
  });
  return [
    ...sorted.map((table): [string, string] => [
      `${out}/${table.name.toLowerCase()}.ts`,
      textFor(table, "zod", () => render("zod.ts", viewOf(table))),
    ]),
    [`${out}/index.ts`, index],
  ];
}

function viewOf({ name, descr, fields }: TableDef): object {
  return {
    ...tableNames(name),
    header: SCHEMA_HEADER,
    doc: docText(descr) || `A row of \`${name}\`, as JSON has it.`,
    instant: fields.some(({ type }) => type === "datetime") && patternOf({ name, type: "datetime" }),
    fields: fields.map((field) => ({
      name: field.name,
      doc: docText(`${field.descr} (${[typeName(field), ...describeRules(field)].join(", ")})`),
      schema: schemaOf(field) + (field.required ? "" : ".nullish()"),
    })),
  };
}

function schemaOf(field: Field): string {
  const { type, values, min, max, arraylen } = field;
  const limits = (least: unknown, most: unknown): string =>
    [least, most]
      .map((bound, at) => (bound === undefined ? "" : `.${at === 0 ? "min" : "max"}(${Number(bound)})`))
      .join("");
  if (type === "char") return values ? `z.enum(${literals(values)})` : "z.string()";
  if (type === "bool") return "z.boolean()";
  if (type === "datetime") return `instant(${literal(min ?? "0001")}, ${literal(max ?? "9999-13")})`;
  if (type !== "num" && type !== "array") {
    const text = `z.string().regex(/${patternOf(field)}/, ${literal(`expected ${[typeName(field), ...describeRules({ ...field, required: false, key: false })].join(", ")}`)})`;
    const { minimum, maximum } = wholeRange(field);
    return type === "int" ? `z.union([${text}, z.int()${limits(min && minimum, max && maximum)}])` : text;
  }
  const [words, finite] = [nonFiniteWords(field), `z.number()${limits(min, max)}`];
  const number = words.length === 0 ? finite : `z.union([${finite}, z.enum(${literals(words)})])`;
  return type === "num" ? number : `z.array(${number})${limits(undefined, arraylen)}`;
}
