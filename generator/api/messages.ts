// What passes between `run` and the process that it starts.
import type { Reading } from "../../runtime/entries/basics.js";
import type { RunRecord } from "../../runtime/entries/supervisor.js";
import type { RunChoices } from "./run-options.js";

/** The first message to that process. Any later one interrupts it. */
export interface ChildRequest extends RunChoices {
  readonly process: string;
  readonly optionsPath: string | undefined;
}

/** What it sends back. An `error` is a mistake in how it was asked, for which there is no record. */
export type ChildMessage =
  | { readonly progress: Reading }
  | { readonly record: RunRecord }
  | { readonly error: string };
