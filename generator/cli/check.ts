import { count } from "../../runtime/entries/basics.js";
import { problemsOf } from "../compiler/format-diagnostics.js";
import { checkPlaypen } from "../project/check.js";
import { findPlaypen } from "../project/find.js";
import { note, printDiagnostics, printJson, summarize } from "./print.js";

/** The options of `gen check`. */
export interface CheckArguments {
  readonly strict?: boolean;
  readonly json?: boolean;
  readonly against?: string;
}

/** `gen check`. */
export async function checkCommand({ strict, json, against }: CheckArguments): Promise<number> {
  const { diagnostics, tables, nodes } = await checkPlaypen(findPlaypen(process.cwd()), against);
  const hasFailed = (strict ? diagnostics.items.length : diagnostics.errorCount) > 0;
  if (json) printJson({ status: hasFailed ? "failed" : "succeeded", problems: problemsOf(diagnostics) });
  else printDiagnostics(diagnostics);
  if (!hasFailed)
    summarize(`Checked ${count(tables.length, "queue")} and ${count(nodes.length, "node")}: no errors.`);
  else if (diagnostics.errorCount === 0) note("error: --strict allows no warning");
  return hasFailed ? 1 : 0;
}
