// What passes between `run` and the process that it starts.
import type { Reading } from "../../runtime/entries/basics.js";
import type { RunRecord } from "../../runtime/entries/supervisor.js";
import type { RunChoices } from "./run-options.js";

/** A run for that process to make. */
export interface ChildRequest extends RunChoices {
  readonly root: string;
  readonly process: string;
  readonly optionsPath: string | undefined;
}

/** What it sends back. An `error` is a mistake in how it was asked, for which there is no record. */
export type ChildMessage =
  | { readonly progress: Reading }
  | { readonly record: RunRecord }
  | { readonly error: string };

/** What it prints after each run, if its output is piped. Unicode keeps this code point out of all text. */
export const END_OF_OUTPUT = "\ufdd0";
