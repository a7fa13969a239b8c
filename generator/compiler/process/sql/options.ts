import { checkOptions, sqlOptions } from "../../../../runtime/entries/connectors.js";
import { Diagnostics } from "../../diagnostics.js";
import type { QueueUse, StepDef } from "../model.js";
import { OptionSet } from "../options.js";
import { sharedOptions } from "../steps.js";

const IDLE_OPTIONS = ["predict", "minimize", "syntax_version"];

/** Takes the options of a `sql` statement or a check. Unlike its query, they need no DuckDB. */
export function readQueryOptions(
  options: OptionSet,
  isCheck: boolean,
  outputs: readonly QueueUse[],
  diagnostics: Diagnostics,
): { shared: ReturnType<typeof sharedOptions> & Pick<StepDef, "setsig">; rest: StepDef["options"] } {
  for (const name of IDLE_OPTIONS) {
    const place = options.skip(name);
    if (place !== undefined)
      diagnostics.warning("ignored", place, `the option ${name} is accepted, but does nothing`);
  }
  for (const name of isCheck ? ["where", "name"] : []) {
    const place = options.skip(name);
    if (place !== undefined) diagnostics.error("unknown-option", place, `a check has no option ${name}`);
  }
  const shared = { ...sharedOptions(options, outputs, diagnostics), setsig: options.takeNames("setsig") };
  const rest = isCheck
    ? options.takeRest([checkOptions], "a check")
    : options.takeRest([sqlOptions], "a sql statement");
  return { shared, rest };
}
