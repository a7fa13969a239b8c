import type { NodeDef } from "../process/model.js";
import { hasField, type FieldDef, type TableDef } from "../schema/model.js";
import { docText, literal, literals, objectLiteral, union } from "./escape.js";
import { header } from "./header.js";
import { nodeClassName, paths, tableNames } from "./names.js";
import { render } from "./render.js";
import { sealed } from "./seal.js";

/** The most fields in a stub's example of a post. */
export const EXAMPLE_FIELDS = 12;

/** A TypeScript node's generated base class. */
export function emitNodeBase(node: NodeDef): [string, string] {
  const { name, input, sides, outputs } = node;
  const inputNames = input.map((table) => `\`${table.name}\``).join(" or ");
  const view = {
    header: header(node.files),
    doc: docText(node.descr) || `The base of the node \`${name}\`.`,
    imports: [...new Set([...input, ...sides, ...outputs])].map((table) => tableNames(table.name)),
    inputDoc:
      input.length === 0 ? "The node has no input, so `worker` is never called." : `A row of ${inputNames}.`,
    inputType: input.map((table) => tableNames(table.name).row).join(" | ") || "never",
    by: node.grouping?.by.map((field) => `\`${field}\``).join(" and ") ?? "",
    sides: sides.map(portView),
    outputs: outputs.map((table) => outputView(node, table)),
    setsig: union(node.setsig),
    getsig: union(node.signals),
    setdyn: union(node.setdyn),
    getdyn: union(node.getdyn),
    statement: statementView(node),
  };
  return [paths.nodeBase(name), render("node-base.ts", view)];
}

/** The file that a TypeScript node's author starts from. */
export function emitNodeStub(node: NodeDef): [string, string] {
  const outputs = node.outputs.map((table) => {
    const uncopied = uncopiedFields(node, table);
    return {
      name: table.name,
      forwards: uncopied.length === 0,
      example: uncopied
        .slice(0, EXAMPLE_FIELDS)
        .map(({ name }) => `${name}: ...`)
        .join(", "),
    };
  });
  const unfinished = unfinishedMessage(node);
  const view = {
    file: node.name.toLowerCase(),
    className: nodeClassName(node.name),
    hasInput: node.input.length > 0,
    takesGroups: node.grouping !== undefined,
    sides: node.sides.map(portView),
    outputs,
    unfinished: unfinished === undefined ? "" : literal(unfinished),
  };
  return [paths.nodeStub(node.name), sealed(render("node-stub.ts", view))];
}

/** The fields of an output that not every input row has. */
export function uncopiedFields({ input }: NodeDef, output: TableDef): FieldDef[] {
  return output.fields.filter(
    (field) => input.length === 0 || !input.every((table) => hasField(table, field)),
  );
}

/** What a new stub throws, unless copying its input fills every field. */
export function unfinishedMessage(node: NodeDef, spell = (name: string): string => name): string | undefined {
  const parts = node.outputs.flatMap((table) => {
    const uncopied = uncopiedFields(node, table).map(({ name }) => spell(name));
    return uncopied.length === 0 ? [] : [`${spell(table.name)}: ${uncopied.join(", ")}`];
  });
  return parts.length === 0 ? undefined : `fill in the fields of ${parts.join("; and of ")}`;
}

function statementView(node: NodeDef): string[] {
  const tables = (key: "input" | "sides" | "outputs"): string => {
    const entries = node[key].map(({ name }) => `${name}: ${tableNames(name).queue}.table`);
    return `${key}: ${entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`}`;
  };
  return [
    `name: ${literal(node.name)}`,
    ...(["input", "sides", "outputs"] as const).map(tables),
    ...(["signals", "setsig", "getdyn", "setdyn"] as const).flatMap((key) =>
      node[key].length === 0 ? [] : [`${key}: ${literals(node[key])}`],
    ),
    ...(node.grouping ? [`grouping: ${objectLiteral({ ...node.grouping })}`] : []),
    ...(node.isThreaded ? ["isThreaded: true"] : []),
  ];
}

function portView({ name, descr }: TableDef): object {
  return { name, row: tableNames(name).row, doc: docText(descr) || `The queue \`${name}\`.` };
}

function outputView(node: NodeDef, table: TableDef): object {
  const { row } = tableNames(table.name);
  const needed = uncopiedFields(node, table).flatMap(({ name, required }) => (required ? name : []));
  const ungrouped = table.fields.filter(
    (field) => node.input.some((input) => hasField(input, field)) && !node.grouping?.by.includes(field.name),
  );
  if (node.grouping)
    return {
      ...portView(table),
      type: `rt.GroupOutput<${row}, Input, ${union(needed)}, ${union(ungrouped.map(({ name }) => name))}>`,
    };
  return {
    ...portView(table),
    type: needed.length === 0 ? `rt.Output<${row}>` : `rt.OutputNeeding<${row}, ${union(needed)}>`,
  };
}
