/** More than a process of the most steps has, unless its nodes have many inputs each. */
const MOST_GAUGES = 4096;
const KINDS = ["source", "reader"] as const;
const [KIND, DONE, TOTAL, WIDTH] = [0, 1, 2, 3];

/** How far a run has come. */
export interface Reading {
  readonly rows: number;
  /** From 0 to 1, if the size of every source is known. */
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
 * A source's gauge is in bytes, with a total of NaN while its size is unknown. A reader's is in rows:
 * those that it has dealt with, of those that it has been sent.
 */
export class Gauges {
  private readonly cells: Float64Array;
  private used = 0;

  constructor(readonly memory = new SharedArrayBuffer(MOST_GAUGES * WIDTH * Float64Array.BYTES_PER_ELEMENT)) {
    this.cells = new Float64Array(memory);
  }

  add(kind: (typeof KINDS)[number]): Gauge {
    if (this.used === MOST_GAUGES) return new Gauge();
    const cells = this.cells.subarray(this.used * WIDTH, ++this.used * WIDTH);
    cells.set([KINDS.indexOf(kind) + 1, 0, kind === "source" ? NaN : 0]);
    return new Gauge(cells);
  }

  /** The share of the sources that has been read, less what still waits for the reader that is furthest behind. */
  read(): Reading {
    let [bytesRead, bytes, rows, rowsSent, waiting] = [0, 0, 0, 0, 0];
    for (let at = 0; this.cells[at + KIND]; at += WIDTH) {
      const [kind = 0, done = 0, total = 0] = this.cells.subarray(at, at + WIDTH);
      if (KINDS[kind - 1] === "source") [bytesRead, bytes] = [bytesRead + done, bytes + total];
      else
        [rows, rowsSent, waiting] = [
          Math.max(rows, done),
          Math.max(rowsSent, total),
          Math.max(waiting, total - done),
        ];
    }
    const share = (bytesRead / bytes) * (1 - waiting / rowsSent);
    return { rows, share: Number.isNaN(share) ? undefined : share };
  }
}
