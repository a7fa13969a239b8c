import { grouped, type Reading } from "../../runtime/entries/basics.js";
import { isTalking } from "./print.js";
import { printable } from "./terminal.js";

const TERMINAL_EVERY_MS = 100;
const FIRST_PLAIN_MS = 2000;
const SLOWEST_PLAIN_MS = 60_000;
const BAR_WIDTH = 16;

/** One line on stderr that says how work is going: rewritten in place on a terminal, and ever more seldom elsewhere. */
export class Progress {
  private readonly isTerminal = process.stderr.isTTY && process.env.TERM !== "dumb";
  private pause = this.isTerminal ? TERMINAL_EVERY_MS : FIRST_PLAIN_MS;
  private shownAt = performance.now();
  private isShowing = false;
  private last = { doing: "", rows: 0, step: "" };
  /** When the work began, and when and where the count of its present step did. */
  private since = { work: 0, step: 0, rows: 0 };

  /** Says how far the work that is called `doing` has come, if it is time to. */
  update(doing: string, { rows, share, step = "" }: Reading): void {
    const now = performance.now();
    const { last } = this;
    // Fewer rows than before are another pass over the same source.
    if (doing !== last.doing || (step === last.step && rows < last.rows))
      this.since = { work: now, step: now, rows };
    else if (step !== last.step && last.step !== "") this.since = { ...this.since, step: now, rows };
    this.last = { doing, rows, step };
    if (!isTalking() || now - this.shownAt < this.pause) return;
    this.shownAt = now;
    const [before, after] = outlook(share, (now - this.since.work) / 1000, this.isTerminal);
    const parts = [
      before,
      `${step} ${grouped(rows)} rows`.trim(),
      rateOf(rows - this.since.rows, (now - this.since.step) / 1000),
      after,
    ];
    const line = printable(`${doing}: ${parts.filter(Boolean).join(", ")}`);
    if (this.isTerminal) {
      // With wrapping off, a line wider than the terminal cannot spill into one that is never cleared.
      process.stderr.write(`\r\x1b[K\x1b[?7l${line}\x1b[?7h`);
      this.isShowing = true;
    } else {
      process.stderr.write(`${line}\n`);
      this.pause = Math.min(this.pause * 1.5, SLOWEST_PLAIN_MS);
    }
  }

  /** Makes way for other output. */
  clear(): void {
    if (this.isShowing) process.stderr.write("\r\x1b[K");
    this.isShowing = false;
  }
}

function rateOf(rows: number, seconds: number): string {
  const rate = rows / seconds;
  if (!(rate > 0 && rate < Infinity)) return "";
  return `${rate < 10 ? rate.toPrecision(2) : grouped(Number(rate.toPrecision(rate < 100 ? 2 : 3)))} rows/s`;
}

/** The share that is done, and the time left. What follows the rows (a query, a node's term, publishing) has no known size. */
function outlook(share: number | undefined, seconds: number, hasBar: boolean): [string, string] {
  if (share === undefined || share <= 0 || share > 0.995) return ["", `${duration(seconds)} so far`];
  const filled = Math.floor(share * BAR_WIDTH);
  const bar = hasBar ? `${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ` : "";
  return [`${bar}${Math.floor(share * 100)}%`, `${duration((seconds * (1 - share)) / share)} left`];
}

function duration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
