// What passes between a run's thread and its supervisor.
import type { RunState } from "./record.js";
import type { RunSettings } from "./run.js";

export const GATE = { open: 0, committing: 1, shut: 2 } as const;

/** The first message to the thread. Any later one interrupts it. */
export interface Launch {
  readonly settings: RunSettings;
  readonly gauges: SharedArrayBuffer;
  /** One of `GATE`. Each side moves it from `open` atomically, so no commit can begin in a run that has been given up. */
  readonly gate: Int32Array;
  /** Why the run cannot start. It then only settles what an earlier one has left. */
  readonly refusal?: string | undefined;
  /** The names given with `--var`, and those of them that only a computed name could read. */
  readonly vars?: { readonly given: readonly string[]; readonly unproven: readonly string[] } | undefined;
}

/** What the thread tells its supervisor. */
export interface ThreadMessage {
  readonly state: RunState;
  /** Whether every output has been published. */
  readonly isComplete: boolean;
  /** The scratch folder of the earlier run whose commit it has finished in place of its own. */
  readonly adopted: string | undefined;
  readonly hasEnded: boolean;
}
