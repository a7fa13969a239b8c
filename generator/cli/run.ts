import { existsSync, readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { DEFAULT_JOB } from "../../runtime/run/job.js";
import { superviseRun } from "../../runtime/run/supervise.js";
import { reportPage } from "../pages/report.js";
import { findPlaypen } from "../playpen/find.js";
import { recallPrepared } from "../playpen/prepared.js";
import { loadConfig } from "../playpen/settings.js";
import { interruption } from "./interrupt.js";
import { note, printFailure, tell, UsageError } from "./print.js";
import { Progress } from "./progress.js";
import { brokerOf, runName, withArguments, type RunArguments } from "./run-arguments.js";
import { printSummary } from "./summary.js";

const JOB_OPTIONS = "input/joboptions.json";

/** `gen run`. */
export async function runCommand(wanted: string, given: RunArguments): Promise<number> {
  const root = findPlaypen(process.cwd());
  const key = wanted.toLowerCase().replaceAll(/^.*[/\\]|\.strm$/g, "");
  const extraOptions =
    given.options === undefined ? [] : [{ path: resolve(given.options), shown: given.options }];
  // A node's own relative paths then mean the same wherever `gen` was started.
  process.chdir(root);
  const signal = interruption();

  // The generator and the readers of settings are slow to load, so each is loaded only if it has work.
  const runOnce = async (): Promise<number> => {
    const recalled = recallPrepared(root, key);
    for (const warning of recalled?.warnings ?? []) note(warning);
    const prepared = recalled ?? (await (await import("./prepare.js")).prepare(root, key));
    if (prepared === undefined) return 1;
    if (given.watch && prepared.appender !== undefined) {
      throw new UsageError(
        `--watch is refused: ${prepared.appender} appends, and would add its rows again on each save`,
      );
    }
    const optionFiles = [
      ...(existsSync(JOB_OPTIONS) ? [{ path: JOB_OPTIONS, shown: JOB_OPTIONS }] : []),
      ...extraOptions,
    ];
    const job =
      optionFiles.length === 0
        ? DEFAULT_JOB
        : (await import("../playpen/job-options.js")).readJob(optionFiles);
    const config = await loadConfig();
    const fingerprint =
      given.broker === undefined
        ? {}
        : (await import("../playpen/fingerprint.js")).fingerprintOf(root, prepared, config);
    const progress = new Progress();
    const name = runName(given.name, prepared.process);
    progress.update(name, { rows: 0 });
    const record = await superviseRun({
      root,
      process: prepared.process,
      name,
      bundle: join(root, prepared.bundle),
      job: withArguments(job, given, prepared),
      config,
      broker: brokerOf(given, fingerprint),
      signal,
      onProgress: (reading) => progress.update(name, reading),
      onPrint: () => progress.clear(),
      report: (ended) => reportPage(prepared.drawing, ended),
    }).finally(() => progress.clear());
    printSummary(record);
    return record.status === "succeeded" ? 0 : 1;
  };
  return given.watch ? watchRuns(root, runOnce, signal) : runOnce();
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
    if (!signal.aborted) tell("Watching src/ and input/ for changes. Ctrl-C stops.");
  };
  await watchFiles({ folders, depth: 20, files }, rerun, signal);
  return 0;
}
