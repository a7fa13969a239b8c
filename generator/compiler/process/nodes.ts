import { isThreaded } from "../../../runtime/entries/connectors.js";
import { lineOf, type Diagnostics } from "../diagnostics.js";
import { pythonNameProblem } from "../emit/names.js";
import { NameMap } from "../name-map.js";
import { factsNeeded } from "./check-graph.js";
import type { NodeDef, ProcessDef, QueueUse, StepDef } from "./model.js";

type Declaration = { readonly step: StepDef; readonly process: ProcessDef };

/** Gathers the users' nodes of all processes. One that is shared must be declared alike in each. */
export function collectNodes(processes: readonly ProcessDef[], diagnostics: Diagnostics): NodeDef[] {
  const nodes = new NameMap<[Declaration, ...Declaration[]]>();
  for (const process of processes) {
    for (const step of process.steps.filter(({ kind }) => !["in", "out", "sql"].includes(kind))) {
      const earlier = nodes.claim(step.name, [{ step, process }]);
      if (step.kind === "python") checkPythonNames(step, diagnostics);
      if (earlier === undefined) continue;
      const first = earlier[0].step;
      if (signature(first) !== signature(step) && earlier[0].process !== process) {
        const other = `${first.name}${signature(first)} at ${lineOf(first.place)}`;
        diagnostics.error(
          "node-mismatch",
          step.place,
          `a shared node needs the same queues, by= and language in each process, but it is also declared as ${other}`,
        );
      }
      earlier.push({ step, process });
    }
  }
  return nodes.values().map(merge);
}

function checkPythonNames({ input, sides, outputs }: StepDef, diagnostics: Diagnostics): void {
  for (const use of [...input, ...sides, ...outputs]) {
    const { name, fields } = use.queue.table;
    const problems = [
      pythonNameProblem(name, false),
      ...fields.map((field) => pythonNameProblem(field.name, outputs.includes(use))),
    ];
    for (const problem of problems)
      if (problem !== undefined) diagnostics.error("bad-name", use.place, problem);
  }
}

function signature({ kind, input, sides, outputs, grouping, takesTables }: StepDef): string {
  const names = (uses: readonly QueueUse[]): string[] => uses.map(({ queue }) => queue.table.name);
  const inputs = [names(input).join(" ") || "null", ...names(sides)].join(", ");
  return `(${inputs})(${names(outputs).join(", ")})${kind === "node" ? "" : ` lang=${kind}`}${grouping?.by.length ? ` by=${grouping.by.join()}` : ""}${takesTables ? " batch" : ""}`;
}

function merge(declarations: readonly [Declaration, ...Declaration[]]): NodeDef {
  const [{ step }] = declarations;
  const tables = (uses: readonly QueueUse[]): NodeDef["input"] => uses.map(({ queue }) => queue.table);
  const all = (pick: (declaration: Declaration) => ReadonlyArray<{ text: string }>): string[] => [
    ...new Set(declarations.flatMap(pick).map(({ text }) => text)),
  ];
  return {
    kind: step.kind,
    name: step.name,
    descr: step.descr || step.label,
    files: all((each) => [{ text: each.step.place.file.path }]),
    input: tables(step.input),
    sides: tables(step.sides),
    outputs: tables(step.outputs),
    setsig: all((each) => each.step.setsig),
    signals: all((each) => [
      ...each.process.steps.filter((other) => other !== each.step).flatMap(({ setsig }) => setsig),
      ...each.step.getsig,
    ]),
    setdyn: all((each) => each.step.setdyn),
    getdyn: all((each) => factsNeeded(each.step)),
    grouping: step.grouping,
    takesTables: step.takesTables,
    isThreaded: declarations.some((each) => isThreaded(each.step)),
  };
}
