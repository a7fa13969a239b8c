import { printable } from "./print.js";

const TERMINAL_EVERY_MS = 100;
const PLAIN_EVERY_MS = 5000;

/** One line on stderr that says how work is going: rewritten in place on a terminal, and seldom elsewhere. */
export class Progress {
  private readonly isTerminal = process.stderr.isTTY;
  private shownAt = performance.now();
  private isShowing = false;

  /** Shows the text, if it is time to. */
  update(text: () => string): void {
    if (performance.now() - this.shownAt < (this.isTerminal ? TERMINAL_EVERY_MS : PLAIN_EVERY_MS)) return;
    this.shownAt = performance.now();
    const line = printable(text());
    this.isShowing = this.isTerminal;
    process.stderr.write(
      this.isTerminal ? `\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K` : `${line}\n`,
    );
  }

  /** Makes way for other output. */
  clear(): void {
    if (this.isShowing) process.stderr.write("\r\x1b[K");
    this.isShowing = false;
  }
}
