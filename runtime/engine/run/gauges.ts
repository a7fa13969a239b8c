/** More than a process of the most steps has, unless its nodes have many inputs each. */
const MOST_GAUGES = 4096;
const [STEP, DONE, TOTAL, WIDTH] = [0, 1, 2, 3];

/** How far some work has come. */
export interface Reading {
  readonly rows: number;
  /** The step whose rows those are. */
  readonly step?: string | undefined;
  /** From 0 to 1, if the size of the work is known. */
  readonly share?: number | undefined;
}

/** How much of one thing is done. */
export class Gauge {
  constructor(private readonly cells: Float64Array = new Float64Array(WIDTH)) {}

  get done(): number {
    return this.cells[DONE] as number;
  }

  set done(amount: number) {
    this.cells[DONE] = amount;
  }

  get total(): number {
    return this.cells[TOTAL] as number;
  }

  set total(amount: number) {
    this.cells[TOTAL] = amount;
  }
}

/**
 * A run's progress, in memory that its supervisor can read while a node keeps the run's own thread busy.
 * A step that reads queues counts the rows that it has dealt with, of those that it has been sent. Any
 * other counts the bytes of its source, with a total of NaN if it is reading one of unknown size.
 */
export class Gauges {
  private readonly cells: Float64Array;
  private used = 0;

  constructor(readonly memory = new SharedArrayBuffer(MOST_GAUGES * WIDTH * Float64Array.BYTES_PER_ELEMENT)) {
    this.cells = new Float64Array(memory);
  }

  /** A new gauge for the step at a position in its process. */
  add(step: number): Gauge {
    if (this.used === MOST_GAUGES) return new Gauge();
    const cells = this.cells.subarray(this.used * WIDTH, ++this.used * WIDTH);
    cells[STEP] = step + 1;
    return new Gauge(cells);
  }

  /** The sum of each step's gauges, by its position. */
  read(): Array<Pick<Gauge, "done" | "total"> | undefined> {
    const sums: Array<{ done: number; total: number }> = [];
    for (let at = 0; this.cells[at + STEP]; at += WIDTH) {
      const [step = 0, done = 0, total = 0] = this.cells.subarray(at, at + WIDTH);
      const sum = sums[step - 1];
      sums[step - 1] = { done: done + (sum?.done ?? 0), total: total + (sum?.total ?? 0) };
    }
    return sums;
  }
}
