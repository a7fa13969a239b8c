import { resolve } from "node:path";
import { quote, type Reading } from "../../runtime/entries/basics.js";
import { RunThread } from "../../runtime/entries/supervisor.js";
import { runHere } from "../api/run-here.js";
import type { RunChoices } from "../api/run-options.js";
import { UsageError } from "../api/usage-error.js";
import { findPlaypen } from "../project/find.js";
import { endNow, interruption } from "./interrupt.js";
import { note, printFailure, printJson } from "./print.js";
import { Progress } from "./progress.js";
import { printSummary } from "./summary.js";

/** The options of `gen run`. */
export interface RunArguments extends Omit<RunChoices, "vars"> {
  readonly var?: readonly string[];
  readonly watch?: boolean;
  readonly json?: boolean;
}

/** `gen run`. */
export async function runCommand(wanted: string, given: RunArguments): Promise<number> {
  const root = findPlaypen(process.cwd());
  const choices = {
    ...given,
    vars: varsOf(given.var),
    optionsPath: given.options && resolve(given.options),
    isRepeated: given.watch,
  };
  // A node's own relative paths then mean the same wherever `gen` was started.
  process.chdir(root);
  const signal = interruption({ isBounded: true });
  const runOnce = async (): Promise<number> => {
    const progress = new Progress();
    const thread = new RunThread(given.json ? process.stderr : process.stdout, () => progress.clear());
    let hasSucceeded = false;
    try {
      const onProgress = (name: string, reading: Reading): void => progress.update(name, reading);
      const { record, refusal } = await runHere(
        wanted,
        { ...choices, signal, onProgress, warn: note },
        thread,
      ).finally(() => progress.clear());
      hasSucceeded = record.status === "succeeded";
      // Watching cannot mend a wrong argument.
      if (given.watch && refusal instanceof UsageError) throw refusal;
      if (given.json) printJson(record);
      if (record.options === null) printFailure(refusal);
      else printSummary(record);
      return hasSucceeded ? 0 : refusal instanceof UsageError ? 2 : 1;
    } finally {
      // This comes last, since ending a thread that is stuck with native code at work can abort the process.
      if (!(await thread.stop()) && !hasSucceeded && signal.aborted) endNow();
    }
  };
  return given.watch ? (await import("./run-watch.js")).watchRuns(root, runOnce, signal) : runOnce();
}

/** The values of `--var`, by name. */
function varsOf(pairs: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair): [string, string] => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (name === undefined || value === undefined)
        throw new UsageError(`--var takes name=value, got ${quote(pair.replace(/(?<=\W).+/s, "…"))}`);
      return [name, value];
    }),
  );
}
