import { PlaypenError } from "../../core/errors.js";

/** Something that a step cannot go on without. */
export interface Wait {
  /** Completes "waits for …". */
  readonly what: string;
  ready(): boolean;
  /** The steps that could end the wait. */
  holders(): Iterable<string>;
  /** Whether the step may go on regardless, at the cost of spilling rows to disk. */
  readonly canSpill?: boolean;
}

interface Pending {
  readonly step: string;
  readonly wait: Wait;
  resolve(): void;
  reject(error: Error): void;
}

/** Thrown into steps that are still going when the run has failed elsewhere. */
export class Stopped extends Error {
  override message = "the run has stopped";
}

/** Knows what every step is waiting for, so that a process never hangs. The steps of a segment wait and end as one. */
export class Scheduler {
  isStopped = false;

  /** The segment of each step that has yet to end. */
  private readonly live = new Map<string, readonly string[]>();
  private readonly pending = new Set<Pending>();
  private isChecking = false;

  constructor(private readonly fail: (error: Error) => void) {}

  add(segment: readonly string[]): void {
    for (const step of segment) this.live.set(step, segment);
  }

  /** Resolves once the wait is over. */
  until(step: string, wait: Wait): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.isStopped) throw new Stopped();
      this.pending.add({ step, wait, resolve, reject });
      this.notify();
    });
  }

  /** To be called after any change that might end a wait. */
  notify(): void {
    for (const entry of this.pending) if (entry.wait.ready()) this.release(entry);
    if (this.isChecking || !this.allAreWaiting()) return;
    this.isChecking = true;
    // A step with several waits may be about to go on with one that has just ended.
    setImmediate(() => {
      this.isChecking = false;
      if (this.allAreWaiting()) this.unstick();
    });
  }

  hasEnded(step: string): boolean {
    return !this.live.has(step);
  }

  end(step: string): void {
    this.live.delete(step);
    this.notify();
  }

  stop(): void {
    this.isStopped = true;
    for (const entry of this.pending) entry.reject(new Stopped());
    this.pending.clear();
  }

  /** Nothing can move: lets one blocked writer spill, or fails the run if there is none. */
  unstick(): void {
    const writers = [...this.pending].filter(({ wait }) => wait.canSpill);
    // A writer outside every circle of waits is only held up by one, and spilling it would not help.
    const writer = writers.find(({ step }) => this.waitsForItself(step)) ?? writers[0];
    if (writer !== undefined) return this.release(writer);
    const lines = [...this.live.keys()].map((step) => {
      const what = this.waitsOf(step).map((wait) => wait.what);
      return `\n  ${step} waits for ${what.join(" and ") || "a promise that nothing will settle"}`;
    });
    this.fail(new PlaypenError(`these waits can never end:${lines.join("")}`));
  }

  private release(entry: Pending): void {
    this.pending.delete(entry);
    entry.resolve();
  }

  private allAreWaiting(): boolean {
    const waiting = new Set([...this.pending].map(({ step }) => this.live.get(step)));
    return this.live.size > 0 && [...this.live.values()].every((segment) => waiting.has(segment));
  }

  private waitsOf(step: string): Wait[] {
    return [...this.pending]
      .filter((entry) => this.live.get(step)?.includes(entry.step))
      .map(({ wait }) => wait);
  }

  private waitsForItself(start: string): boolean {
    const holdersOf = (step: string): string[] => this.waitsOf(step).flatMap((wait) => [...wait.holders()]);
    const reached = new Set(holdersOf(start));
    for (const step of reached) for (const holder of holdersOf(step)) reached.add(holder);
    return this.live.get(start)?.some((step) => reached.has(step)) ?? false;
  }
}
