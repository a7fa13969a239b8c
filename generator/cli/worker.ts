import { availableParallelism } from "node:os";
import { join } from "node:path";
import { serveRuns, type WorkerSettings } from "../../runtime/cluster/worker.js";
import { PlaypenError } from "../../runtime/errors.js";
import type { Config } from "../../runtime/run/job.js";
import { findPlaypen } from "../playpen/find.js";
import { fingerprintOf } from "../playpen/fingerprint.js";
import { withLoneRun } from "../playpen/lone-run.js";
import { recallPrepared } from "../playpen/prepared.js";
import { interruption } from "./interrupt.js";
import { prepare } from "./prepare.js";
import { tell, UsageError } from "./print.js";
import { brokerOf, type BrokerArguments } from "./run-arguments.js";

/** The options of `gen worker`. */
export interface WorkerArguments extends BrokerArguments {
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
      const prepared = recallPrepared(root, name.toLowerCase()) ?? (await prepare(root, name.toLowerCase()));
      if (prepared === undefined) throw new PlaypenError("its playpen has errors");
      return { fingerprint: fingerprintOf(root, prepared, config), bundle: join(root, prepared.bundle) };
    });
    // Two generations at once would write the same files.
    turn = code.catch(() => {});
    return code;
  };
  await withLoneRun(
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
