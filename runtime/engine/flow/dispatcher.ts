import { BLOCK_BYTES } from "../../batch/batch.js";
import { taskSize, type Outcome, type Pool, type Task } from "../stages/messages.js";

/** Enough that an instance has its next task at hand while an earlier outcome waits its turn. */
const TASKS_AHEAD = 3;
const FIRST_BYTES = 256;
const GOOD_SECONDS = 0.05;

/** Has a segment's tasks done, inline or by a pool, and takes their outcomes in the order of the input. */
export class Dispatcher {
  /** Where tasks go from now on, if not inline. */
  pool: Pool | undefined;
  /** How many bytes the next task should have. */
  taskBytes: number;

  /** For each task that is out, a promise that resolves once its outcome has been taken. */
  private readonly pending: Array<Promise<void>> = [];

  constructor(
    private readonly segment: string,
    /** Whether tasks are sized by how long they take, so that a few slow rows still reach every instance. */
    private readonly adapts: boolean,
    private readonly inline: (task: Task) => Promise<void>,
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
    const outcome = pool.run(this.segment, task);
    // A failure is seen when its turn comes.
    outcome.then(({ seconds = 0 }) => this.learn(size, seconds)).catch(() => {});
    const taken = (pending.at(-1) ?? Promise.resolve()).then(async () => this.take(await outcome));
    taken.catch(this.fail);
    pending.push(taken);
    if (pending.length >= pool.size * TASKS_AHEAD) await this.awaitOldest();
  }

  async awaitOldest(): Promise<void> {
    await this.pending[0];
    void this.pending.shift();
  }

  async awaitAll(): Promise<void> {
    while (this.isBusy) await this.awaitOldest();
  }

  private learn(bytes: number, seconds: number): void {
    const good = (bytes * GOOD_SECONDS) / Math.max(seconds, 1e-6);
    if (this.adapts) this.taskBytes = Math.ceil(Math.max(1, Math.min(good, this.taskBytes * 4, BLOCK_BYTES)));
  }
}
