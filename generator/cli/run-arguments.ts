import { didYouMean, list, PlaypenError, quote } from "../../runtime/errors.js";
import type { Job } from "../../runtime/run/job.js";
import type { ProcessDef } from "../process/model.js";
import { UsageError } from "./print.js";

/** The options of `gen run`. */
export interface RunArguments {
  readonly name?: string;
  readonly execWhen: readonly string[];
  readonly var: readonly string[];
  readonly options?: string;
  readonly watch?: boolean;
}

/** Finds the process that the user means: by its name, or else by its file's. */
export function chooseProcess(wanted: string, processes: readonly ProcessDef[]): ProcessDef {
  const key = wanted.toLowerCase().replace(/^.*[/\\]|\.strm$/g, "");
  const found =
    processes.find(({ name }) => name.toLowerCase() === key) ??
    processes.find(({ file }) => file.path.toLowerCase() === `src/${key}.strm`);
  if (found !== undefined) return found;
  const names = processes.map(({ name }) => name);
  const hint =
    names.length === 0
      ? "; write one in src/<name>.strm"
      : didYouMean(key, names) || `; the processes are ${list(names)}`;
  throw new PlaypenError(`there is no process ${quote(wanted)}${hint}`);
}

/** The name of the run's folder under `output/`. */
export function runName(given: string | undefined, process: ProcessDef): string {
  if (given === undefined) return process.name;
  if (/^[\p{L}\p{N}_][\p{L}\p{N}_.+@ -]{0,99}(?<![. ])$/u.test(given)) return given;
  throw new UsageError(
    `--name ${quote(given)} cannot be a folder's name; use letters, digits, ".", "_" and "-"`,
  );
}

/**
 * Lays `--var` and `--exec-when` over the job options. A name that nothing uses is a slip that would
 * leave a default in force, so it is refused. `code` is the nodes' source, which may read variables.
 */
export function withArguments(
  job: Job,
  given: RunArguments,
  processes: readonly ProcessDef[],
  code: string,
): Job {
  const steps = processes.flatMap((process) => process.steps);
  const mentions = [code, ...steps.flatMap(({ params }) => params.map(({ param }) => param.text))].join("\n");
  const knownVars = [
    ...Object.keys(job.vars),
    ...[...mentions.matchAll(/\bvar\.([\w-]+)/g)].map(([, name = ""]) => name),
  ];
  const vars = given.var.map((pair): [string, string] => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined || value === undefined)
      throw new UsageError(`--var takes name=value, got ${quote(pair)}`);
    if (knownVars.includes(name)) return [name, value];
    throw new UsageError(
      `--var ${name}: no process or job option names var.${name}${didYouMean(name, knownVars)}`,
    );
  });
  const knownFlags = steps.flatMap(({ execWhen }) => execWhen);
  const flags = given.execWhen
    .flatMap((each) => each.toLowerCase().split(","))
    .map((flag) => flag.trim())
    .filter(Boolean);
  const unknown = flags.find((flag) => !knownFlags.includes(flag));
  if (unknown !== undefined)
    throw new UsageError(`--exec-when ${unknown}: no output has that flag${didYouMean(unknown, knownFlags)}`);
  return {
    ...job,
    vars: { ...job.vars, ...Object.fromEntries(vars) },
    flags: [...new Set([...job.flags, ...flags])],
  };
}
