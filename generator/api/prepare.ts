import { didYouMean, list, PlaypenError, pythonName, quote } from "../../runtime/entries/basics.js";
import { CONNECTORS, databaseNamed, isThreaded } from "../../runtime/entries/connectors.js";
import { paths } from "../compiler/emit/names.js";
import { unfinishedMessage } from "../compiler/emit/nodes.js";
import { DiagnosticsError, formatDiagnostics } from "../compiler/format-diagnostics.js";
import { findProcess, type Generation } from "../compiler/generate.js";
import type { NodeDef, ProcessDef, StepDef } from "../compiler/process/model.js";
import type { Sources } from "../compiler/sources.js";
import { DiskView } from "../project/disk-view.js";
import { regenerateToRun } from "../project/regenerate.js";
import type { NodeStub } from "../project/stubs.js";
import { drawProcess } from "../tools/pages/draw.js";
import type { Preparation } from "./preparation.js";
import { rememberPrepared, type Prepared } from "./prepared.js";
import { compileTrace } from "./trace-test.js";

/** Generates for one process. */
export async function prepare(
  root: string,
  key: string,
  sources: Sources,
  trace: string | undefined,
): Promise<Preparation> {
  const generation = await regenerateToRun(root, sources, key);
  const { processes, diagnostics, files, changes } = generation;
  const chosen = findProcess(processes, key);
  if (changes === undefined) return { failure: new DiagnosticsError(diagnostics), process: chosen?.name };
  if (chosen === undefined) return { failure: unknownProcess(key, processes), process: undefined };

  const steps = processes.flatMap((process) => process.steps);
  const ownNames = new Set(
    chosen.steps
      .filter(({ kind }) => kind === "node" || kind === "python")
      .map(({ name }) => name.toLowerCase()),
  );
  const prepared: Prepared = {
    process: chosen.name,
    entry: paths.process(chosen.name),
    sources: chosen.sources,
    stubs: generation.nodes
      .filter(({ name }) => ownNames.has(name.toLowerCase()))
      .map((node) => stubOf(node, generation)),
    usedStubs: [...generation.stubs.keys()],
    steps: chosen.steps.map((step) => ({ name: step.name, writers: writersOf(step, chosen) })),
    vars: steps
      .flatMap(({ params }) => params.flatMap(({ param }) => param.names))
      .flatMap((name) => /^var\.([^.]+)/.exec(name)?.[1] ?? []),
    flags: steps.flatMap(({ execWhen }) => execWhen),
    threaded: steps.filter(isThreaded).map(({ name }) => name),
    unthreaded: steps.filter((step) => !isThreaded(step)).map(({ name }) => name),
    otherWords: generation.skipped.length === 0 ? [] : wordsOutside(chosen, sources),
    appender: chosen.steps.find(appends)?.name,
    drawing: drawProcess(chosen, true),
    warnings: formatDiagnostics(diagnostics),
  };
  rememberPrepared(root, key, prepared, sources, files);
  return {
    prepared,
    view: new DiskView(root, files),
    sources,
    trace: trace === undefined ? undefined : compileTrace(trace, chosen),
  };
}

function unknownProcess(key: string, processes: readonly ProcessDef[]): PlaypenError {
  const names = processes.map(({ name }) => name);
  const hint =
    names.length === 0
      ? "; write one in src/<name>.strm"
      : didYouMean(key, names) || `; the processes are ${list(names)}`;
  return new PlaypenError(`there is no process ${quote(key)}${hint}`);
}

function stubOf(node: NodeDef, { stubs }: Generation): NodeStub {
  const isPython = node.kind === "python";
  const path = (isPython ? paths.pythonStub : paths.nodeStub)(node.name);
  return {
    path,
    fresh: stubs.get(path) ?? "",
    unfinished: unfinishedMessage(node, isPython ? pythonName : undefined),
  };
}

function wordsOutside({ sources: own }: ProcessDef, sources: Sources): string[] {
  const texts = [...sources].flatMap(([path, bytes]) =>
    /\.strm$/i.test(path) && !own.includes(path) ? new TextDecoder().decode(bytes) : [],
  );
  return [
    ...new Set(
      texts
        .join(" ")
        .toLowerCase()
        .match(/\p{XIDC}+/gu),
    ),
  ];
}

function writersOf({ input, sides }: StepDef, { steps }: ProcessDef): number[] {
  const queues = new Set([...input, ...sides].map(({ queue }) => queue));
  return steps.flatMap(({ outputs }, at) => (outputs.some(({ queue }) => queues.has(queue)) ? [at] : []));
}

function appends({ kind, options: { db, mode } }: StepDef): boolean {
  return (
    kind === "out" &&
    (mode === undefined ? databaseNamed(CONNECTORS, db) !== undefined : mode.toLowerCase() !== "replace")
  );
}
