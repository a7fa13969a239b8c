const FIRST_BYTES = 256;
const GOOD_SECONDS = 0.05;

/** The most bytes of input in one task. */
const LARGEST_TASK = 256 * 1024;

/** Sizes tasks by how long they take, so that a few slow rows still reach every instance. */
export class Pace {
  /** How many bytes of input the next task should have. */
  bytes = FIRST_BYTES;

  /** Learns from a task that is done. */
  note(bytes: number, seconds: number): void {
    const good = (bytes * GOOD_SECONDS) / Math.max(seconds, 1e-6);
    this.bytes = Math.ceil(Math.max(1, Math.min(good, this.bytes * 4, LARGEST_TASK)));
  }
}
