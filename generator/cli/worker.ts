import { availableParallelism } from "node:os";
import { PlaypenError, type Config } from "../../runtime/entries/basics.js";
import { serveRuns, type WorkerSettings } from "../../runtime/entries/worker.js";
import { buildProcess, generateProcess } from "../api/build.js";
import { brokerOf, type BrokerOptions } from "../api/run-options.js";
import { UsageError } from "../api/usage-error.js";
import { findPlaypen } from "../project/find.js";
import { fingerprintOf } from "../project/fingerprint.js";
import { withScratchRun } from "../tools/scratch-run.js";
import { interruption } from "./interrupt.js";
import { note, printFailure, tell } from "./print.js";

/** The options of `gen worker`. */
export interface WorkerArguments extends BrokerOptions {
  readonly as: string;
  readonly threads?: string;
}

/** `gen worker`. */
export async function workerCommand(given: WorkerArguments): Promise<number> {
  const root = findPlaypen(process.cwd());
  const threads = Number(given.threads ?? availableParallelism());
  if (!/^[\w-]+$/.test(given.as)) throw new UsageError("--as takes letters, digits, _ and -");
  if (!Number.isInteger(threads) || threads < 1)
    throw new UsageError("--threads takes a whole number, at least 1");
  process.chdir(root);
  let turn: Promise<unknown> = Promise.resolve();
  const codeOf = (name: string, config: Config): ReturnType<WorkerSettings["codeOf"]> => {
    const code = turn.then(async () => {
      const preparation = await generateProcess(root, name.toLowerCase());
      // The run has checked the types, and is served only if its code is the same.
      const build = await (
        "failure" in preparation
          ? Promise.reject(preparation.failure)
          : buildProcess(preparation, { check: false, warn: note })
      ).catch((error: unknown) => {
        printFailure(error);
        throw new PlaypenError("its playpen has errors");
      });
      return { ...build, fingerprint: fingerprintOf(root, build.bundle, build.python, config) };
    });
    // Two generations at once would write the same files.
    turn = code.catch(() => {});
    return code;
  };
  await withScratchRun(
    (run) =>
      serveRuns(
        run,
        { alias: given.as, threads, codeOf: (name) => codeOf(name, run.config), tell },
        interruption(),
      ),
    { broker: brokerOf(given, {}) },
  );
  return 0;
}
