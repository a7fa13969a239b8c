import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT, pythonName } from "../../../runtime/entries/basics.js";
import { byCodeUnit } from "../name-map.js";
import type { NodeDef } from "../process/model.js";
import { hasField, type FieldDef, type TableDef } from "../schema/model.js";
import { SPELLINGS } from "../schema/spellings.js";
import { literal, pythonLiteral } from "./escape.js";
import { header, SCHEMA_HEADER } from "./header.js";
import { pascalCase, paths, pythonNodeModule, tableNames } from "./names.js";
import { EXAMPLE_FIELDS, uncopiedFields, unfinishedMessage } from "./nodes.js";
import { render } from "./render.js";
import { sealed } from "./seal.js";

/** The package `src/python/playpen`: the rows of the tables that Python nodes use, and their base classes. */
export function emitPython(nodes: readonly NodeDef[]): Array<[string, string]> {
  if (nodes.length === 0) return [];
  const tables = [...new Set(nodes.flatMap(tablesOf))].toSorted((a, b) => byCodeUnit(a.name, b.name));
  const support = (name: string): [string, string] => {
    const code = readFileSync(join(PACKAGE_ROOT, "runtime/hosts/python", name), "utf8").replaceAll(
      "\r\n",
      "\n",
    );
    return [name, `# ${header(["its own runtime"])}\n${code}`];
  };
  const files: Array<[string, string]> = [
    ["__init__.py", `# ${SCHEMA_HEADER}\n`],
    support("values.py"),
    support("draws.py"),
    support("node.py"),
    ["queues.py", render("queues.py", { header: SCHEMA_HEADER, tables: tables.map(tableView) })],
    ...nodes.map((node): [string, string] => [
      `${pythonNodeModule(node.name)}.py`,
      render("node-base.py", nodeView(node)),
    ]),
  ];
  return files.map(([name, text]) => [`${paths.pythonPackage}/${name}`, text]);
}

/** The file that a Python node's author starts from. */
export function emitPythonStub(node: NodeDef): [string, string] {
  const unfinished = unfinishedMessage(node, pythonName);
  const view = {
    module: pythonNodeModule(node.name),
    hasInput: node.input.length > 0,
    takesGroups: Boolean(node.grouping?.by.length),
    takesTables: node.takesTables,
    sides: node.sides.map(({ name }) => pythonName(name)),
    outputs: node.outputs.map((table) => {
      const uncopied = uncopiedFields(node, table);
      return {
        name: pythonName(table.name),
        examples: uncopied.slice(0, EXAMPLE_FIELDS).map(({ name }) => pythonName(name)),
        columns: uncopied
          .slice(0, EXAMPLE_FIELDS)
          .map(({ name }) => `${name}=...`)
          .join(", "),
        forwards: uncopied.length === 0,
      };
    }),
    unfinished: unfinished === undefined ? "" : pythonLiteral(unfinished),
  };
  return [paths.pythonStub(node.name), sealed(render("node-stub.py", view))];
}

function tablesOf({ input, sides, outputs }: NodeDef): TableDef[] {
  return [...new Set([...input, ...sides, ...outputs])];
}

function tableView(table: TableDef): object {
  const { name, descr, fields } = table;
  return {
    ...tableNames(name),
    doc: pythonLiteral(descr || `A row of ${name}.`),
    fields: fields.map(fieldView),
  };
}

function fieldView(field: FieldDef): object {
  const { name, type, required, arraylen, precision, scale, values, min, max, descr } = field;
  const texts = values?.map((value) => literal(value)).join(", ");
  const hint = texts ? `Literal[${texts}]` : SPELLINGS[type].python;
  const settings = {
    required: required && "True",
    arraylen,
    precision,
    scale,
    values: texts && `(${texts},)`,
    min: min && literal(min),
    max: max && literal(max),
  };
  return {
    name: pythonName(name),
    hint: required ? hint : `${hint} | None`,
    doc: descr && pythonLiteral(descr),
    declared: [
      `"${type}"`,
      ...Object.entries(settings).flatMap(([key, value]) => (value ? `${key}=${value}` : [])),
    ].join(", "),
  };
}

function nodeView(node: NodeDef): object {
  const port = (table: TableDef): object => ({
    ...tableNames(table.name),
    table: literal(table.name),
    name: pythonName(table.name),
  });
  const rowTypes = node.input.map(({ name }) => `queues.${tableNames(name).row}`);
  return {
    header: header(node.files),
    doc: pythonLiteral(node.descr || `The base of the node ${node.name}.`),
    inputType:
      node.input.length === 0
        ? "None"
        : rowTypes.length === 1
          ? rowTypes.join()
          : `Union[${rowTypes.join(", ")}]`,
    takesGroups: Boolean(node.grouping?.by.length),
    reads: [...new Set([...node.input, ...node.sides])].map(port),
    sides: node.sides.map(port),
    outputs: node.outputs.map((table) => ({
      ...port(table),
      kind: `${pascalCase(table.name)}Output`,
      copied: table.fields
        .filter((field) => node.input.some((input) => hasField(input, field)))
        .map(({ name }) => `"${pythonName(name)}"`)
        .join(", "),
      fields: table.fields.map(fieldView),
    })),
  };
}
