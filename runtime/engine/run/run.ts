import { closeSync, openSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Connector, Context } from "../../connect/connector.js";
import { sha256 } from "../../connect/digest.js";
import { describeFailure, explain, StepError } from "../../connect/errors.js";
import { Params } from "../../connect/params/params.js";
import { ResolvedParams } from "../../connect/params/resolved.js";
import { Secrets } from "../../connect/secrets/masking.js";
import { Scratch } from "../../connect/staging/scratch.js";
import type { JsonValue } from "../../connect/values/json.js";
import { Stopped } from "../flow/scheduler.js";
import type { Step } from "../process.js";
import { Gauges } from "./gauges.js";
import { jobAsOptions, type Broker, type Code, type Config, type Job, type TraceTest } from "./job.js";
import { emptyState, type Origin, type Published, type RunState } from "./record.js";

/** Where and how a process is to run. It crosses to another thread, so it is plain data. */
export interface RunSettings {
  readonly root: string;
  readonly outputFolder: string;
  readonly recordFolder: string;
  readonly scratchFolder: string;
  readonly job: Job;
  readonly config: Config;
  readonly code?: Code | undefined;
  readonly broker?: Broker | undefined;
  readonly origin?: Origin | undefined;
  /** Whether it is to publish what an earlier run has kept, and run nothing. */
  readonly resumes?: boolean | undefined;
  /** Whether it is to publish nothing, and the rows that it then follows. */
  readonly isTrace?: boolean | undefined;
  readonly trace?: TraceTest | undefined;
  /** For a run that `gen run` has asked for. */
  readonly request?: {
    readonly process: string;
    readonly name: string;
    readonly startedAt: string;
  };
}

/** Hears of each change to a run that must be known even if its thread dies. */
export interface RunListener {
  changed(run: Run): void;
  /** Targets are about to change. Throws if the run has been given up for lost. */
  beginCommit(): void;
  endCommit(run: Run): void;
}

/** One run of a process: its folders, its record and its first failure. */
export class Run implements Context {
  readonly root: string;
  outputFolder: string;
  readonly recordFolder: string;
  readonly job: Job;
  readonly config: Config;
  readonly scratch: Scratch;
  readonly secrets: Secrets;
  readonly resolved: ResolvedParams;
  readonly state: RunState;
  /** Rejects with the run's first failure. */
  readonly failure: Promise<never>;

  /** The version of each input that was found at the start. */
  readonly inputVersions: Array<string | undefined> = [];

  hasFailed = false;
  /** Whether the run's last commit has been made, after which nothing can fail it. */
  isComplete = false;
  /** Resolves when no commit is under way. */
  committing: Promise<unknown> = Promise.resolve();
  /** The scratch folder of the earlier run whose work this one has finished in place of its own. */
  adopted: string | undefined;
  /** The `jobHash` of the run that this one resumes. */
  resumedJob: string | undefined;

  private reject: (error: unknown) => void = () => {};
  private takeLog: ((line: string) => void) | undefined;
  private readonly cleanUps: Array<() => void | Promise<void>> = [];
  private readonly sharedThings = new Map<string, unknown>();
  private readonly openFiles = new Map<string, number>();

  constructor(
    readonly settings: RunSettings,
    readonly connectors: readonly Connector[],
    private readonly listener?: RunListener,
    readonly gauges = new Gauges(),
  ) {
    this.root = settings.root;
    this.outputFolder = settings.outputFolder;
    this.recordFolder = settings.recordFolder;
    this.job = settings.job;
    this.config = settings.config;
    this.secrets = new Secrets(jobAsOptions(settings.job));
    this.resolved = new ResolvedParams(this.secrets);
    this.state = { ...settings.origin, ...emptyState() };
    this.scratch = new Scratch(settings.scratchFolder, async () => connectors);
    this.failure = new Promise((_, reject) => (this.reject = reject));
    this.failure.catch(() => {});
  }

  /** `recordFolder`, as messages name it. */
  get recordName(): string {
    return relative(this.root, this.recordFolder).replaceAll("\\", "/");
  }

  get id(): string {
    return this.settings.origin?.id ?? "test";
  }

  get isJournalled(): boolean {
    return this.settings.request !== undefined;
  }

  /** The run's parameters, given the way to find a fact's JSON. */
  params(fact: (name: string) => string | undefined = () => undefined): Params {
    const { job, secrets, resolved } = this;
    return new Params({
      ...job,
      secrets,
      resolved,
      runId: this.id,
      fact: (name) => JSON.parse(fact(name) ?? "null") as JsonValue,
    });
  }

  /** A failure's message, with nothing private in it. */
  describe(error: unknown): string {
    return this.secrets.conceal(describeFailure(error));
  }

  /** Prints what must not go unsaid, even under `-q`. */
  warn(text: string): void {
    process.stderr.write(`warning: ${this.secrets.conceal(text)}\n`);
  }

  /** Equal for a run and its retry. */
  jobHash(): string {
    const { request, job, code } = this.settings;
    const asked = [
      this.root,
      request?.process,
      request?.name,
      job,
      code?.hash,
      code?.environment,
      this.inputVersions,
    ];
    return this.resumedJob ?? sha256(JSON.stringify(asked));
  }

  /** Brings the record's parameters up to date. */
  noteParams(): void {
    if (this.state.resumedFrom === undefined) this.state.parameters = this.resolved.byName();
  }

  /** Does work that changes targets, which an interruption waits for. */
  async whileCommitting(work: () => Promise<void>): Promise<void> {
    this.listener?.beginCommit();
    const done = work().finally(() => this.listener?.endCommit(this));
    this.committing = done.catch(() => {});
    await done;
  }

  /** Notes all that has been published, and what a commit under way has yet to publish. */
  notePublished(outputs: readonly Published[], unsettled?: readonly Published[]): void {
    Object.assign(this.state, { outputs, unsettled });
    this.listener?.changed(this);
  }

  /** Sends the lines of logs elsewhere than to their files. */
  divertLogs(take: (line: string) => void): void {
    this.takeLog = take;
  }

  /** Lets go of all that the run holds. */
  async cleanUp(): Promise<void> {
    await Promise.allSettled(this.cleanUps.splice(0).map(async (cleanUp) => cleanUp()));
    for (const descriptor of this.openFiles.values()) closeSync(descriptor);
    this.openFiles.clear();
  }

  /** Fails the run, unless it has failed already. */
  fail(error: unknown): void {
    if (this.hasFailed || error instanceof Stopped) return;
    this.hasFailed = true;
    if (error instanceof StepError) this.state.failedNode = error.step;
    this.reject(error);
  }

  newPath(purpose: string): string {
    return this.scratch.newPath(purpose);
  }

  shared<Thing>(key: string, make: () => Thing): Thing {
    if (!this.sharedThings.has(key)) this.sharedThings.set(key, make());
    return this.sharedThings.get(key) as Thing;
  }

  onEnd(cleanUp: () => void | Promise<void>): void {
    if (this.hasFailed) throw new Stopped();
    this.cleanUps.push(cleanUp);
  }

  /** Starts a step's entry in the record. */
  startRecord(step: Step): void {
    this.state.nodes[step.name] = {
      kind: step.kind === "sql" && step.isCheck ? "check" : step.kind,
      rowsIn: 0,
      rowsOut: 0,
      filtered: 0,
      skipped: 0,
      rejected: 0,
      seconds: 0,
      unfinished: true,
    };
  }

  /** Adds to the rows that the record shows for a queue. */
  countRows(queue: string, rows: number): void {
    const { queues } = this.state;
    queues[queue] = (Object.hasOwn(queues, queue) ? (queues[queue] ?? 0) : 0) + rows;
  }

  /** Adds a line to a file in `_run/`. */
  append(file: string, line: string): void {
    if (this.takeLog !== undefined) return this.takeLog(line);
    try {
      const descriptor = this.openFiles.get(file) ?? openSync(join(this.recordFolder, file), "a");
      this.openFiles.set(file, descriptor);
      writeFileSync(descriptor, `${line}\n`);
    } catch (error) {
      throw explain(`cannot write _run/${file}`, error);
    }
  }
}
