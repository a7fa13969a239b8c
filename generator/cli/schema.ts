import { generateSchema } from "../compiler/generate.js";
import { describeSchema } from "../compiler/targets/describe.js";
import { findPlaypen, readSources } from "../project/find.js";
import { printDiagnostics, printJson } from "./print.js";

/** `gen schema`. Processes play no part in it. */
export async function schemaCommand(): Promise<number> {
  const sources = await readSources(findPlaypen(process.cwd()));
  const generation = await generateSchema(sources);
  printDiagnostics(generation.diagnostics);
  if (generation.diagnostics.errorCount > 0) return 1;
  printJson(describeSchema(generation));
  return 0;
}
