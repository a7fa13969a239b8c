import { didYouMean, factsOf, quote } from "../../../runtime/entries/basics.js";
import { lineOf, type Diagnostics, type Place, type Word } from "../diagnostics.js";
import { NameMap } from "../name-map.js";
import type { QueueDef, QueueUse, StepDef } from "./model.js";

/** Why one thing cannot happen before another. */
interface Edge<Vertex> {
  readonly to: Vertex;
  readonly place: Place;
  readonly why: string;
}

/** Checks that a process can run: every queue and wait has both its ends, and none goes in a circle. */
export function checkGraph(steps: readonly StepDef[], diagnostics: Diagnostics): void {
  const writers = groupByQueue(steps, (step) => step.outputs);
  const readers = groupByQueue(steps, readsOf);
  for (const [side, other, role] of [
    [writers, readers, "reads"],
    [readers, writers, "writes"],
  ] as const) {
    for (const [queue, [first]] of side) {
      if (other.has(queue) || first === undefined) continue;
      const hint = queue.name.includes(".")
        ? "; it is private to its subprocess unless it is in the brackets"
        : "";
      diagnostics.error(
        "unconnected-queue",
        first.use.place,
        `nothing ${role} the queue ${queue.table.name}${hint}`,
      );
    }
  }
  for (const [queue, reads] of readers) if (queue.table.nofanout) checkFilters(reads, diagnostics);
  const downstream = (step: StepDef): Array<Edge<StepDef>> =>
    step.outputs.flatMap(({ queue, place }) =>
      (readers.get(queue) ?? []).map(({ step: to }) => ({ to, place, why: `${step.name} -> ${queue.name}` })),
    );
  const cycle = findCycle(steps, downstream);
  if (cycle?.[0] !== undefined) {
    diagnostics.error(
      "cycle",
      cycle[0].place,
      `queues go in a cycle: ${cycle.map(({ why }) => why).join(" -> ")} -> ${cycle.at(-1)?.to.name}`,
    );
  }
  const waits = resolveWaits(steps, diagnostics);
  if (cycle === undefined)
    checkWaits(steps, waits, (queue) => (writers.get(queue) ?? []).map(({ step }) => step), diagnostics);
}

/** The facts that a step waits for: those it declares, and those in its parameters. */
export function factsNeeded(step: StepDef): Word[] {
  return [
    ...step.getdyn,
    ...step.params.flatMap(({ param, place }) => factsOf(param).map((text) => ({ text, place }))),
  ];
}

/** Rows are dealt out before they are filtered, so different filters would keep rows by chance. */
function checkFilters(
  reads: ReadonlyArray<{ step: StepDef; use: QueueUse }>,
  diagnostics: Diagnostics,
): void {
  const filters = reads.map(({ step, use }) => (step.input.includes(use) ? step.where?.test : undefined));
  const odd = reads[filters.findIndex((filter) => filter !== filters[0])]?.use;
  if (odd === undefined) return;
  const { name } = odd.queue.table;
  diagnostics.error(
    "bad-option",
    odd.place,
    `${name} is nofanout, so readers with different where options would each drop rows by chance; make it fanout, or filter its writer`,
  );
}

function readsOf({ input, sides }: StepDef): QueueUse[] {
  return [...input, ...sides];
}

function groupByQueue(
  steps: readonly StepDef[],
  usesOf: (step: StepDef) => readonly QueueUse[],
): Map<QueueDef, Array<{ step: StepDef; use: QueueUse }>> {
  const groups = new Map<QueueDef, Array<{ step: StepDef; use: QueueUse }>>();
  for (const step of steps)
    for (const use of usesOf(step)) groups.set(use.queue, [...(groups.get(use.queue) ?? []), { step, use }]);
  return groups;
}

/** For each step, the senders of what it waits for before it starts. */
function resolveWaits(
  steps: readonly StepDef[],
  diagnostics: Diagnostics,
): Map<StepDef, Array<Edge<StepDef>>> {
  const factSenders = new NameMap<Word>();
  for (const fact of steps.flatMap(({ setdyn }) => setdyn)) {
    const first = factSenders.claim(fact.text, fact);
    if (first !== undefined)
      diagnostics.error(
        "duplicate",
        fact.place,
        `the fact ${quote(fact.text)} is already set at ${lineOf(first.place)}`,
      );
  }
  const edges = (
    step: StepDef,
    wanted: readonly Word[],
    noun: string,
    option: "setsig" | "setdyn",
  ): Array<Edge<StepDef>> =>
    wanted.flatMap(({ text, place }) => {
      const senders = steps.filter((other) =>
        other[option].some((sent) => sent.text.toLowerCase() === text.toLowerCase()),
      );
      if (senders.length === 0) {
        const near = didYouMean(
          text,
          steps.flatMap((other) => other[option].map((sent) => sent.text)),
        );
        diagnostics.error(
          "unknown-signal",
          place,
          `nothing sends the ${noun} ${quote(text)}${near || `; declare it on a node with ${option}=${text}`}`,
        );
      }
      return senders.map((to) => ({
        to,
        place,
        why: `${step.name} waits for the ${noun} ${text} from ${to.name}`,
      }));
    });
  return new Map(
    steps.map((step) => [
      step,
      [...edges(step, step.getsig, "signal", "setsig"), ...edges(step, factsNeeded(step), "fact", "setdyn")],
    ]),
  );
}

/**
 * A user's node can send a signal or a fact as soon as it has started; any other step only when it
 * has ended. So the vertices are starts and ends, and a cycle among them is certain never to move.
 */
function checkWaits(
  steps: readonly StepDef[],
  waits: ReadonlyMap<StepDef, ReadonlyArray<Edge<StepDef>>>,
  writersOf: (queue: QueueDef) => StepDef[],
  diagnostics: Diagnostics,
): void {
  const sendsEarly = ({ kind }: StepDef): boolean => !["out", "sql"].includes(kind);
  const needs = new Map<string, Array<Edge<string>>>();
  for (const step of steps) {
    const { name, place } = step;
    needs.set(
      `start ${name}`,
      (waits.get(step) ?? []).map((edge) => ({
        ...edge,
        to: `${sendsEarly(edge.to) ? "start" : "end"} ${edge.to.name}`,
      })),
    );
    const feeds = (sendsEarly(step) ? step.input : readsOf(step)).flatMap(({ queue }) =>
      writersOf(queue).map((writer) => ({
        to: `end ${writer.name}`,
        place,
        why: `${name} reads ${queue.name} from ${writer.name}`,
      })),
    );
    needs.set(`end ${name}`, [{ to: `start ${name}`, place, why: "" }, ...feeds]);
  }
  const cycle = findCycle([...needs.keys()], (vertex) => needs.get(vertex) ?? [])?.filter(
    ({ why }) => why !== "",
  );
  if (cycle?.[0] !== undefined)
    diagnostics.error(
      "cycle",
      cycle[0].place,
      `waits go in a cycle: ${cycle.map(({ why }) => why).join(", and ")}`,
    );
}

function findCycle<Vertex>(
  vertices: readonly Vertex[],
  edgesOf: (vertex: Vertex) => ReadonlyArray<Edge<Vertex>>,
): Array<Edge<Vertex>> | undefined {
  const done = new Set<Vertex>();
  const path: Array<{ from: Vertex; edge: Edge<Vertex> }> = [];
  const visit = (from: Vertex): Array<Edge<Vertex>> | undefined => {
    const start = path.findIndex((hop) => hop.from === from);
    if (start >= 0) return path.slice(start).map(({ edge }) => edge);
    for (const edge of done.has(from) ? [] : edgesOf(from)) {
      path.push({ from, edge });
      const cycle = visit(edge.to);
      if (cycle !== undefined) return cycle;
      path.pop();
    }
    done.add(from);
    return undefined;
  };
  return vertices.reduce<Array<Edge<Vertex>> | undefined>(
    (cycle, vertex) => cycle ?? visit(vertex),
    undefined,
  );
}
