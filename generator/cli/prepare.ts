import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { didYouMean, list, PlaypenError, quote } from "../../runtime/errors.js";
import { isThreaded } from "../../runtime/steps/threads.js";
import { isDatabase } from "../../runtime/stores/dialects.js";
import { Diagnostics } from "../diagnostics.js";
import { paths } from "../emit/names.js";
import { drawProcess } from "../pages/draw.js";
import { bundleFile } from "../playpen/bundle.js";
import { rememberPrepared, type Prepared } from "../playpen/prepared.js";
import type { ProcessDef, StepDef } from "../process/model.js";
import { formatDiagnostics, printDiagnostics } from "./print.js";
import { generateForUse } from "./queues.js";

// File times can lag behind the clock by a tick.
const CLOCK_SLACK_MS = 20;

/** Generates, and bundles one process. Prints what is wrong and gives nothing if it cannot. */
export async function prepare(root: string, key: string): Promise<Prepared | undefined> {
  const since = Date.now() - CLOCK_SLACK_MS;
  const generation = await generateForUse(root);
  if (generation === undefined) return undefined;
  const chosen = chooseProcess(key, generation.processes);
  const problems = new Diagnostics();
  const bundle = await bundleFile(root, paths.process(chosen.name), chosen.name.toLowerCase(), problems);
  printDiagnostics(problems);
  if (bundle === undefined) return undefined;

  const steps = generation.processes.flatMap((process) => process.steps);
  const stubs = [...generation.stubs.keys()];
  const nodeCode = [bundle.code, ...stubs.map((path) => readFileSync(join(root, path), "utf8"))];
  const mentions = [
    ...nodeCode,
    ...steps.flatMap(({ params }) => params.map(({ param }) => param.text)),
  ].join("\n");
  const prepared: Prepared = {
    codeHash: createHash("sha256").update(bundle.code.replaceAll("\r\n", "\n")).digest("hex"),
    packages: bundle.packages,
    hasPython: chosen.steps.some(({ kind }) => kind === "python"),
    steps: chosen.steps.map((step) => ({ name: step.name, writers: writersOf(step, chosen) })),
    process: chosen.name,
    bundle: relative(root, bundle.path),
    vars: [...mentions.matchAll(/\bvar\.([\w-]+)/g)].map(([, name = ""]) => name),
    flags: steps.flatMap(({ execWhen }) => execWhen),
    threaded: steps.filter(isThreaded).map(({ name }) => name),
    unthreaded: steps.filter((step) => !isThreaded(step)).map(({ name }) => name),
    appender: chosen.steps.find(appends)?.name,
    drawing: drawProcess(chosen, true),
    warnings: formatDiagnostics(generation.diagnostics),
  };
  // A warning about a whole file, such as an unused stub, ends when that file goes.
  const mentioned = generation.diagnostics.items.flatMap(({ place }) =>
    typeof place === "string" && place.startsWith("src/") ? [place] : [],
  );
  rememberPrepared(
    root,
    key,
    prepared,
    [...bundle.inputs, ...stubs, ...mentioned],
    [...generation.files.keys()],
    since,
  );
  return prepared;
}

/** Finds the process that the user means: by its name, or else by its file's. */
function chooseProcess(key: string, processes: readonly ProcessDef[]): ProcessDef {
  const found =
    processes.find(({ name }) => name.toLowerCase() === key) ??
    processes.find(({ file }) => file.path.toLowerCase() === `src/${key}.strm`);
  if (found !== undefined) return found;
  const names = processes.map(({ name }) => name);
  const hint =
    names.length === 0
      ? "; write one in src/<name>.strm"
      : didYouMean(key, names) || `; the processes are ${list(names)}`;
  throw new PlaypenError(`there is no process ${quote(key)}${hint}`);
}

function writersOf({ input, sides }: StepDef, { steps }: ProcessDef): number[] {
  const queues = new Set([...input, ...sides].map(({ queue }) => queue));
  return steps.flatMap(({ outputs }, at) => (outputs.some(({ queue }) => queues.has(queue)) ? [at] : []));
}

function appends({ kind, options: { db, mode } }: StepDef): boolean {
  return kind === "out" && (mode === undefined ? isDatabase(db) : mode.toLowerCase() !== "replace");
}
