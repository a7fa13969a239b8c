import { isUtf8 } from "node:buffer";
import { Diagnostics, pathOf, SourceFile, type Diagnostic } from "./diagnostics.js";
import { emitNodeBase, emitNodeStub } from "./emit/nodes.js";
import { emitProcess } from "./emit/processes.js";
import { emitPython, emitPythonStub } from "./emit/python.js";
import { emitQueues } from "./emit/queues.js";
import { byCodeUnit } from "./name-map.js";
import type { NodeDef, ProcessDef } from "./process/model.js";
import { collectNodes } from "./process/nodes.js";
import { readProcesses } from "./process/read-processes.js";
import type { FieldDef, TableDef } from "./schema/model.js";
import { readSchema } from "./schema/read-schema.js";

/** The path of the file that defines the fields. */
export const DICTIONARY = "src/dictionary.csv";
/** The path of the file that groups them into tables. */
export const TABLES = "src/tables.csv";

/** The schema files and `.strm` files of a playpen, by their path from its root. */
export type Sources = ReadonlyMap<string, Uint8Array>;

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
  /** The generated files, by path. */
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
  const open = (path: string): SourceFile | undefined => decode(path, sources.get(path), diagnostics);
  const [dictionary, tablesFile] = [open(DICTIONARY), open(TABLES)];
  const schema = dictionary && tablesFile && readSchema(dictionary, tablesFile, diagnostics);
  const processPaths = [...sources.keys()].filter((path) => /\.strm$/i.test(path)).toSorted(byCodeUnit);
  const processFiles = processPaths.flatMap((path) => open(path) ?? []);
  const processes = await readProcesses(processFiles, schema, diagnostics);
  const earlier = [...diagnostics.items];
  const nodes = collectNodes(processes, diagnostics);
  const fields = schema?.fields.values() ?? [];
  const tables = schema?.tables.values() ?? [];
  const model = { diagnostics, fields, tables, processes, nodes, processFiles, skipped: [] };
  if (diagnostics.errorCount === 0) return emit(model);
  const chosen = needed === undefined ? undefined : findProcess(processes, needed);
  const part = chosen === undefined ? model : narrow(model, chosen, earlier);
  return part.diagnostics.errorCount === 0 ? emit(part) : { ...part, files: new Map(), stubs: new Map() };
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
    if ([DICTIONARY, TABLES, ...chosen.sources].includes(path)) diagnostics.add([item]);
    else if (item.severity === "error") skipped.add(path);
  }
  for (const path of skipped)
    diagnostics.warning(
      path,
      `this file has errors, which gen queues lists; ${chosen.name} does not need it`,
    );
  const own = nodes.filter(({ name }) =>
    chosen.steps.some((step) => step.name === name && ["node", "python"].includes(step.kind)),
  );
  return { ...model, diagnostics, processes: [chosen], nodes: own, skipped: [...skipped] };
}

function emit(model: Model): Generation {
  const { tables, processes, nodes } = model;
  const [inTypeScript, inPython] = [
    nodes.filter(({ kind }) => kind === "node"),
    nodes.filter(({ kind }) => kind === "python"),
  ];
  const files = [
    ...emitQueues(tables),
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
    files: new Map([...emitQueues(generation.tables), ...nodes.map(emitNodeBase)]),
    stubs: new Map(nodes.map(emitNodeStub)),
  };
}

function decode(
  path: string,
  bytes: Uint8Array | undefined,
  diagnostics: Diagnostics,
): SourceFile | undefined {
  if (bytes === undefined) {
    diagnostics.error(path, "the file is missing");
    return undefined;
  }
  const file = new SourceFile(path, new TextDecoder().decode(bytes));
  if (isUtf8(bytes) && !bytes.includes(0)) return file;
  const offset = Math.max(0, file.text.indexOf("\ufffd"));
  diagnostics.error(
    file.at(offset),
    'the file is not UTF-8; save it as UTF-8 ("CSV UTF-8" in a spreadsheet)',
  );
  return undefined;
}
