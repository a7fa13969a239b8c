import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { superviseRun } from "../../runtime/run/supervise.js";
import { isDatabase } from "../../runtime/stores/dialects.js";
import { Diagnostics } from "../diagnostics.js";
import { bundleProcess } from "../playpen/bundle.js";
import { readConfig } from "../playpen/config.js";
import { findPlaypen } from "../playpen/find.js";
import { readJob } from "../playpen/job-options.js";
import { regenerate } from "../playpen/regenerate.js";
import type { StepDef } from "../process/model.js";
import { interruption } from "./interrupt.js";
import { note, printDiagnostics, printFailure, UsageError } from "./print.js";
import { newStubLines } from "./queues.js";
import { chooseProcess, runName, withArguments, type RunArguments } from "./run-arguments.js";
import { printSummary } from "./summary.js";

/** `gen run`. */
export async function runCommand(wanted: string, given: RunArguments): Promise<number> {
  const root = findPlaypen(process.cwd());
  const optionsFile =
    given.options === undefined ? undefined : { path: resolve(given.options), shown: given.options };
  // A node's own relative paths then mean the same wherever `gen` was started.
  process.chdir(root);
  const signal = interruption();

  const runOnce = async (): Promise<number> => {
    const generation = await regenerate(root);
    printDiagnostics(generation.diagnostics);
    if (generation.changes === undefined) return 1;
    for (const line of newStubLines(generation)) note(line);
    const chosen = chooseProcess(wanted, generation.processes);
    const name = runName(given.name, chosen);
    const appender = given.watch ? chosen.steps.find(appends) : undefined;
    if (appender !== undefined)
      throw new UsageError(
        `--watch is refused: ${appender.name} appends, and would add its rows again on each save`,
      );
    const problems = new Diagnostics();
    const bundle = await bundleProcess(root, chosen.name, problems);
    printDiagnostics(problems);
    if (bundle === undefined) return 1;
    const pythonCode = [...generation.stubs.keys()]
      .filter((path) => path.endsWith(".py"))
      .map((path) => readFileSync(path, "utf8"));
    const job = withArguments(
      readJob(root, optionsFile),
      given,
      generation.processes,
      [bundle.code, ...pythonCode].join("\n"),
    );
    const config = await readConfig(root);
    const record = await superviseRun({
      root,
      process: chosen.name,
      name,
      bundle: bundle.path,
      job,
      config,
      signal,
    });
    printSummary(record);
    return record.status === "succeeded" ? 0 : 1;
  };
  return given.watch ? watchRuns(root, runOnce, signal) : runOnce();
}

function appends({ kind, options: { db, mode } }: StepDef): boolean {
  return kind === "out" && (mode === undefined ? isDatabase(db) : mode.toLowerCase() !== "replace");
}

async function watchRuns(root: string, runOnce: () => Promise<number>, signal: AbortSignal): Promise<number> {
  const { watchFiles } = await import("../playpen/watch.js");
  const folders = [join(root, "src"), join(root, "input")].filter((folder) => existsSync(folder));
  const isGenerated =
    /^src\/(?:queues\/|processes\/|nodes\/([^/]+)\/\1\.ts$|python\/(?:playpen\/|__pycache__))/;
  const files = (): string[] =>
    folders
      .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile() && !entry.name.startsWith("."))
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((file) => !isGenerated.test(relative(root, file).replaceAll("\\", "/")));
  const rerun = async (): Promise<void> => {
    await runOnce().catch((error: unknown) =>
      error instanceof UsageError ? Promise.reject(error) : printFailure(error),
    );
    if (!signal.aborted) note("Watching src/ and input/ for changes. Ctrl-C stops.");
  };
  await watchFiles({ folders, depth: 20, files }, rerun, signal);
  return 0;
}
