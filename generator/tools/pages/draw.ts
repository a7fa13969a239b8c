import { typeName } from "../../../runtime/entries/basics.js";
import { withoutPasswords } from "../../../runtime/entries/connectors.js";
import { paths } from "../../compiler/emit/names.js";
import { groupBy } from "../../compiler/name-map.js";
import { factsNeeded } from "../../compiler/process/check-graph.js";
import type { ProcessDef, QueueDef, QueueUse, StepDef } from "../../compiler/process/model.js";
import type { FieldDef, TableDef } from "../../compiler/schema/model.js";
import { describeRules } from "../../compiler/schema/rules.js";
import type { Box, Drawing, FieldLine, Overview, TableSheet } from "./drawing.js";
import { layOut, layOutAcross, type Edge } from "./layout.js";

type Unplaced = Omit<Box, "x" | "y">;

const SCREEN = { width: 1300, height: 800 };
const LONGEST_TITLE = 20;

const KINDS = {
  in: "input",
  out: "output",
  node: "TypeScript node",
  python: "Python node",
  sql: "SQL node",
} as const;

/** Draws a process from top to bottom. With `hasFigures`, each box has room for a run's counts. */
export function drawProcess(process: ProcessDef, hasFigures: boolean): Drawing {
  const { name, label, descr, steps, queues } = process;
  const boxes = new Map<StepDef | QueueDef, Unplaced>([
    ...steps.map((step) => [step, stepBox(name, step, hasFigures)] as const),
    ...queues.map((queue) => [queue, queueBox(queue, hasFigures)] as const),
  ]);
  const edge = (from: StepDef | QueueDef, to: StepDef | QueueDef, text = ""): Edge<Unplaced> => ({
    from: boxes.get(from) as Unplaced,
    to: boxes.get(to) as Unplaced,
    text,
  });
  const edges = steps.flatMap((step) => [
    ...[...step.input, ...step.sides].map(({ queue }) => edge(queue, step)),
    ...step.outputs.map(({ queue }) => edge(step, queue)),
    ...steps.flatMap((sender) => {
      const text = sender === step ? "" : awaited(step, sender);
      return text === "" ? [] : [edge(sender, step, text)];
    }),
  ]);
  const tables = [...new Set(queues.map(({ table }) => table))].map(tableSheet);
  const laid = layOut([...boxes.values()], edges, { x: 26, y: 38 });
  const overview = shareShown(laid) < 1 ? overviewOf(process) : null;
  return { name, label, descr, file: process.file.path, tables, ...laid, overview };
}

/** The steps alone, downwards or across, whichever has to shrink less. */
function overviewOf({ name: process, steps }: ProcessDef): Overview {
  const boxes = new Map(
    steps.map((step) => {
      const { kind, name, label } = step;
      const title = Array.from(label || name);
      const cut =
        title.length > LONGEST_TITLE ? `${title.slice(0, LONGEST_TITLE - 1).join("")}…` : title.join("");
      return [step, { kind, name, panel: `step-${process}-${name}`, title: cut, width: 224, height: 22 }];
    }),
  );
  const writers = groupBy(
    steps.flatMap((step) => step.outputs.map(({ queue }) => ({ queue: queue.name, step }))),
    ({ queue }) => queue,
  );
  const edges = [...boxes].flatMap(([step, to]) => {
    const feeders = [...step.input, ...step.sides]
      .flatMap(({ queue }) => writers.get(queue.name) ?? [])
      .map((each) => each.step);
    const senders = steps.filter((sender) => sender !== step && awaited(step, sender) !== "");
    return [...new Set([...feeders, ...senders])].map((from) => ({
      from: boxes.get(from) as typeof to,
      to,
      text: feeders.includes(from) ? "" : " ",
    }));
  });
  const all = [...boxes.values()];
  const choices = [
    layOut(all, edges, { x: 14, y: 34 }),
    layOut(all, edges, { x: 14, y: 14 }),
    layOutAcross(all, edges, { x: 10, y: 40 }),
  ];
  return choices.reduce((best, next) =>
    shareShown(next) > shareShown(best) && shareShown(best) < 1 ? next : best,
  );
}

/** The scale at which a drawing just fits a screen. */
function shareShown({ width, height }: { width: number; height: number }): number {
  return Math.min(SCREEN.width / width, SCREEN.height / height);
}

/** A table as its panel lists it. */
export function tableSheet({ name, descr, nofanout, fields, origins }: TableDef): TableSheet {
  return { name, descr, nofanout, fields: fields.map((field) => fieldLine(field, origins.get(field.name))) };
}

/** A field as a page lists it. */
export function fieldLine(field: FieldDef, origin = ""): FieldLine {
  const { name, descr, column, format } = field;
  const notes = [...describeRules(field), column && `headed "${column}"`, format && `as ${format}`];
  return { name, type: typeName(field), descr, origin, notes: notes.filter(Boolean).join(", ") };
}

/** The signals and facts that a step waits for from one sender. */
function awaited(step: StepDef, sender: StepDef): string {
  if (sender.setsig.length + sender.setdyn.length === 0) return "";
  const among = (wanted: StepDef["getsig"], sent: StepDef["getsig"]): string[] =>
    sent
      .map(({ text }) => text)
      .filter((name) => wanted.some(({ text }) => text.toLowerCase() === name.toLowerCase()));
  return [
    ...among(step.getsig, sender.setsig).map((name) => `signal ${name}`),
    ...among(factsNeeded(step), sender.setdyn).map((name) => `fact ${name}`),
  ].join(", ");
}

function stepBox(process: string, step: StepDef, hasFigures: boolean): Unplaced {
  const { kind, name, label, within, where, options } = step;
  const descr = step.descr || (where === undefined ? "" : withoutPasswords(`where ${where.source}`));
  const path = withoutPasswords(step.path ?? "");
  const queues = (uses: readonly QueueUse[]): string => uses.map(({ queue }) => queue.name).join(", ");
  const details = {
    name,
    [kind === "in" ? "source" : "target"]: path,
    code: kind === "node" ? paths.nodeStub(name) : kind === "python" ? paths.pythonStub(name) : "",
    query: step.sql?.source ?? "",
    reads: queues([...step.input, ...step.sides]),
    writes: queues(step.outputs),
    where: where?.source ?? "",
    subprocess: within.join("."),
    exec_when: step.execWhen.join(", "),
    ...options,
  };
  return {
    kind,
    name,
    panel: `step-${process}-${name}`,
    title: label || name,
    caption: [
      [options.db, step.sql?.isCheck ? "check" : KINDS[kind], within.length > 0 && `in ${within.join(".")}`]
        .filter(Boolean)
        .join(" "),
      path,
    ]
      .filter(Boolean)
      .join(" · "),
    descr,
    details: Object.entries(details).flatMap(([term, text]) =>
      text === "" ? [] : [{ term, text: withoutPasswords(text) }],
    ),
    width: 236,
    height: 54 + (descr === "" ? 0 : 34) + (hasFigures ? 36 : 0),
  };
}

function queueBox({ name, table }: QueueDef, hasFigures: boolean): Unplaced {
  return {
    kind: "queue",
    name,
    panel: `table-${table.name}`,
    title: name,
    caption: table.nofanout ? "nofanout" : "",
    descr: table.descr,
    details: [],
    width: Math.min(280, Math.max(hasFigures ? 150 : 90, 36 + 8 * (name.length + (table.nofanout ? 8 : 0)))),
    height: hasFigures ? 44 : 30,
  };
}
