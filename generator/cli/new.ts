import { resolve } from "node:path";
import { regenerate } from "../project/regenerate.js";
import { addSchemaFiles, scaffold } from "../project/scaffold.js";
import { printDiagnostics, summarize } from "./print.js";

/** `gen new`. */
export async function newCommand(folder: string, options: { empty?: boolean }): Promise<number> {
  scaffold(resolve(folder), folder, !options.empty);
  const { diagnostics } = await regenerate(resolve(folder));
  printDiagnostics(diagnostics);
  const next = options.empty
    ? "list fields in src/dictionary.csv and tables in src/tables.csv, then: gen queues"
    : "gen run example";
  summarize(`Made a playpen. Next, in ${folder === "." ? "this folder" : folder}:\n\n  ${next}`);
  return diagnostics.errorCount === 0 ? 0 : 1;
}

/** `gen init`. */
export function initCommand(): number {
  summarize(
    `Added ${addSchemaFiles(process.cwd()).join(" and ")}. List your fields and tables there, then: gen queues`,
  );
  return 0;
}
