import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { LocalFile, Occupant, Sink } from "../../connect/connector.js";
import { inStep, StepError } from "../../connect/errors.js";
import { fileIdentity, followLinks, isWithin } from "../../connect/files/paths.js";
import type { Change, Target } from "../../connect/staging/change.js";
import { renaming } from "../../connect/staging/staged-file.js";
import { list, PlaypenError } from "../../core/errors.js";
import { historyName, type Published, type StepRecord } from "../run/record.js";
import type { Run } from "../run/run.js";
import { announce, commit, type Part } from "./commit.js";
import type { Journal } from "./journal.js";
import { abandonedCommits, settle } from "./settle.js";

interface Entry {
  readonly node: string;
  readonly position: number;
  readonly sink: Sink;
  isPublished: boolean;
}

/** An output whose flags are all off. */
interface Disabled {
  readonly node: string;
  /** Its files, as far as their names can be worked out. */
  readonly files: () => LocalFile[];
  isAwaited: boolean;
}

/** An output that writes a file for each value. */
export interface Partitioned {
  readonly shown: string;
  /** What is to become of the files at its path that the run does not write. */
  readonly others?: "keep" | "remove" | undefined;
  readonly allow_empty?: boolean | undefined;
  find(): Promise<Occupant[]>;
}

/** The sinks of a run, which it publishes all together or not at all. */
export class Outputs {
  /** Whether a sink is opened only once a fact is known. */
  hasLateSinks = false;

  private readonly entries: Entry[] = [];
  /** The identities of the files that the run reads, which it must not remove. */
  readonly inputs: Array<() => string> = [];
  /** The sinks by their identity. */
  private readonly writing = new Map<string, Entry[]>();
  private readonly patterns = new Map<string, Partitioned>();
  private readonly disabled: Disabled[] = [];
  private turn: Promise<unknown> = Promise.resolve();
  private isAborted = false;

  constructor(private readonly run: Run) {}

  /** Adds the sink of the statement at `position`, unless another has its target. */
  add(node: string, position: number, sink: Sink): void {
    const clashes = (other: Sink): boolean =>
      !other.part || !sink.part || other.part.toLowerCase() === sink.part.toLowerCase();
    const sharers = this.writing.get(sink.identity) ?? [];
    const rival = sharers.find((entry) => clashes(entry.sink));
    if (rival !== undefined) {
      const hint =
        sink.part === undefined ? "two outputs cannot share a target" : "give each output its own sheet=";
      throw new PlaypenError(`${rival.node} also writes ${sink.name}; ${hint}`);
    }
    const entry = { node, position, sink, isPublished: false };
    this.entries.push(entry);
    this.writing.set(sink.identity, [...sharers, entry]);
  }

  addPattern(node: string, pattern: Partitioned): void {
    this.patterns.set(node, pattern);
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
    await this.inTurn(wanted, patterns, false);
  }

  /** The file at a path, if this run has published it. One that was waited for in vain is an error. */
  publishedAt(path: string): LocalFile | undefined {
    const identity = fileIdentity(path);
    const sink = this.writing.get(identity)?.find((entry) => entry.isPublished)?.sink;
    if (sink?.file !== undefined) return { path: sink.file, name: sink.name };
    for (const { node, files, isAwaited } of this.disabled) {
      const unwritten = isAwaited ? files().find((file) => fileIdentity(file.path) === identity) : undefined;
      if (unwritten !== undefined)
        throw new PlaypenError(
          `${unwritten.name} has not been written, since no exec_when flag of ${node} is on`,
        );
    }
    return undefined;
  }

  publishAll(): Promise<void> {
    return this.inTurn(this.entries, [...this.patterns.keys()], true);
  }

  /** Drops every unpublished output, but for those that a later run needs to settle a commit. One that has begun ends first. */
  async abort(): Promise<void> {
    this.isAborted = true;
    await this.run.committing;
    if (this.run.scratch.hasCommit) return;
    await Promise.allSettled(
      this.entries.filter((entry) => !entry.isPublished).map(({ sink }) => sink.abort()),
    );
  }

  private inTurn(entries: readonly Entry[], patterns: readonly string[], isLast: boolean): Promise<void> {
    const done = this.turn.then(() => this.publish(entries, patterns, isLast));
    // After a failure nothing more may be published.
    this.turn = done.catch(() => (this.isAborted = true));
    return done;
  }

  private async publish(all: readonly Entry[], patterns: readonly string[], isLast: boolean): Promise<void> {
    const { run } = this;
    const entries = all.filter((entry) => !entry.isPublished).toSorted((a, b) => a.position - b.position);
    const targets = entries.map(({ sink }) => sink.target);
    // Another run may have stopped since this one began, and a target that has a fact in it was not known then.
    await this.settleEarlier(targets);
    if (this.run.isComplete) return;
    const doomed = await this.othersOf(patterns);
    for (const { target } of doomed) targets.push(target);
    const removals = doomed.map((occupant) => ({ change: occupant.removal(), outputs: [] }));
    const parts = [...(await this.prepare(entries)), ...removals, ...(isLast ? this.retirements() : [])];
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
      if (!hasBegun) journal?.remove();
    }
  }

  /** The files at the paths of partitioned outputs that are to be removed. Any others must have been said to be kept. */
  private async othersOf(nodes: readonly string[]): Promise<Occupant[]> {
    const doomed = new Map<string, Occupant>();
    for (const node of nodes) {
      const pattern = this.patterns.get(node);
      this.patterns.delete(node);
      if (pattern === undefined || pattern.others === "keep") continue;
      const found = await pattern.find().catch((error: unknown) => Promise.reject(inStep(node, error)));
      const retiring = new Set(this.retiring().map(({ path }) => fileIdentity(path)));
      const others = found.filter(({ identity }) => !this.writing.has(identity) && !retiring.has(identity));
      if (others.length === 0) continue;
      this.checkRemoval(node, pattern, others);
      for (const other of others) doomed.set(other.identity, other);
      (this.run.state.nodes[node] as StepRecord).removed = others.map(({ name }) =>
        this.run.secrets.conceal(name),
      );
    }
    return [...doomed.values()];
  }

  private checkRemoval(node: string, pattern: Partitioned, others: readonly Occupant[]): void {
    const refuse = (files: readonly Occupant[], why: string): never => {
      throw new StepError(
        node,
        `${node}: ${pattern.shown} also matches ${list(files.map(({ name }) => name))}, ${why}`,
      );
    };
    const inputs = new Set(this.inputs.map((identity) => identity()));
    const read = others.filter(({ identity }) => inputs.has(identity));
    if (read.length > 0) refuse(read, "which this run reads; write to another folder, or add others=keep");
    if (pattern.others === undefined)
      refuse(
        others,
        "which this run does not write; add others=keep, or others=remove to delete such files for good",
      );
    if (!pattern.allow_empty && !this.entries.some((entry) => entry.node === node))
      refuse(
        others,
        "and there are no rows to write, so all would be removed; if that is meant, add allow_empty=true",
      );
  }

  /** Does all that can fail with no visible effect, and gives the changes in the order that they are to be made. */
  private async prepare(entries: readonly Entry[]): Promise<Part[]> {
    const attempt = <Result>({ node }: Entry, action: () => Promise<Result>): Promise<Result> => {
      this.checkGoing();
      return action().catch((error: unknown) => Promise.reject(inStep(node, error)));
    };
    for (const entry of entries) await attempt(entry, () => entry.sink.prepare(entry.node));
    const groups = new Map<Change, Published[]>();
    for (const entry of entries) {
      const change = await attempt(entry, () => entry.sink.change());
      const effect = entry.sink.effect ?? (change.appends ? {} : undefined);
      if (effect !== undefined) this.run.state.effects = { ...this.run.state.effects, [entry.node]: effect };
      groups.set(change, [
        ...(groups.get(change) ?? []),
        { node: entry.node, target: this.run.secrets.conceal(entry.sink.name) },
      ]);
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

  /** The earlier runs' files at disabled outputs' targets in the run's folder, where they would pass for new. */
  private retiring(): LocalFile[] {
    const { outputFolder, recordFolder } = this.run;
    const taken = new Set<string>();
    return this.disabled
      .flatMap(({ files }) => files())
      .filter(({ path }) => {
        const folder = followLinks(dirname(path));
        const isOurs =
          isWithin(followLinks(outputFolder), folder) && !isWithin(followLinks(recordFolder), folder);
        if (!isOurs || !existsSync(path) || lstatSync(path).isDirectory()) return false;
        return !this.writing.has(fileIdentity(path)) && taken.size < taken.add(fileIdentity(path)).size;
      });
  }

  /** Moves those to the run's history. */
  private retirements(): Part[] {
    const { outputFolder, recordFolder } = this.run;
    return this.retiring().map(({ path, name }) => {
      mkdirSync(join(recordFolder, "history"), { recursive: true });
      const kept = historyName(
        Date.now(),
        `output-${relative(outputFolder, path).replaceAll(/[/\\]/g, "-")}`,
      );
      return { change: renaming(name, path, join(recordFolder, "history", kept)), outputs: [] };
    });
  }

  private checkGoing(): void {
    if (this.isAborted || this.run.hasFailed) throw new PlaypenError("the run has stopped");
  }
}
