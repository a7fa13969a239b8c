import { PlaypenError } from "../errors.js";
import { inStep } from "../steps/failure.js";
import type { Sink } from "../stores/store.js";

interface Entry {
  readonly node: string;
  readonly position: number;
  readonly sink: Sink;
  isPublished: boolean;
}

/** Hears how publishing goes. */
export interface PublishListener {
  /** Targets are about to change, or have stopped changing. */
  committing(isCommitting: boolean): void;
  published(node: string, target: string): void;
}

/** The sinks of a run, which it publishes all together or not at all. */
export class Outputs {
  private readonly entries: Entry[] = [];
  private turn: Promise<unknown> = Promise.resolve();
  private isAborted = false;
  private isCommitting = false;

  constructor(private readonly listener: PublishListener) {}

  /** Adds the sink of the statement at `position`, unless another has its target. */
  add(node: string, position: number, sink: Sink): void {
    const clashes = (other: Sink): boolean =>
      other.identity === sink.identity &&
      (!other.part || !sink.part || other.part.toLowerCase() === sink.part.toLowerCase());
    const rival = this.entries.find((entry) => clashes(entry.sink));
    if (rival !== undefined) {
      const hint =
        sink.part === undefined ? "two outputs cannot share a target" : "give each output its own sheet=";
      throw new PlaypenError(`${rival.node} also writes ${sink.name}; ${hint}`);
    }
    this.entries.push({ node, position, sink, isPublished: false });
  }

  /** Publishes the finished outputs whose signals a node is waiting for. */
  async publishEarly(signals: readonly string[]): Promise<void> {
    const names = new Set(signals.map((signal) => signal.toLowerCase()));
    const wanted = this.entries.filter(({ node }) => names.has(node.toLowerCase()));
    for (const { node, sink } of wanted) {
      const other = this.entries.find(
        (entry) => entry.sink.identity === sink.identity && !wanted.includes(entry),
      );
      if (other === undefined) continue;
      throw new PlaypenError(
        `${node} cannot be published without ${other.node}, which also fills ${sink.name}; wait for both`,
      );
    }
    if (wanted.length > 0) await this.inTurn(wanted);
  }

  /** Whether this run has published the target with this identity. */
  hasPublished(identity: string): boolean {
    return this.entries.some(({ sink, isPublished }) => isPublished && sink.identity === identity);
  }

  publishAll(): Promise<void> {
    return this.inTurn(this.entries);
  }

  /** Drops every unpublished output. Commits that have begun end first. */
  async abort(): Promise<void> {
    this.isAborted = true;
    if (this.isCommitting) await this.turn;
    await Promise.allSettled(
      this.entries.filter((entry) => !entry.isPublished).map(({ sink }) => sink.abort()),
    );
  }

  private inTurn(entries: readonly Entry[]): Promise<void> {
    const done = this.turn.then(() => this.publish(entries));
    this.turn = done.catch(() => {});
    return done;
  }

  private async publish(all: readonly Entry[]): Promise<void> {
    const entries = all.filter((entry) => !entry.isPublished).toSorted((a, b) => a.position - b.position);
    const attempt = (entry: Entry, action: Promise<void>): Promise<void> =>
      action.catch((error: unknown) => Promise.reject(inStep(entry.node, error)));
    for (const entry of entries) if (!this.isAborted) await attempt(entry, entry.sink.prepare());
    for (const entry of entries)
      if (!this.isAborted) await attempt(entry, entry.sink.verify?.() ?? Promise.resolve());
    if (this.isAborted) throw new PlaypenError("the run has stopped");
    this.listener.committing((this.isCommitting = true));
    try {
      for (const entry of entries.toSorted((a, b) => Number(a.sink.appends) - Number(b.sink.appends))) {
        if (entry.isPublished) continue;
        await attempt(entry, entry.sink.commit());
        const { commitsWith } = entry.sink;
        for (const done of entries.filter(
          (other) => other === entry || (commitsWith !== undefined && other.sink.commitsWith === commitsWith),
        )) {
          done.isPublished = true;
          this.listener.published(done.node, done.sink.name);
        }
      }
    } finally {
      this.listener.committing((this.isCommitting = false));
    }
  }
}
