import { Diagnostics, pathOf, SourceFile, type Diagnostic } from "./diagnostics.js";
import { emitNodeBase, emitNodeStub } from "./emit/nodes.js";
import { emitProcess } from "./emit/processes.js";
import { emitPython, emitPythonStub } from "./emit/python.js";
import { emitQueues } from "./emit/queues.js";
import { lockText, type Lock } from "./lock/lock-file.js";
import { byCodeUnit } from "./name-map.js";
import type { NodeDef, ProcessDef } from "./process/model.js";
import { collectNodes } from "./process/nodes.js";
import { readProcesses } from "./process/read-processes.js";
import type { FieldDef, Schema, TableDef } from "./schema/model.js";
import { readSchema, type LockedSchema } from "./schema/read-schema.js";
import { decode, LOCK, openInputs, type Inputs, type Sources } from "./sources.js";

/** All that a playpen's sources give. With an error among the diagnostics, there are no files. */
export interface Generation {
  readonly diagnostics: Diagnostics;
  readonly fields: readonly FieldDef[];
  readonly tables: readonly TableDef[];
  readonly processes: readonly ProcessDef[];
  readonly nodes: readonly NodeDef[];
  /** Every `.strm` file, those of subprocesses too. */
  readonly processFiles: readonly SourceFile[];
  /** The files whose errors have been passed over, since the one process that was asked for does not need them. */
  readonly skipped: readonly string[];
  /** The `package` of `config.yaml`. */
  readonly package: string | undefined;
  /** The lock as it was found, and as it should be. */
  readonly locks: { readonly before: Lock; readonly after: Lock } | undefined;
  /** For each file of an `emit` entry, its `out`. */
  readonly outs: ReadonlyMap<string, string>;
  /** The generated files, by path. The lock is one of them. */
  readonly files: ReadonlyMap<string, string>;
  /** The first version of each file that is the user's, by path. */
  readonly stubs: ReadonlyMap<string, string>;
}

/**
 * Turns a playpen's sources into its generated files. It reads and writes nothing of the playpen. If only one
 * process is `needed`, and all errors lie in other processes, it gives that one's files with a warning.
 */
export async function generate(sources: Sources, needed?: string): Promise<Generation> {
  const diagnostics = new Diagnostics();
  const { inputs, schema } = await checkSchema(sources, diagnostics);
  const { settings } = inputs;
  const fields = schema?.fields.values() ?? [];
  const tables = schema?.tables.values() ?? [];
  const targets =
    diagnostics.errorCount === 0 && settings?.emit.length
      ? await (
          await import("./targets/targets.js")
        ).emitTargets(inputs, { fields, tables, package: settings.package }, diagnostics)
      : undefined;
  const { processFiles, processes } = await checkProcesses(sources, schema, diagnostics);
  const earlier = [...diagnostics.items];
  const nodes = collectNodes(processes, diagnostics);
  const {
    files = new Map<string, string>(),
    outs = new Map<string, string>(),
    folders = [],
    plain = [],
  } = targets ?? {};
  const locks = schema && { before: schema.lock, after: { ...schema.locked, folders, files: plain } };
  const model = {
    diagnostics,
    fields,
    tables,
    processes,
    nodes,
    processFiles,
    skipped: [],
    package: settings?.package,
    locks,
    outs,
  };
  if (diagnostics.errorCount === 0) return emit(model, files);
  const chosen = needed === undefined ? undefined : findProcess(processes, needed);
  const part = chosen === undefined ? model : narrow(model, chosen, earlier);
  return part.diagnostics.errorCount === 0
    ? emit(part, files)
    : { ...part, files: new Map(), stubs: new Map() };
}

/** The first half of a generation's checks: the settings and the schema files. */
export async function checkSchema(
  sources: Sources,
  diagnostics: Diagnostics,
): Promise<{ inputs: Inputs; schema: LockedSchema | undefined }> {
  const inputs = await openInputs((path) => sources.get(path), diagnostics);
  return {
    inputs,
    schema: diagnostics.errorCount === 0 ? readSchema(inputs.own, inputs.includes, diagnostics) : undefined,
  };
}

/** The second half: the processes. */
export async function checkProcesses(
  sources: Sources,
  schema: Schema | undefined,
  diagnostics: Diagnostics,
): Promise<Pick<Generation, "processFiles" | "processes">> {
  const paths = [...sources.keys()].filter((path) => /\.strm$/i.test(path)).toSorted(byCodeUnit);
  const processFiles = paths.flatMap((path) => decode(path, sources.get(path), diagnostics) ?? []);
  return { processFiles, processes: await readProcesses(processFiles, schema, diagnostics) };
}

/** Generates as if the playpen had no processes. */
export function generateSchema(sources: Sources): Promise<Generation> {
  return generate(new Map([...sources].filter(([path]) => !/\.strm$/i.test(path))));
}

/** The process that a key in lower case means: by its name, or else by its file's. */
export function findProcess(processes: readonly ProcessDef[], key: string): ProcessDef | undefined {
  return (
    processes.find(({ name }) => name.toLowerCase() === key) ??
    processes.find(({ file }) => file.path.toLowerCase() === `src/${key}.strm`)
  );
}

type Model = Omit<Generation, "files" | "stubs">;

/** One process alone, with the diagnostics that concern it. `earlier` are those from before nodes were gathered. */
function narrow(model: Model, chosen: ProcessDef, earlier: readonly Diagnostic[]): Model {
  // Where two processes declare a node differently, the error then falls to the other.
  const gathering = new Diagnostics();
  const nodes = collectNodes([chosen, ...model.processes.filter((other) => other !== chosen)], gathering);
  const [diagnostics, skipped] = [new Diagnostics(), new Set<string>()];
  for (const item of [...earlier, ...gathering.items]) {
    const path = pathOf(item);
    if (!/\.strm$/i.test(path) || chosen.sources.includes(path)) diagnostics.add([item]);
    else if (item.severity === "error") skipped.add(path);
  }
  for (const path of skipped)
    diagnostics.warning(
      "ignored",
      path,
      `this file has errors, which gen queues lists; ${chosen.name} does not need it`,
    );
  const own = nodes.filter(({ name }) =>
    chosen.steps.some((step) => step.name === name && ["node", "python"].includes(step.kind)),
  );
  return { ...model, diagnostics, processes: [chosen], nodes: own, skipped: [...skipped] };
}

function emit(model: Model, emitted: ReadonlyMap<string, string>): Generation {
  const { tables, processes, nodes, locks } = model;
  const [inTypeScript, inPython] = [
    nodes.filter(({ kind }) => kind === "node"),
    nodes.filter(({ kind }) => kind === "python"),
  ];
  // The lock is written first, since bytes must never have a number that it lacks.
  const files = [
    ...(locks ? [[LOCK, lockText(locks.after)] as const] : []),
    ...emitQueues(tables, model.package),
    ...emitted,
    ...processes.map(emitProcess),
    ...inTypeScript.map(emitNodeBase),
    ...emitPython(inPython),
  ];
  const stubs = [...inTypeScript.map(emitNodeStub), ...inPython.map(emitPythonStub)];
  return { ...model, files: new Map(files), stubs: new Map(stubs) };
}

/** The queues and node bases that a playpen with errors would have, so that its code can be checked in the same pass. */
export function withTypes(generation: Generation): Generation {
  const nodes = generation.nodes.filter(({ kind }) => kind === "node");
  return {
    ...generation,
    files: new Map([...emitQueues(generation.tables, generation.package), ...nodes.map(emitNodeBase)]),
    stubs: new Map(nodes.map(emitNodeStub)),
  };
}
