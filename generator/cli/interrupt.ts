const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** How long work that may be stuck gets to end by itself. */
const PATIENCE_MS = 10_000;

let received: NodeJS.Signals = "SIGTERM";

/**
 * A signal that aborts on Ctrl-C or a request to end. A second one, or a long wait, ends the process at once, unless
 * the work `isBounded`: it then ends in time by itself, and must not be cut short, as `npx` would by repeating a signal.
 */
export function interruption({ isBounded = false } = {}): AbortSignal {
  const controller = new AbortController();
  for (const name of SIGNALS) {
    process.on(name, () => {
      received = name;
      if (!isBounded && controller.signal.aborted) endNow();
      if (!isBounded) setTimeout(endNow, PATIENCE_MS).unref();
      controller.abort();
    });
  }
  return controller.signal;
}

/** Lets the signal end the process. Unlike an exit, that does not wait for a thread that is stuck in a system call. */
export function endNow(): void {
  process.removeAllListeners(received);
  process.kill(process.pid, received);
}
