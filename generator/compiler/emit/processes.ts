import type { ProcessDef, QueueUse, StepDef } from "../process/model.js";
import type { CompiledWhere } from "../process/where/compile.js";
import { docText, literal, literals, objectLiteral, oneLine } from "./escape.js";
import { header } from "./header.js";
import { nodeImportName, paths, tableNames } from "./names.js";
import { render } from "./render.js";

/** A process's generated file. */
export function emitProcess(process: ProcessDef): [string, string] {
  const { name, steps, queues } = process;
  const filtered = new Set(steps.flatMap(({ where }) => where?.tables ?? []));
  const view = {
    header: header([process.file.path]),
    doc: docText(process.descr || process.label) || `The process \`${name}\`.`,
    name: literal(name),
    nodes: steps
      .filter(({ kind }) => kind === "node")
      .map((step) => ({ importName: nodeImportName(step.name), file: step.name.toLowerCase() })),
    tables: [...new Set(queues.map(({ table }) => table))].map((table) => ({
      ...tableNames(table.name),
      isFiltered: filtered.has(table),
    })),
    queues: queues.map((queue) => ({
      name: literal(queue.name),
      queue: tableNames(queue.table.name).queue,
      nofanout: queue.table.nofanout,
    })),
    steps: steps.map(stepView),
  };
  return [paths.process(name), render("process.ts", view)];
}

function stepView(step: StepDef): object {
  const { kind, name, where } = step;
  const queues = (uses: readonly QueueUse[]): string[] => uses.map(({ queue }) => queue.name);
  const lists = {
    input: queues(step.input),
    sides: queues(step.sides),
    outputs: queues(step.outputs),
    getsig: step.getsig.map(({ text }) => text),
    setsig: step.setsig.map(({ text }) => text),
    getdyn: step.getdyn.map(({ text }) => text),
    setdyn: step.setdyn.map(({ text }) => text),
    execWhen: step.execWhen,
    partitions: step.partitions,
    params: [...new Set(step.params.map(({ param }) => param.text))],
  };
  const properties = [
    `kind: ${literal(kind)}`,
    `name: ${literal(name)}`,
    ...(kind === "node" ? [`class: ${nodeImportName(name)}`] : []),
    ...(step.path === undefined ? [] : [`path: ${literal(step.path)}`]),
    ...(step.sql === undefined ? [] : [`query: ${literal(step.sql.query)}`]),
    ...(step.sql?.isCheck ? ["isCheck: true"] : []),
    ...(step.grouping ? [`grouping: ${objectLiteral({ ...step.grouping })}`] : []),
    ...(step.takesTables ? ["takesTables: true"] : []),
    ...(step.sql?.fields === undefined ? [] : [`fields: ${literals(step.sql.fields)}`]),
    ...(step.sql?.bindings?.length
      ? [`bindings: [${step.sql.bindings.map((each) => objectLiteral({ ...each })).join(", ")}]`]
      : []),
    ...Object.entries(lists).flatMap(([key, names]) =>
      names.length === 0 ? [] : [`${key}: ${literals(names)}`],
    ),
    ...(Object.keys(step.options).length === 0 ? [] : [`options: ${objectLiteral(step.options)}`]),
  ];
  return {
    comment: oneLine(step.descr || step.label) && `${name}: ${oneLine(step.descr || step.label)}`,
    properties,
    where: where && {
      ...where,
      fields: literals(where.fields),
      usesRow: where.fields.length > 0,
      parameters: whereParameters(where),
      comment: `where: ${oneLine(where.source)}`,
      row: where.tables.map((table) => tableNames(table.name).row).join(" | "),
    },
  };
}

/** Only those that are used, since a playpen's settings may refuse any other. */
function whereParameters({ test, constants }: CompiledWhere): string {
  const usesOp = /\bop\./.test(test.replaceAll(/"(?:[^"\\]|\\.)*"/g, ""));
  const params = constants.some((line) => line.startsWith("const param"))
    ? "params: rt.Params"
    : usesOp
      ? "_params: rt.Params"
      : "";
  return usesOp ? `${params}, op: rt.Operations` : params;
}
