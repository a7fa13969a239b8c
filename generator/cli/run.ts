import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { isPresent } from "../../runtime/connect/files/paths.js";
import { DEFAULT_JOB, JOB_OPTIONS, type Job } from "../../runtime/engine/run/job.js";
import { RunThread } from "../../runtime/engine/run/run-thread.js";
import { superviseRun, type Ready } from "../../runtime/engine/run/supervise.js";
import { findPlaypen } from "../project/find.js";
import { lastProcessName } from "../project/prepared.js";
import { loadConfig } from "../project/settings.js";
import { reportPage } from "../tools/pages/report.js";
import { buildProcess, generateProcess, type Build, type Generated } from "./build.js";
import { endNow, interruption } from "./interrupt.js";
import { UsageError } from "./print.js";
import { Progress } from "./progress.js";
import {
  brokerOf,
  runName,
  unprovenVars,
  varsOf,
  withArguments,
  type RunArguments,
} from "./run-arguments.js";
import { printSummary } from "./summary.js";

/** `gen run`. */
export async function runCommand(wanted: string, given: RunArguments): Promise<number> {
  const root = findPlaypen(process.cwd());
  const stem = wanted.replaceAll(/^.*[/\\]|\.strm$/gi, "");
  const extraOptions =
    given.options === undefined ? [] : [{ path: resolve(given.options), shown: given.options }];
  // A node's own relative paths then mean the same wherever `gen` was started.
  process.chdir(root);
  const signal = interruption({ isBounded: true });
  const runOnce = async (): Promise<number> => {
    const progress = new Progress();
    const thread = new RunThread(() => progress.clear());
    let status = 1;
    try {
      return (status = await new Attempt(root, given, extraOptions).run(stem, thread, progress, signal));
    } finally {
      // This comes last, since ending a thread that is stuck with native code at work can abort the process.
      if (!(await thread.stop()) && status !== 0 && signal.aborted) endNow();
    }
  };
  return given.watch ? (await import("./run-watch.js")).watchRuns(root, runOnce, signal) : runOnce();
}

/** One run, from the sources to its summary. */
class Attempt {
  private build: Build | undefined;
  private misuse: UsageError | undefined;

  constructor(
    private readonly root: string,
    private readonly given: RunArguments,
    private readonly extraOptions: ReadonlyArray<{ path: string; shown: string }>,
  ) {}

  async run(stem: string, thread: RunThread, progress: Progress, signal: AbortSignal): Promise<number> {
    const { root, given } = this;
    const preparation = await generateProcess(root, stem.toLowerCase());
    const prepared = "prepared" in preparation ? preparation.prepared : undefined;
    if (given.watch && prepared?.appender !== undefined)
      throw new UsageError(
        `--watch is refused: ${prepared.appender} appends, and would add its rows again on each save`,
      );
    const known =
      "prepared" in preparation
        ? preparation.prepared.process
        : (lastProcessName(root, stem.toLowerCase()) ?? preparation.process);
    const name = runName(given.name, known ?? stem);
    // With no earlier run there is no record to correct, and the name may be a slip.
    if ("failure" in preparation && !existsSync(join(root, "output", name, "_run")))
      throw preparation.failure;

    progress.update(name, { rows: 0 });
    const record = await superviseRun(
      {
        root,
        process: known ?? stem,
        name,
        steps: prepared?.steps ?? [],
        getReady: async () => {
          if ("failure" in preparation) throw preparation.failure;
          return this.getReady(preparation).catch((error: unknown) => {
            if (error instanceof UsageError) this.misuse = error;
            throw error;
          });
        },
        cleaners: async () => (await import("../../runtime/builtins.js")).CONNECTORS,
        signal,
        onProgress: (reading) => progress.update(name, reading),
        report: (ended) => reportPage(prepared?.drawing, ended),
      },
      thread,
    ).finally(() => {
      progress.clear();
      this.build?.discard();
    });
    // Watching cannot mend a wrong argument.
    if (given.watch && this.misuse !== undefined) throw this.misuse;
    printSummary(record);
    return record.status === "succeeded" ? 0 : this.misuse ? 2 : 1;
  }

  private async getReady(generated: Generated): Promise<Ready> {
    const { root, given } = this;
    const build = (this.build = await buildProcess(generated, given));
    const [job, config] = [await this.readJob(), await loadConfig()];
    const fingerprint =
      given.broker === undefined
        ? {}
        : (await import("../project/fingerprint.js")).fingerprintOf(
            root,
            build.bundle,
            build.python.keys(),
            config,
          );
    return {
      code: build.code,
      vars: { given: Object.keys(varsOf(given)), unproven: unprovenVars(job, given, generated, build) },
      job: withArguments(job, given, generated.prepared),
      config,
      broker: brokerOf(given, fingerprint),
    };
  }

  /** The reader of job options is slow to load, so it is loaded only if there are any. */
  private async readJob(): Promise<Job> {
    const files = [
      ...(isPresent(resolve(JOB_OPTIONS), JOB_OPTIONS) ? [{ path: JOB_OPTIONS, shown: JOB_OPTIONS }] : []),
      ...this.extraOptions,
    ];
    return files.length === 0 ? DEFAULT_JOB : (await import("../project/job-options.js")).readJob(files);
  }
}
