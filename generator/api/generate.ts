import { resolve } from "node:path";
import { PlaypenError, quote } from "../../runtime/entries/basics.js";
import { problemsOf, type Problem } from "../compiler/format-diagnostics.js";
import { findPlaypen } from "../project/find.js";

/** What a generation has done. Paths are from the playpen's root. After an error, nothing has been written. */
export interface GenerateResult {
  readonly status: "succeeded" | "failed";
  readonly problems: readonly Problem[];
  readonly written: readonly string[];
  readonly removed: readonly string[];
  /** The nodes' files that are new, or have been brought up to date since nobody had edited them. */
  readonly stubs: readonly string[];
}

/** Generates a playpen's queues, processes, node bases and missing stubs, as `gen queues` does. */
export async function generate({
  playpen = ".",
  ...others
}: { readonly playpen?: string | undefined } = {}): Promise<GenerateResult> {
  const [unknown] = Object.keys(others);
  if (unknown !== undefined)
    throw new PlaypenError(`generate has no option ${quote(unknown)}; it takes playpen`);
  const { regenerate } = await import("../project/regenerate.js");
  const { diagnostics, changes } = await regenerate(findPlaypen(resolve(playpen)));
  const { stale = [], leftover = [], spareStubs = [], newStubs = [] } = changes ?? {};
  return {
    status: changes === undefined ? "failed" : "succeeded",
    problems: problemsOf(diagnostics),
    written: stale,
    removed: [...leftover, ...spareStubs],
    stubs: newStubs,
  };
}
