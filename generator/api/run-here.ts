import { existsSync } from "node:fs";
import { join } from "node:path";
import { attempt, describeFailure, list, PlaypenError, type Reading } from "../../runtime/entries/basics.js";
import {
  emptyState,
  keptRuns,
  NOTHING_TO_RESUME,
  superviseRun,
  type Ready,
  type RunRecord,
  type RunRequest,
  type RunThread,
} from "../../runtime/entries/supervisor.js";
import { gitState } from "../project/git-state.js";
import { loadConfig, loadJob } from "../project/settings.js";
import { reportPage } from "../tools/pages/report.js";
import { buildProcess, generateProcess, type Build } from "./build.js";
import { codeRecord } from "./code-record.js";
import type { Generated } from "./preparation.js";
import { lastProcessName } from "./prepared.js";
import { brokerOf, runName, unprovenVars, withArguments, type RunChoices } from "./run-options.js";
import { UsageError } from "./usage-error.js";

/** A run that this process is to make. Its working folder must be the playpen's root. */
export interface LocalRun extends RunChoices {
  /** Where `options` is, if that is not from the root. */
  readonly optionsPath?: string | undefined;
  /** Whether it is one of many, so that it must not append. */
  readonly isRepeated?: boolean | undefined;
  readonly signal: AbortSignal;
  readonly onProgress: (name: string, reading: Reading) => void;
  readonly warn: (text: string) => void;
}

/** How a run has ended. */
export interface RunResult {
  readonly record: RunRecord;
  /** What kept it from being recorded on disk, or from starting because it was asked for wrongly. */
  readonly refusal?: unknown;
  /** Whether its nodes import any npm package. */
  readonly usesPackages?: boolean;
}

/** Generates what is stale, builds a process, runs it in a thread, and records the result. */
export async function runHere(wanted: string, given: LocalRun, thread: RunThread): Promise<RunResult> {
  const [root, stem] = [process.cwd(), wanted.replaceAll(/^.*[/\\]|\.strm$/gi, "")];
  if (given.resume && (given.trace !== undefined || given.isRepeated))
    throw new UsageError(
      `--resume runs no step, so it cannot go with --${given.isRepeated ? "watch" : "trace"}`,
    );
  const purpose = given.resume ? "resume" : given.trace === undefined ? "run" : "trace";
  const preparation = await generateProcess(root, stem.toLowerCase(), given.trace);
  const prepared = "prepared" in preparation ? preparation.prepared : undefined;
  if (given.isRepeated && purpose === "run" && prepared?.appender !== undefined)
    throw new UsageError(
      `--watch is refused: ${prepared.appender} appends, and would add its rows again on each save`,
    );
  const known =
    ("prepared" in preparation
      ? preparation.prepared.process
      : (lastProcessName(root, stem.toLowerCase()) ?? preparation.process)) ?? stem;
  const name = runName(given.name, known);
  // With no earlier run there is no record to correct, and the name may be a slip.
  if ("failure" in preparation && !existsSync(join(root, "output", name, "_run")))
    return unrecorded(known, name, preparation.failure);
  if (given.resume && keptRuns(join(root, "output", name, "_run")).length === 0)
    return unrecorded(known, name, new PlaypenError(NOTHING_TO_RESUME));

  let build: Build | undefined;
  let refusal: unknown;
  const getReady = async (): Promise<Ready> => {
    if ("failure" in preparation) throw preparation.failure;
    const git = gitState(root);
    build = await buildProcess(preparation, given);
    const settings = await settingsOf(root, given, preparation, build).catch((error: unknown) => {
      if (error instanceof UsageError) refusal = error;
      throw error;
    });
    const code = await codeRecord(preparation, build, settings.config);
    return { ...settings, origin: { git: await git, code } };
  };
  given.onProgress(name, { rows: 0 });
  const request: RunRequest = {
    root,
    process: known,
    name,
    steps: prepared?.steps ?? [],
    purpose,
    getReady,
    cleaners: async () => (await import("../../runtime/entries/connectors.js")).CONNECTORS,
    signal: given.signal,
    onProgress: (reading) => given.onProgress(name, reading),
    report: (ended) => reportPage(prepared?.drawing, ended),
  };
  try {
    const record = await superviseRun(request, thread);
    if (purpose === "trace" && record.status === "succeeded") await warnOfDrift(root, record, given.warn);
    return { record, refusal, usesPackages: Boolean(build?.bundle.packages.length) };
  } catch (error) {
    return unrecorded(known, name, error);
  } finally {
    build?.discard();
  }
}

/** A trace is a new run, which may be taken for an account of the one that has its name. */
async function warnOfDrift(root: string, trace: RunRecord, warn: LocalRun["warn"]): Promise<void> {
  const [{ causesOf }, { lastPublished }] = [
    await import("../tools/audit/causes.js"),
    await import("../tools/audit/find-record.js"),
  ];
  const past = attempt(() => lastPublished(root, trace.name));
  const names = past ? causesOf(past, trace).map(({ kind, name }) => `the ${kind} ${name}`) : [];
  if (names.length > 0)
    warn(
      `warning: this is not a trace of the run ${trace.name} as it was published, since these differ: ${list(names)}`,
    );
}

function unrecorded(process: string, name: string, refusal: unknown): RunResult {
  const [startedAt, error] = [new Date().toISOString(), describeFailure(refusal)];
  return {
    refusal,
    record: { status: "failed", process, name, startedAt, seconds: 0, options: null, ...emptyState(), error },
  };
}

async function settingsOf(root: string, given: LocalRun, generated: Generated, build: Build): Promise<Ready> {
  const warn = (text: string): void => {
    if (!generated.prepared.warnings.includes(text)) given.warn(text);
  };
  const [job, config] = [await loadJob("", given.options, given.optionsPath), await loadConfig("", warn)];
  const fingerprint =
    given.broker === undefined
      ? {}
      : (await import("../project/fingerprint.js")).fingerprintOf(root, build.bundle, build.python, config);
  return {
    code: build.code,
    trace: generated.trace,
    vars: { given: Object.keys(given.vars ?? {}), unproven: unprovenVars(job, given, generated, build) },
    job: withArguments(job, given, generated.prepared),
    config,
    broker: brokerOf(given, fingerprint),
  };
}
