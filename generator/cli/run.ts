import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { DEFAULT_JOB } from "../../runtime/run/job.js";
import { superviseRun } from "../../runtime/run/supervise.js";
import { reportPage } from "../pages/report.js";
import { findPlaypen } from "../playpen/find.js";
import { recallPrepared } from "../playpen/prepared.js";
import { loadConfig } from "../playpen/settings.js";
import { interruption } from "./interrupt.js";
import { note, UsageError } from "./print.js";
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
      steps: prepared.steps,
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
  return given.watch ? (await import("./run-watch.js")).watchRuns(root, runOnce, signal) : runOnce();
}
