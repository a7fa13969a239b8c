import type { JsonValue } from "../../connect/values/json.js";

/** The job options in force for a run, with the defaults filled in. */
export interface Job {
  readonly vars: Readonly<Record<string, string>>;
  readonly opts: JsonValue;
  readonly lookthroughpath: readonly string[];
  /** The `exec_when` flags that are on, in lower case. */
  readonly flags: readonly string[];
  readonly usedate: boolean;
  readonly nodes: Readonly<Record<string, number>>;
  readonly bufferlen: number;
  readonly memory: string;
  readonly seed: number;
}

/** The settings of `config.yaml`. */
export interface Config {
  /** The interpreter of Python nodes. */
  readonly python?: string | undefined;
  /** The path in the secret store for statements that name none. */
  readonly connection?: string | undefined;
  /** The same for the broker's login. */
  readonly brokerConnection?: string | undefined;
}

/** The one version of a process's code that a run executes. Its files never change. */
export interface Code {
  /** The bundled process, which each thread loads. */
  readonly bundle: string;
  /** For a process with a Python node, a file that holds the playpen's Python sources. */
  readonly python?: string | undefined;
  /** By the name and text of a `worker` or `group` method, the only fields that it can read. */
  readonly reads: Readonly<Record<string, readonly string[]>>;
  readonly hash: string;
  /** A hash of each environment variable that it names. */
  readonly environment: Readonly<Record<string, string>>;
}

/** The test of `--trace`. */
export interface TraceTest {
  /** As it was given. */
  readonly source: string;
  readonly fields: readonly string[];
  /** The text of its function, as a `Where` has it. */
  readonly test: string;
}

/** The broker through which placed nodes reach their workers. */
export interface Broker {
  readonly url: string;
  /** The path of its login in the secret store. */
  readonly connection?: string | undefined;
  readonly fingerprint: Fingerprint;
}

/** The version or hash of each thing that a worker must share with a run, by its name in messages. */
export type Fingerprint = Readonly<Record<string, string>>;

/** The job options of a run that is given none. */
export const DEFAULT_JOB: Job = {
  vars: {},
  opts: {},
  lookthroughpath: [],
  flags: [],
  usedate: false,
  nodes: {},
  bufferlen: 2048,
  memory: "1GiB",
  seed: 0,
};

/** A job in the shape of a job options file. */
export function jobAsOptions({
  vars,
  opts,
  lookthroughpath,
  flags,
  usedate,
  nodes,
  bufferlen,
  memory,
  seed,
}: Job): JsonValue {
  const output = { execwhen: Object.fromEntries(flags.map((flag) => [flag, true])), usedate };
  return {
    system: { var: vars, lookthroughpath, output, nodes, bufferlen, memory, seed },
    processoptions: opts,
  };
}

/** Where a playpen keeps the options of its runs. */
export const JOB_OPTIONS = "input/joboptions.json";
