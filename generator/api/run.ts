import { resolve } from "node:path";
import { didYouMean, PlaypenError, quote, show, type Reading } from "../../runtime/entries/basics.js";
import type { RunRecord } from "../../runtime/entries/supervisor.js";
import { findPlaypen } from "../project/find.js";
import type { ChildMessage } from "./messages.js";
import type { RunChoices } from "./run-options.js";
import { Runner } from "./runner.js";

const CHOICES = ["name", "vars", "execWhen", "options", "check", "trace", "resume", "broker", "connection"];

/** How to run a process. */
export interface RunOptions extends RunChoices {
  /** A folder in the playpen. It is the working folder unless given. */
  readonly playpen?: string | undefined;
  /** The run's environment. It is this process's unless given. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  /** Interrupts the run, as Ctrl-C does. */
  readonly signal?: AbortSignal | undefined;
  /** Hears several times a second how far the run has come. */
  readonly onProgress?: ((progress: Reading) => void) | undefined;
  /** Hears what the nodes print, and any warning, which otherwise go to this process's own streams. */
  readonly onOutput?: ((text: string, stream: "stdout" | "stderr") => void) | undefined;
}

/**
 * Runs a process as `gen run` does, and gives its record, also if it has failed. The run is made in another process, so
 * it changes nothing in this one.
 */
export async function run(
  name: string,
  { playpen = ".", env, signal, onProgress, onOutput, ...choices }: RunOptions = {},
): Promise<RunRecord> {
  // A misspelt option would leave a default in force.
  const unknown = Object.keys(choices).find((key) => !CHOICES.includes(key));
  if (unknown !== undefined)
    throw new PlaypenError(
      `run has no option ${quote(unknown)}${didYouMean(unknown, [...CHOICES, "playpen", "signal"])}`,
    );
  const notText = Object.entries(choices.vars ?? {}).find(([, value]) => typeof value !== "string");
  if (notText !== undefined)
    throw new PlaypenError(`vars.${notText[0]} must be text, got ${show(notText[1])}`);
  const root = findPlaypen(resolve(playpen));
  const runner = Runner.take(env ?? process.env, onOutput !== undefined);
  let last: ChildMessage | undefined;
  let thrown: { error: unknown } | undefined;
  const interrupt = (): void => runner.send("interrupt");
  // A listener that throws ends the run, which would otherwise go on with nobody waiting for it.
  const guarded = (listen: () => void): void => {
    try {
      listen();
    } catch (error) {
      thrown ??= { error };
      interrupt();
    }
  };
  const ended = runner.run(
    { ...choices, root, process: name, optionsPath: choices.options && resolve(choices.options) },
    {
      output: (text, stream) => guarded(() => onOutput?.(text, stream)),
      message: (message) =>
        "progress" in message ? guarded(() => onProgress?.(message.progress)) : void (last = message),
    },
  );
  if (signal?.aborted) interrupt();
  signal?.addEventListener("abort", interrupt);
  const exit = await ended;
  signal?.removeEventListener("abort", interrupt);
  // Outputs that have been published must not pass for a failure.
  if (last !== undefined && "record" in last && (thrown === undefined || last.record.status === "succeeded"))
    return last.record;
  if (thrown !== undefined) throw thrown.error;
  throw new PlaypenError(
    last && "error" in last ? last.error : `the process of the run ended early (${exit})`,
  );
}
