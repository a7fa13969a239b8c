import { dirname } from "node:path";
import type { Endpoint, EndpointSpec, LocalFile, PublishedFile, Sink } from "../../connect/connector.js";
import { inStep } from "../../connect/errors.js";
import { fileIdentity } from "../../connect/files/paths.js";
import { openSink } from "../../connect/open.js";
import type { Change, Target } from "../../connect/staging/change.js";
import { PlaypenError } from "../../core/errors.js";
import type { Published } from "../run/record.js";
import type { Run } from "../run/run.js";
import { announce, commit, type Part } from "./commit.js";
import { Journal, type Staged } from "./journal.js";
import { discardKept, gatherKept, keep } from "./keep.js";
import { Leftovers, type LeftoverPlan, type Partitioned } from "./leftovers.js";
import { abandonedCommits, settle } from "./settle.js";

/** One target of an `out` statement. */
export interface OutputEntry {
  readonly node: string;
  /** That of its statement. */
  readonly position: number;
  readonly statement: EndpointSpec;
  readonly sink: Sink;
  rows: number;
  isPublished: boolean;
  /** In a trace, where the bytes of a file are that would have been published by now. */
  preview?: string | undefined;
}

/** An output whose flags are all off. */
interface Disabled {
  readonly node: string;
  /** Its files, as far as their names can be worked out. */
  readonly files: () => LocalFile[];
  isAwaited: boolean;
}

/** The sinks of a run, which it publishes all together or not at all. */
export class Outputs {
  /** Whether a sink is opened only once a fact is known. */
  hasLateSinks = false;

  /** The inputs that were found at the start, and are files. */
  readonly found: Array<Staged["inputs"][number]> = [];
  /** The identities of the files that the run reads, which it must not remove. */
  readonly inputs: Array<() => string> = [];

  private readonly entries: OutputEntry[] = [];
  /** The sinks by their identity. */
  private readonly writing = new Map<string, OutputEntry[]>();
  private readonly patterns = new Map<string, Partitioned>();
  private readonly disabled: Disabled[] = [];
  private turn: Promise<unknown> = Promise.resolve();
  private isAborted = false;
  private hasWaited = false;
  /** In a run that resumes another, that one's. */
  private leftovers: LeftoverPlan | undefined;

  constructor(private readonly run: Run) {}

  /** Opens the sink of the statement at `position`, unless another has its target. */
  async open(node: string, position: number, statement: Endpoint): Promise<OutputEntry> {
    const sink = await openSink(statement);
    const clashes = (other: Sink): boolean =>
      !other.part || !sink.part || other.part.toLowerCase() === sink.part.toLowerCase();
    const sharers = this.writing.get(sink.identity) ?? [];
    const rival = sharers.find((entry) => clashes(entry.sink));
    if (rival !== undefined) {
      const hint =
        sink.part === undefined ? "two outputs cannot share a target" : "give each output its own sheet=";
      throw new PlaypenError(`${rival.node} also writes ${sink.name}; ${hint}`);
    }
    const entry = { node, position, statement, sink, rows: 0, isPublished: false };
    this.entries.push(entry);
    this.writing.set(sink.identity, [...sharers, entry]);
    return entry;
  }

  /** Takes over the outputs that an earlier run has staged. */
  async adopt({ outputs, leftovers }: Staged): Promise<void> {
    const { run } = this;
    this.leftovers = leftovers;
    for (const { node, position, options, table, targets } of outputs) {
      try {
        for (const { path, rows, kept } of targets) {
          const entry = await this.open(node, position, { path, options, table, run, params: run.params() });
          await entry.sink.adopt(kept, (entry.rows = rows));
        }
      } catch (error) {
        throw inStep(node, error);
      }
    }
  }

  addPattern(pattern: Partitioned): void {
    this.patterns.set(pattern.node, pattern);
  }

  /** Does the checks that need every sink. They are done again, and exactly, at publishing. */
  async checkTogether(): Promise<void> {
    for (const { node, sink } of this.hasLateSinks ? [] : this.entries)
      await sink.checkBeside?.().catch((error: unknown) => Promise.reject(inStep(node, error)));
  }

  addDisabled(node: string, files: Disabled["files"]): void {
    this.disabled.push({ node, files, isAwaited: false });
  }

  /** Settles each abandoned commit that concerns this run. That may be all its work: see `Run.isComplete`. */
  async settleEarlier(
    targets: readonly Target[] = this.entries.map(({ sink }) => sink.target),
  ): Promise<void> {
    const { run } = this;
    for (const folder of abandonedCommits(run, targets)) {
      await run.whileCommitting(async () => {
        if (await settle(run, folder)) this.run.isComplete = true;
      });
      if (this.run.isComplete) return;
    }
  }

  /** Publishes the finished outputs whose signals a node is waiting for, if there are any, once `before` has passed. */
  async publishEarly(signals: readonly string[], before: () => Promise<void>): Promise<void> {
    this.hasWaited ||= signals.length > 0;
    const names = new Set(signals.map((signal) => signal.toLowerCase()));
    for (const output of this.disabled) output.isAwaited ||= names.has(output.node.toLowerCase());
    const wanted = this.entries.filter(({ node }) => names.has(node.toLowerCase()));
    for (const { node, sink } of wanted) {
      const other = this.writing.get(sink.identity)?.find((entry) => !names.has(entry.node.toLowerCase()));
      if (other === undefined) continue;
      throw new PlaypenError(
        `${node} cannot be published without ${other.node}, which also fills ${sink.name}; wait for both`,
      );
    }
    const patterns = [...this.patterns.keys()].filter((node) => names.has(node.toLowerCase()));
    if (wanted.length + patterns.length === 0) return;
    await before();
    if (!this.run.settings.isTrace) return this.inTurn(wanted, patterns, false);
    for (const entry of wanted) {
      entry.preview = entry.sink.file === undefined ? undefined : await entry.sink.complete?.();
      entry.isPublished = true;
    }
  }

  /** The file at a path, if this run has published it. One that was waited for in vain is an error. */
  publishedAt(path: string): PublishedFile | undefined {
    if (!this.hasWaited) return undefined;
    const identity = fileIdentity(path);
    const { sink, preview } = this.writing.get(identity)?.find((entry) => entry.isPublished) ?? {};
    if (sink?.file !== undefined) return { path: sink.file, name: sink.name, bytes: preview };
    for (const { node, files, isAwaited } of this.disabled) {
      const unwritten = isAwaited ? files().find((file) => fileIdentity(file.path) === identity) : undefined;
      if (unwritten !== undefined)
        throw new PlaypenError(
          `${unwritten.name} has not been written, since no exec_when flag of ${node} is on`,
        );
    }
    return undefined;
  }

  /** The sinks that have been published so far, or in a trace, that would have been. */
  get published(): Sink[] {
    return this.entries.flatMap(({ sink, isPublished }) => (isPublished ? sink : []));
  }

  publishAll(): Promise<void> {
    return this.inTurn(this.entries, [...this.patterns.keys()], true);
  }

  /** Undoes the preparing of every unpublished output, unless a later run has a commit to settle. One that has begun ends first. */
  async abort(): Promise<void> {
    this.isAborted = true;
    await this.run.committing;
    if (Journal.open(this.run.scratch.folder) !== undefined) return;
    await Promise.allSettled(
      this.entries.filter((entry) => !entry.isPublished).map(({ sink }) => sink.abort()),
    );
    gatherKept(this.run.scratch);
  }

  private inTurn(
    entries: readonly OutputEntry[],
    patterns: readonly string[],
    isLast: boolean,
  ): Promise<void> {
    const done = this.turn.then(() => this.publish(entries, patterns, isLast));
    // After a failure nothing more may be published.
    this.turn = done.catch(() => (this.isAborted = true));
    return done;
  }

  private async publish(
    all: readonly OutputEntry[],
    patterns: readonly string[],
    isLast: boolean,
  ): Promise<void> {
    const { run } = this;
    const entries = all.filter((entry) => !entry.isPublished).toSorted((a, b) => a.position - b.position);
    const targets = entries.map(({ sink }) => sink.target);
    // Another run may have stopped since this one began, and a target that has a fact in it was not known then.
    await this.settleEarlier(targets);
    if (this.run.isComplete) return;
    const plan = this.leftovers ?? this.leftoverPlan(patterns);
    if (isLast) run.noteParams();
    if (isLast && entries.length > 0) keep(run, { inputs: this.found, entries, leftovers: plan });
    await discardKept(run);
    const leftovers = new Leftovers(run, plan, this.entries);
    const doomed = await leftovers.doomed();
    for (const { target } of doomed) targets.push(target);
    const removals = doomed.map((occupant) => occupant.removal());
    const parts = [
      ...(await this.prepare(entries)),
      ...[...removals, ...(isLast ? leftovers.retirements() : [])].map((change) => ({ change, outputs: [] })),
    ];
    const end = isLast ? { state: run.state, job: run.jobHash(), at: Date.now() } : undefined;
    const journal = parts.length === 0 ? undefined : await announce(run, parts, targets, end);
    let hasBegun = false;
    try {
      this.checkGoing();
      await run.whileCommitting(async () => {
        hasBegun = true;
        if (journal !== undefined) await this.commit(journal, parts, isLast);
        for (const entry of entries) entry.isPublished = true;
        this.run.isComplete = isLast;
      });
    } finally {
      if (!hasBegun) journal?.rewind();
    }
  }

  /** Each pattern is dealt with once. */
  private leftoverPlan(nodes: readonly string[]): LeftoverPlan {
    const patterns = nodes.flatMap((node) => this.patterns.get(node) ?? []);
    for (const node of nodes) this.patterns.delete(node);
    return {
      patterns,
      unwritten: this.disabled.flatMap(({ files }) => files()),
      read: patterns.length === 0 ? [] : this.inputs.map((identity) => identity()),
      published: this.published.map(({ identity }) => identity),
    };
  }

  /** Does all that can fail with no visible effect, and gives the changes in the order that they are to be made. */
  private async prepare(entries: readonly OutputEntry[]): Promise<Part[]> {
    const attempt = <Result>({ node }: OutputEntry, action: () => Promise<Result>): Promise<Result> => {
      this.checkGoing();
      return action().catch((error: unknown) => Promise.reject(inStep(node, error)));
    };
    for (const entry of entries) await attempt(entry, () => entry.sink.prepare(entry.node));
    const groups = new Map<Change, Published[]>();
    for (const entry of entries) {
      const change = await attempt(entry, () => entry.sink.change());
      const effect = entry.sink.effect ?? (change.appends ? {} : undefined);
      if (effect !== undefined) this.run.state.effects = { ...this.run.state.effects, [entry.node]: effect };
      const { node, sink, rows } = entry;
      // The run's folder is no secret, even if its name is also the value of an `env` parameter.
      const folder = `${dirname(this.run.recordName)}/`;
      const kept = sink.name.startsWith(folder) ? folder : "";
      const target = kept + this.run.secrets.conceal(sink.name.slice(kept.length));
      const output = { node, target, rows, ...(sink.digest?.() ?? { rowsHash: sink.keep().sha256 }) };
      groups.set(change, [...(groups.get(change) ?? []), output]);
    }
    return [...groups]
      .map(([change, outputs]) => ({ change, outputs }))
      .toSorted(({ change: a }, { change: b }) => a.order - b.order || Number(a.appends) - Number(b.appends));
  }

  private async commit(journal: Journal, parts: readonly Part[], isLast: boolean): Promise<void> {
    const { run } = this;
    await commit(run, journal, parts);
    // The last journal stays until the run has been recorded, so that a retry before then finds the work done.
    if (isLast) return;
    run.scratch.journal({ published: { startedAt: journal.commit.startedAt, outputs: run.state.outputs } });
    journal.remove();
  }

  private checkGoing(): void {
    if (this.isAborted || this.run.hasFailed) throw new PlaypenError("the run has stopped");
  }
}
