import { BLOCK_BYTES } from "../../batch/batch.js";
import { taskSize, type Outcome, type Pool, type StepEvent, type Task } from "../stages/messages.js";

/** Enough that an instance has its next task at hand while an earlier outcome waits its turn. */
const TASKS_AHEAD = 3;
const FIRST_BYTES = 256;
const GOOD_SECONDS = 0.05;
/** An outcome of this size is still well short of going to disk. */
const GOOD_BYTES = 2 * BLOCK_BYTES;
/** With this much waiting for each thread of a shared pool, the run's own thread does the next task itself. */
const FULL_BYTES = 2 * BLOCK_BYTES;
const MOST_PENDING = 8;

/** Has a segment's tasks done, inline or by a pool, and takes their outcomes in the order of the input. */
export class Dispatcher {
  /** Where tasks go from now on, if not inline. */
  pool: Pool | undefined;
  /** How many bytes the next task should have. */
  taskBytes: number;

  /** For each task that is out, a promise that resolves once its outcome has been taken. */
  private readonly pending: Array<{ taken: Promise<void>; size: number }> = [];

  constructor(
    private readonly segment: string,
    /** Whether the pool has its nodes. Tasks are then sized by what comes of them, so that a few slow rows still reach every instance. */
    private readonly adapts: boolean,
    /** Does a task here. Its events go to `held`, if that is given. */
    private readonly inline: (task: Task, held?: StepEvent[]) => Promise<void>,
    private readonly take: (outcome: Outcome) => Promise<void>,
    private readonly fail: (error: unknown) => void,
  ) {
    this.taskBytes = adapts ? FIRST_BYTES : BLOCK_BYTES;
  }

  get isBusy(): boolean {
    return this.pending.length > 0;
  }

  async submit(task: Task): Promise<void> {
    const [{ pool, pending }, size, started] = [this, taskSize(task), performance.now()];
    if (pool === undefined) {
      await this.inline(task);
      return this.learn(size, (performance.now() - started) / 1000);
    }
    const queue = (outcome: Promise<Outcome>): void => {
      const taken = (pending.at(-1)?.taken ?? Promise.resolve()).then(async () => this.take(await outcome));
      taken.catch(this.fail);
      pending.push({ taken, size });
    };
    if (this.adapts || (pool.backlog ?? 0) < FULL_BYTES) {
      const outcome = pool.run(this.segment, task);
      // A failure is seen when its turn comes.
      outcome.then(({ seconds = 0, size: made }) => this.learn(size, seconds, made)).catch(() => {});
      queue(outcome);
    } else {
      const items: StepEvent[] = [];
      await this.inline(task, items).finally(() => queue(Promise.resolve({ items })));
    }
    while (this.isFull(pool)) await this.awaitOldest();
  }

  async awaitOldest(): Promise<void> {
    await this.pending[0]?.taken;
    this.pending.shift();
  }

  async awaitAll(): Promise<void> {
    while (this.isBusy) await this.awaitOldest();
  }

  private isFull({ size }: Pool): boolean {
    const { pending } = this;
    if (this.adapts) return pending.length >= size * TASKS_AHEAD;
    const bytes = pending.reduce((sum, each) => sum + each.size, 0);
    return pending.length >= size * MOST_PENDING || bytes >= (size + 1) * TASKS_AHEAD * BLOCK_BYTES;
  }

  private learn(bytes: number, seconds: number, made = 0): void {
    const good = bytes * Math.min(GOOD_SECONDS / Math.max(seconds, 1e-6), GOOD_BYTES / (made + 1));
    if (this.adapts) this.taskBytes = Math.ceil(Math.max(1, Math.min(good, this.taskBytes * 4, BLOCK_BYTES)));
  }
}
