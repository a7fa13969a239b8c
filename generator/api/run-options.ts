import {
  didYouMean,
  PlaypenError,
  quote,
  type Broker,
  type Fingerprint,
  type Job,
} from "../../runtime/entries/basics.js";
import { paths } from "../compiler/emit/names.js";
import type { Build } from "./build.js";
import type { Generated } from "./preparation.js";
import type { Prepared } from "./prepared.js";
import { UsageError } from "./usage-error.js";

/** The options that name a broker. */
export interface BrokerOptions {
  /** The NATS server through which `system.nodes` places nodes on workers. */
  readonly broker?: string | undefined;
  /** The path of its login in the secret store. */
  readonly connection?: string | undefined;
}

/** How to run a process. Each is as the option of `gen run` that has its name. */
export interface RunChoices extends BrokerOptions {
  /** The run's folder under `output/`. It is the process's name unless given. */
  readonly name?: string | undefined;
  /** The `var` parameters. */
  readonly vars?: Readonly<Record<string, string>> | undefined;
  /** The flags of outputs to turn on. */
  readonly execWhen?: readonly string[] | undefined;
  /** A file of job options, to lay over `input/joboptions.json`. */
  readonly options?: string | undefined;
  /** A `where` test. The run then follows the rows that pass it, and publishes nothing. */
  readonly trace?: string | undefined;
  /** Whether to publish what the last run of this name has kept, in place of running. */
  readonly resume?: boolean | undefined;
  /** Whether the nodes' types are checked first, as they are unless this is false. */
  readonly check?: boolean | undefined;
}

/** The name of the run's folder under `output/`. */
export function runName(given: string | undefined, process: string): string {
  if (given === undefined) return process;
  if (/^[\p{L}\p{N}_][\p{L}\p{N}_.+@ -]{0,99}(?<![. ])$/u.test(given)) return given;
  throw new UsageError(
    `--name ${quote(given)} cannot be a folder's name; use letters, digits, ".", "_" and "-"`,
  );
}

/** A call of `param` whose name is not written out. */
const COMPUTED_NAME = /\bparam\(\s*(?!(["'`])[\w.-]*\1\s*[,)])/;

/**
 * A `--var` that nothing names is a slip that would leave a default in force, so it is refused. Where a node computes
 * names, only the run can tell: this then gives those that it has to watch.
 */
export function unprovenVars(
  job: Job,
  given: RunChoices,
  { prepared, view }: Generated,
  { bundle, python }: Build,
): string[] {
  if (Object.keys({ ...job.vars, ...given.vars }).length === 0) return [];
  const ownPython = [...python].filter(([path]) => !path.startsWith(`${paths.pythonPackage}/`));
  const own = [bundle.code, ...ownPython.map(([, bytes]) => bytes.toString())].join("\n");
  const all = [own, given.trace, ...prepared.usedStubs.map((path) => view.text(path))].join("\n");
  const named = [...prepared.vars, ...[...all.matchAll(/\bvar\.([\w-]+)/g)].map(([, name = ""]) => name)];
  const set = [...Object.keys(job.vars), ...Object.keys(given.vars ?? {})];
  if (!COMPUTED_NAME.test(own)) refuseSlip("system.var", Object.keys(job.vars), named, set, prepared);
  const known = [...Object.keys(job.vars), ...named];
  const unknown = Object.keys(given.vars ?? {}).filter(
    (name) => !known.includes(name) && !prepared.otherWords.includes(name.toLowerCase()),
  );
  if (unknown[0] === undefined || COMPUTED_NAME.test(own)) return unknown;
  throw new UsageError(
    `--var ${unknown[0]}: no process or job option names var.${unknown[0]}${didYouMean(unknown[0], known)}`,
  );
}

/** Job options serve many processes, so a name that this one lacks is refused only where it nearly spells one that is unset. */
function refuseSlip(
  option: string,
  given: readonly string[],
  known: readonly string[],
  set: readonly string[],
  { otherWords }: Prepared,
): void {
  const unset = known.filter((name) => !set.includes(name));
  for (const name of given.filter(
    (each) => !known.includes(each) && !otherWords.includes(each.toLowerCase()),
  )) {
    const hint = didYouMean(name, unset);
    if (hint !== "") throw new PlaypenError(`${option}.${name}: no process names it${hint}`);
  }
}

/** Lays `--var` and `--exec-when` over the job options, and refuses a node or a flag that no process has. */
export function withArguments(job: Job, given: RunChoices, prepared: Prepared): Job {
  const isAmong = (names: readonly string[], name: string): boolean =>
    names.some((known) => known.toLowerCase() === name.replace(/@[\w-]+$/, "").toLowerCase());
  const fixed = Object.entries(job.nodes).find(
    ([name, threads]) =>
      !isAmong([...prepared.threaded, ...prepared.otherWords], name) &&
      !(threads === 1 && isAmong(prepared.unthreaded, name)),
  )?.[0];
  if (fixed !== undefined)
    throw new PlaypenError(
      `system.nodes.${fixed}: ${isAmong(prepared.unthreaded, fixed) ? "only a node with threads= can be resized" : "there is no such node"}${didYouMean(fixed, prepared.threaded)}`,
    );
  const ownSteps = prepared.steps.map(({ name }) => name);
  const placesAny = Object.keys(job.nodes).some((name) => name.includes("@") && isAmong(ownSteps, name));
  if (given.broker !== undefined && !placesAny) {
    throw new UsageError(
      '--broker has no use until system.nodes places a node of this process on workers, as in {"score@big": 4}',
    );
  }
  const knownFlags = prepared.flags;
  const flags = (given.execWhen ?? [])
    .flatMap((each) => each.toLowerCase().split(","))
    .map((flag) => flag.trim())
    .filter(Boolean);
  refuseSlip("system.output.execwhen", job.flags, knownFlags, [...job.flags, ...flags], prepared);
  const unknown = flags.find((flag) => !knownFlags.includes(flag) && !prepared.otherWords.includes(flag));
  if (unknown !== undefined)
    throw new UsageError(`--exec-when ${unknown}: no output has that flag${didYouMean(unknown, knownFlags)}`);
  return {
    ...job,
    vars: { ...job.vars, ...given.vars },
    flags: [...new Set([...job.flags, ...flags])],
  };
}

/** The broker that the options name, if they name one. */
export function brokerOf(
  { broker, connection }: BrokerOptions,
  fingerprint: Fingerprint,
): Broker | undefined {
  if (broker === undefined) return undefined;
  if (broker.includes("@"))
    throw new UsageError(
      "a login on the command line is seen by others; store it with gen secret set, and name it with --connection",
    );
  if (!/^(?:nats|tls):\/\/[^/]/i.test(broker) || !URL.canParse(broker))
    throw new UsageError(
      `--broker takes one URL, such as nats://host:4222, with a port up to 65535; got ${quote(broker)}`,
    );
  return { url: broker, connection, fingerprint };
}
